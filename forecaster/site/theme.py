"""The site's templates, in the user's look."""

import logging
from collections.abc import Callable, Hashable
from datetime import UTC, tzinfo
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError
from markupsafe import Markup

from forecaster.election.errors import ForecasterError
from forecaster.election.look import Look
from forecaster.site.filters import with_filters
from forecaster.site.rendering import new_environment

log = logging.getLogger(__name__)


class Theme:
    assets = ("site.css", "explore.js", "live.js", "pulse.js")  # what the pages load

    def __init__(self, title: str, label: str, look: Look) -> None:
        self._common = {"title": title, "label": label, "look": look, "reuse": self.reuse}
        self._parts: dict[Hashable, tuple[object, Markup]] = {}
        self._look, self._failed = look, set[str]()
        self._ours = self._templates = _environment(look.zone or UTC)
        if look.templates:
            self._templates = with_filters(new_environment(look.templates), look.zone or UTC)
            self._check_overrides(look.templates)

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

    def reuse(self, place: Hashable, shows: object, draw: Callable[..., str], *arguments: object) -> Markup:
        """A part of a page, such as a row. It is drawn again only when what it `shows` in its `place` has changed."""
        part = self._parts.get(place)
        if part is None or part[0] != shows:
            part = self._parts[place] = shows, Markup(draw(*arguments))
        return part[1]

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
    return with_filters(new_environment(), zone)
