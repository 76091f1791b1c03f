"""The Jinja environments, for the live site and for the commands' own pages."""

from collections.abc import MutableMapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined

from forecaster.resources import resource_folder
from forecaster.site.charts import circles, grid


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Merges globals into one dict. Jinja's own ChainMap is walked in Python by every render and import."""
        return {**self.globals, **(d or {})}


def new_environment(overrides: Path | None = None) -> Environment:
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
    templates.filters.update(grid=grid, circles=circles)
    return templates


_environment = cache(new_environment)


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)
