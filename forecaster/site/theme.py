"""The Jinja templates in one language, with the user's own in place of ours, and the functions that they may use."""

import os
import traceback
from collections.abc import Callable, Collection, Hashable, Iterator, MutableMapping
from datetime import UTC, date, datetime, tzinfo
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
    TemplateNotFound,
    TemplateSyntaxError,
)
from markupsafe import Markup

from forecaster import phrases
from forecaster.desk import figures, wording
from forecaster.desk.alerts import feeds
from forecaster.election.site_options import SiteOptions
from forecaster.inputs.files import as_utf8, read_file
from forecaster.inputs.writing import safe_text
from forecaster.phrases import DateText, Numeral, phrase
from forecaster.resources import resource_folder
from forecaster.site import board, charts, files, headline, offices, parties, status
from forecaster.site.languages import Language, language_name
from forecaster.text import count_of, format_time

_FILTERS: tuple[Callable[..., object], ...] = (
    *(figures.chance, figures.chance_in_words, figures.share, figures.points, figures.signed_points, figures.roughly),
    *(figures.lead_range, figures.lead_words, figures.listed, figures.mode_name, figures.mode_words, figures.between),
    *(figures.party_name, figures.votes, figures.places, parties.party_of, offices.search_words),
    *(headline.headline, status.status, status.caveat, status.calls, status.count_state, status.is_projection),
    *(
        status.counted_lead,
        status.first_in_count,
        status.forecast_lead,
        status.progress,
        status.precincts,
        board.state_of,
        board.closest,
    ),
    *(files.race_file, files.card_file, files.map_card_file, files.places_file, files.group_file),
    *(wording.last_place, wording.threshold_words, wording.rule_sentence, feeds.its_problem, feeds.is_failing),
    *(charts.meter, charts.swatch, charts.strip, charts.two_sided_strip, charts.circles, count_of, format_time),
)
_LABELS: dict[str, str] = {own: own for own in (phrase("Simulated"), phrase("Rehearsal"), phrase("Replay"))}
_SUFFIXES = (".j2", ".css", ".js", ".po")
_CUSTOM_STYLES = "custom.css"


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Merges globals into one dict. Jinja's own ChainMap is walked in Python by every render and import."""
        return {**self.globals, **(d or {})}


class _Overrides(FileSystemLoader):
    """The user's templates, but for those that cannot be read."""

    def __init__(self, folder: Path, unreadable: Collection[str] = ()) -> None:
        super().__init__(folder, "utf-8-sig")
        self._unreadable = unreadable

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        if template in self._unreadable:
            raise TemplateNotFound(template)
        return super().get_source(environment, template)


