"""The site's templates, in the user's look."""

import logging
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from inspect import getmembers, isfunction
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError

from forecaster.desk import figures
from forecaster.desk.rule_words import rule_sentence
from forecaster.election.errors import ForecasterError
from forecaster.election.look import Look
from forecaster.election.times import format_time
from forecaster.resources import resource_folder
from forecaster.site.headline import calls, caveat, count_state, headline, status
from forecaster.site.leads import counted_lead, forecast_lead, party_of
from forecaster.site.names import group_file, race_file
from forecaster.site.race.lead_chart import as_shown
from forecaster.site.race.uncounted import lead_words, mode_name
from forecaster.site.rendering import new_environment

log = logging.getLogger(__name__)


class Theme:
    def __init__(self, title: str, label: str, look: Look) -> None:
        self._common = {"title": title, "label": label, "look": look}
        self._look, self._failed = look, set[str]()
        self._ours = self._templates = _environment(look.zone or UTC)
        if look.templates:
            self._templates = _with_filters(new_environment(look.templates), look.zone or UTC)
            self._check_overrides(look.templates)

    def assets(self) -> list[str]:
        return ["site.css", *sorted(path.name for path in resource_folder("templates").glob("*.js"))]

    def render(self, template: str, /, **context: object) -> str:
        """A page that the user's templates fail to draw is drawn with ours: the night must go on."""
        try:
            return self._templates.get_template(template).render(self._common, **context)
        except Exception:
            if self._templates is self._ours:
                raise
            if template not in self._failed:
                self._failed.add(template)
                log.exception("%s: your templates cannot draw %s, so ours are used.", self._look.templates, template)
            return self._ours.get_template(template).render(self._common, **context)

    def _check_overrides(self, folder: Path) -> None:
        for path in sorted(folder.rglob("*.j2")):
            try:
                self._templates.get_template(path.relative_to(folder).as_posix())
            except TemplateSyntaxError as error:
                raise ForecasterError(f"{path}, line {error.lineno}: {(error.message or '').rstrip('.')}.") from None
            except UnicodeDecodeError:
                raise ForecasterError(f"{path}: a template must be saved as UTF-8.") from None


@lru_cache(maxsize=4)
def _environment(zone: tzinfo) -> Environment:
    return _with_filters(new_environment(), zone)


def _with_filters(templates: Environment, zone: tzinfo) -> Environment:
    templates.filters.update(getmembers(figures, isfunction))
    templates.filters.update(status=status, caveat=caveat, calls=calls, headline=headline, rule_sentence=rule_sentence)
    templates.filters.update(format_time=format_time, mode_name=mode_name, as_shown=as_shown)
    templates.filters.update(count_state=count_state, lead_words=lead_words, race_file=race_file, group_file=group_file)
    templates.filters.update(
        clock=partial(clock, zone=zone), counted_lead=counted_lead, forecast_lead=forecast_lead, party_of=party_of
    )
    return templates


def clock(time: datetime, zone: tzinfo = UTC) -> str:
    """Unless the user has chosen a zone, a script puts this in the reader's own."""
    time = time.astimezone(zone)
    return f"{time.day} {time:%b, %H:%M %Z}"
