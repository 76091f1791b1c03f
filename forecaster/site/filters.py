"""The functions that the site's templates may use as filters, each under its own name."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial

from jinja2 import Environment
from markupsafe import Markup

from forecaster.desk import figures
from forecaster.desk.alerts.feeds import its_problem
from forecaster.desk.rule_words import rule_sentence
from forecaster.election.times import format_time
from forecaster.inputs.cell_text import safe_text
from forecaster.site import headline, leads, names
from forecaster.site.charts import shapes
from forecaster.wording import count_of

_FILTERS: tuple[Callable[..., object], ...] = (
    *(figures.chance, figures.chance_in_words, figures.share, figures.points, figures.signed_points, figures.roughly),
    *(figures.lead_range, figures.lead_words, figures.listed, figures.mode_name, figures.party_name),
    *(headline.headline, headline.status, headline.caveat, headline.calls, headline.count_state),
    *(leads.counted_lead, leads.forecast_lead, leads.party_of, names.race_file, names.card_file, names.group_file),
    *(shapes.meter, shapes.swatch, shapes.strip, shapes.two_sided_strip, shapes.ruler),
    *(count_of, format_time, its_problem, rule_sentence),
)


def with_filters(templates: Environment, zone: tzinfo) -> Environment:
    templates.filters.update({function.__name__: function for function in _FILTERS})
    templates.filters.update(clock=partial(clock, zone=zone), when=partial(when, zone=zone), commas="{:,}".format)
    templates.filters.update(one_line=one_line)
    return templates


def one_line(text: str) -> str:
    """For a text file, which may be shown in a terminal or pasted into a spreadsheet."""
    return safe_text(" ".join(text.split()))


def clock(time: datetime, zone: tzinfo = UTC) -> str:
    time = time.astimezone(zone)
    return f"{time.day} {time:%b, %H:%M %Z}"


@lru_cache(maxsize=4096)  # all the races of an update share its time
def when(time: datetime, zone: tzinfo) -> Markup:
    """Unless the user has chosen a zone, a script puts this in the reader's own."""
    minute = format_time(time.replace(second=0, microsecond=0))
    return Markup('<time datetime="{}">{}</time>').format(minute, clock(time, zone))