def _new_environment(zone: tzinfo, language: Language, overrides: BaseLoader | None = None) -> Environment:
    """A Jinja environment. A file in `overrides` replaces ours, which it can still reach as `default/NAME`."""
    ours, spell = FileSystemLoader(resource_folder("templates")), language.spell
    loader: BaseLoader = ours
    if overrides:
        loader = ChoiceLoader([overrides, ours, PrefixLoader({"default": ours})])
    templates = _Environment(
        loader=loader,
        autoescape=lambda name: not (name or "").endswith(".txt.j2"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=None if language.is_plain else spell,
    )
    templates.globals.update(_=language.gettext, plural=language.ngettext, joined=phrases.joined, language=language)
    templates.filters.update({function.__name__: function for function in _FILTERS})
    templates.filters.update(
        spell=spell,
        commas=phrases.whole,
        numeral=lambda number, layout: Numeral(layout.format(number).replace("-", "−")),
        day=_day,
        clock=partial(clock, zone=zone),
        when=lru_cache(4096)(lambda time: _when(time, spell(clock(time, zone)))),  # an update's races share its time
        grid=partial(charts.grid, spell),
        ruler=partial(charts.ruler, spell),
        b=lambda text: Markup("<b>{}</b>").format(spell(text)),
        link=lambda text, address: Markup('<a href="{}">{}</a>').format(address, spell(text)),
        one_line=lambda text: one_line(spell(text)),
    )
    return templates


_environment, _our_language = lru_cache(maxsize=8)(_new_environment), lru_cache(maxsize=8)(Language)


def render(template: str, **context: object) -> str:
    return _environment(UTC, _our_language("en")).get_template(template).render(context)


def one_line(text: str) -> str:
    """Text on one line, safe for a file that may be shown in a terminal or pasted into a spreadsheet."""
    return safe_text(" ".join(text.split()))


def clock(time: datetime, zone: tzinfo = UTC) -> str:
    time = time.astimezone(zone).replace(second=0, microsecond=0)
    return phrase("{day}, {time} {zone}", day=DateText(time, "MMMd"), time=DateText(time, "jm"), zone=time.tzname())


def _day(day: date) -> str:
    return DateText(datetime.fromordinal(day.toordinal()), "yMMMd")


def _when(time: datetime, words: str) -> Markup:
    """Unless the user has chosen a zone, a script puts this in the reader's own."""
    return Markup('<time datetime="{}">{}</time>').format(format_time(time.replace(second=0, microsecond=0)), words)


def template_files(folder: Path, apart: Collection[Path] = ()) -> Iterator[Path]:
    """The user's templates and catalogs, but for any in the folders `apart`."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(parent, name) not in apart and not name.startswith(".")]
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(_SUFFIXES) and name[0] != ".")


class Theme:
    assets = ("site.css", "explore.js", "live.js", "pulse.js", "embed.js")

    def __init__(self, title: str, label: str, options: SiteOptions, tag: str | None = None) -> None:
        """With no language's `tag` it is for the newsroom's own pages, which are in English."""
        own, zone = options.templates, options.zone or UTC
        self.language = Language(tag, own) if tag and own else _our_language(tag or "en")
        self.folder = f"{tag}/" if tag in options.languages[1:] else ""  # within the site
        self.failures: dict[str, str] = {}  # by template: where and why the user's could not draw it
        self._common = {"title": title, "label": _LABELS.get(label, label), "look": options, "reuse": self.reuse}
        self._common |= {"folder": self.folder, "root": "../" * bool(self.folder), "custom_css": _custom_styles(own)}
        self._common |= {"file": "", "languages": {other: language_name(other) for other in options.languages}}
        self._parts: dict[Hashable, tuple[object, Markup]] = {}
        self._overrides = own
        self._ours = self._templates = _environment(zone, self.language)
        if own:
            self.failures = dict(_unreadable(own))
            self._templates = _new_environment(zone, self.language, _Overrides(own, set(self.failures)))

    def render(self, template: str, /, **context: object) -> str:
        """Draws a template. Where the user's fails, ours is used: the night must go on."""
        try:
            return self._templates.get_template(template).render(self._common, **context)
        except Exception as error:
            if self._templates is self._ours:
                raise
            if template not in self.failures:
                self.failures[template] = self._failure(error, template)
            return self._ours.get_template(template).render(self._common, **context)

    def reuse(self, place: Hashable, render_key: object, draw: Callable[..., str], *arguments: object) -> Markup:
        """Draws a part of a page, such as a row, again only if the `render_key` of its `place` has changed."""
        part = self._parts.get(place)
        if part is None or part[0] != render_key:
            part = self._parts[place] = render_key, Markup(draw(*arguments))
        return part[1]

    def _failure(self, error: Exception, template: str) -> str:
        """Jinja puts each template's file and line in the traceback."""
        frames = reversed(traceback.extract_tb(error.__traceback__))
        frame = next((frame for frame in frames if frame.filename.startswith(str(self._overrides))), None)
        place = f"{frame.filename}, line {frame.lineno}" if frame else self._overrides
        return f"{place}: {template} cannot be drawn ({type(error).__name__}: {error})."


def _unreadable(folder: Path) -> Iterator[tuple[str, str]]:
    """Each of the user's templates that cannot be compiled, with where and why."""
    templates = _new_environment(UTC, _our_language("en"), _Overrides(folder))
    for path in (path for path in template_files(folder) if path.suffix == ".j2"):
        try:
            templates.get_template(name := path.relative_to(folder).as_posix())
        except TemplateSyntaxError as error:
            yield name, f"{path}, line {error.lineno}: {(error.message or '').rstrip('.')}."
        except UnicodeDecodeError:
            yield name, f"{path}: a template must be saved as UTF-8."


def _custom_styles(folder: Path | None) -> Markup:
    """As they are: as a template, a rule such as `{#banner` would open a comment."""
    path = folder and folder / _CUSTOM_STYLES
    return Markup(as_utf8(read_file(path), str(path)).decode() if path and path.is_file() else "")
