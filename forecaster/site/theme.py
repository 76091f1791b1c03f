"""The Jinja templates, with the user's own in place of ours, and the functions that they may use as filters."""

import logging
from collections.abc import Callable, Hashable, MutableMapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateSyntaxError,
)
from markupsafe import Markup

from forecaster.desk import figures, wording
from forecaster.desk.alerts.feeds import its_problem
from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import SiteOptions
from forecaster.inputs.writing import safe_text
from forecaster.resources import resource_folder
from forecaster.site import charts, files, headline, status
from forecaster.site.charts import circles, grid
from forecaster.text import count_of, format_time

_FILTERS: tuple[Callable[..., object], ...] = (
    *(figures.chance, figures.chance_in_words, figures.share, figures.points, figures.signed_points, figures.roughly),
    *(figures.lead_range, figures.lead_words, figures.listed, figures.mode_name, figures.party_name),
    *(headline.headline, status.status, status.caveat, status.calls, status.count_state, status.party_of),
    *(status.counted_lead, status.forecast_lead, files.race_file, files.card_file, files.group_file),
    *(wording.last_place, wording.place_goal, wording.threshold_words, wording.rule_sentence),
    *(charts.meter, charts.swatch, charts.strip, charts.two_sided_strip, charts.ruler),
    *(count_of, format_time, its_problem),
)
log = logging.getLogger(__name__)


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Merges globals into one dict. Jinja's own ChainMap is walked in Python by every render and import."""
        return {**self.globals, **(d or {})}


def _new_environment(zone: tzinfo, overrides: Path | None = None) -> Environment:
    """A Jinja environment. A file in `overrides` replaces ours, which it can still reach as `default/NAME`."""
    ours = FileSystemLoader(resource_folder("templates"))
    loader: BaseLoader = ours
    if overrides:
        loader = ChoiceLoader([FileSystemLoader(overrides, "utf-8-sig"), ours, PrefixLoader({"default": ours})])
    templates = _Environment(
        loader=loader,
        autoescape=lambda name: not (name or "").endswith(".txt.j2"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update({function.__name__: function for function in (*_FILTERS, grid, circles, one_line)})
    templates.filters.update(clock=partial(clock, zone=zone), when=partial(when, zone=zone), commas="{:,}".format)
    return templates


_environment = lru_cache(maxsize=4)(_new_environment)


def render(template: str, **context: object) -> str:
    return _environment(UTC).get_template(template).render(context)


def one_line(text: str) -> str:
    """Text on one line, safe for a file that may be shown in a terminal or pasted into a spreadsheet."""
    return safe_text(" ".join(text.split()))


def clock(time: datetime, zone: tzinfo = UTC) -> str:
    time = time.astimezone(zone)
    return f"{time.day} {time:%b, %H:%M %Z}"


@lru_cache(maxsize=4096)  # all the races of an update share its time
def when(time: datetime, zone: tzinfo) -> Markup:
    """Unless the user has chosen a zone, a script puts this in the reader's own."""
    minute = format_time(time.replace(second=0, microsecond=0))
    return Markup('<time datetime="{}">{}</time>').format(minute, clock(time, zone))


class Theme:
    assets = ("site.css", "explore.js", "live.js", "pulse.js")  # what the pages load

    def __init__(self, title: str, label: str, options: SiteOptions) -> None:
        self._common = {"title": title, "label": label, "look": options, "reuse": self.reuse}
        self._parts: dict[Hashable, tuple[object, Markup]] = {}
        self._options, self._failed = options, set[str]()
        self._ours = self._templates = _environment(options.zone or UTC)
        if options.templates:
            self._templates = _new_environment(options.zone or UTC, options.templates)
            self._check_overrides(options.templates)

    def render(self, template: str, /, **context: object) -> str:
        """Draws a template. Where the user's fails, ours is used: the night must go on."""
        try:
            return self._templates.get_template(template).render(self._common, **context)
        except Exception:
            if self._templates is self._ours:
                raise
            if template not in self._failed:
                self._failed.add(template)
                log.exception("%s: your templates cannot draw %s, so ours are used.", self._options.templates, template)
            return self._ours.get_template(template).render(self._common, **context)

    def reuse(self, place: Hashable, render_key: object, draw: Callable[..., str], *arguments: object) -> Markup:
        """Draws a part of a page, such as a row, again only if the `render_key` of its `place` has changed."""
        part = self._parts.get(place)
        if part is None or part[0] != render_key:
            part = self._parts[place] = render_key, Markup(draw(*arguments))
        return part[1]

    def _check_overrides(self, folder: Path) -> None:
        for path in sorted(folder.rglob("*.j2")):
            try:
                self._templates.get_template(path.relative_to(folder).as_posix())
            except TemplateSyntaxError as error:
                raise ForecasterError(f"{path}, line {error.lineno}: {(error.message or '').rstrip('.')}.") from None
            except UnicodeDecodeError:
                raise ForecasterError(f"{path}: a template must be saved as UTF-8.") from None
