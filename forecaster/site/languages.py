"""A language of the site: its gettext catalogs, with the user's phrases over ours, and its numbers and dates."""

import io
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from string import Formatter
from typing import Any

from babel import Locale
from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po
from babel.numbers import format_decimal, format_percent
from markupsafe import Markup, escape

from forecaster.election.decision import EDITORS
from forecaster.election.entries import REPORTERS
from forecaster.election.errors import ForecasterError
from forecaster.election.race import OTHER, PLACES_RECEIVED, UNNAMED_COUNTY
from forecaster.inputs.files import read_file
from forecaster.phrases import (
    DateText,
    EnglishOnly,
    Joined,
    Numeral,
    Phrase,
    filled,
    message,
    phrase,
    plural,
    spelt_date,
)
from forecaster.resources import resource_folder

FOLDER = "languages"  # among the templates, ours or the user's
_OUR_NAMES = {EDITORS, REPORTERS, OTHER, PLACES_RECEIVED, UNNAMED_COUNTY}  # they come back from the store as plain text
_CREDIT = message("Who translated this site, if its footer should say so.")
_NAME = "name"  # the context of an entry for a text from the feed or the config, such as a race's name
_PLURALS_TRIED = 200
_LINE = re.compile(rb'|#.*|(msg(ctxt|id|id_plural|str|str\[\d+\])\s*)?"([^"\\]|\\.)*"')
_DIGITS = re.compile(r"(\d(?:[\d,]*\d)?(?:\.(\d+))?)(%| million)?")


class Language:
    def __init__(self, tag: str = "en", overrides: Path | None = None) -> None:
        """`tag` is such as `es` or `en-GB`. A region's catalog comes before its language's."""
        self.tag, self.locale = tag, Locale.parse(tag, sep="-")
        self.is_english = self.locale.language == "en"
        self._catalogs = NullTranslations()
        files = [f"{name}.po" for name in dict.fromkeys((tag, self.locale.language))]
        folders = [folder / FOLDER for folder in (overrides, resource_folder("templates")) if folder]
        paths = [folder / name for folder in folders for name in files if (folder / name).is_file()]
        if not (paths or self.is_english):
            raise ForecasterError(f"There are no phrases for {tag!r}; `forecaster phrases CONFIG {tag}` starts a file.")
        self._names: dict[str, str] = {}
        for path in paths:
            catalog = read_catalog(path)
            self._catalogs.add_fallback(_translations(catalog, path))
            names = (entry for entry in catalog if entry.context == _NAME and _is_translated(entry))
            self._names = {str(entry.id): str(entry.string) for entry in names} | self._names
        self._names |= {name: self._catalogs.gettext(name) for name in _OUR_NAMES}
        self.is_plain = tag in ("en", "en-US") and not paths  # so every phrase stands as it is
        credit = self._catalogs.gettext(_CREDIT)
        self.credit = "" if credit == _CREDIT else credit
        self._numeral = lru_cache(1 << 14)(self._spell_numeral)

    def spell(self, text: Any) -> Any:
        """Anything that is not ours to translate comes back as it is."""
        kind = type(text)
        if kind is str:
            return self._names.get(text, text)
        if kind is Phrase:
            return filled(self._message(text), text.fields, self.spell, text.is_sentence)
        if kind is Numeral:
            return self._numeral(text)
        if kind is Joined:
            return text.separator.join(filter(None, map(self.spell, text.parts)))
        if kind is DateText:
            return spelt_date(text.time, text.time.tzinfo, text.skeleton, str(self.locale))
        return "" if kind is EnglishOnly and not self.is_english else text

    def gettext(self, message: str, /, **fields: Any) -> str:
        """For templates, where a field may be markup, such as a link."""
        return self._marked_up(phrase(message, **fields))

    def ngettext(self, one: str, many: str, count: float, /, **fields: Any) -> str:
        return self._marked_up(plural(one, many, count, **fields))

    def _marked_up(self, text: Phrase) -> str:
        if Markup not in map(type, text.fields.values()):
            return text if self.is_plain else str(self.spell(text))
        return Markup(filled(str(escape(self._message(text))), text.fields, lambda own: escape(self.spell(own)), False))

    def _message(self, text: Phrase) -> str:
        if text.plural:
            return self._catalogs.ngettext(text.message, text.plural, int(text.number))
        return self._catalogs.gettext(text.message)

    def _spell_numeral(self, text: str) -> str:
        def spelt(found: re.Match[str]) -> str:
            number, decimals = Decimal(found[1].replace(",", "")), "." * bool(found[2]) + "0" * len(found[2] or "")
            if found[3] == "%":
                pattern = self.locale.percent_formats[None].pattern.replace("0", "0" + decimals)
                return format_percent(number / 100, pattern, self.locale)
            pattern = self.locale.decimal_formats[None].pattern.partition(".")[0]
            if found[3]:
                return format_decimal(number * 10**6, pattern, self.locale)
            return format_decimal(number, pattern + decimals, self.locale)

        return str(text) if self.is_english else _DIGITS.sub(spelt, text)


def language_name(tag: str) -> str:
    """In that language."""
    name = Locale.parse(tag, sep="-").get_display_name() or tag
    return name[:1].upper() + name[1:]


def read_catalog(path: Path) -> Catalog:
    data = read_file(path).removeprefix(b"\xef\xbb\xbf")
    for number, line in enumerate(data.splitlines(), 1):
        if not _LINE.fullmatch(line.strip()):  # Babel takes a line's first and last letters for its quotation marks
            raise ForecasterError(
                f'{path}, line {number}: this is not a line of a gettext catalog, such as msgstr "text".'
            )
    try:
        return read_po(io.BytesIO(data), abort_invalid=True)
    except PoFileError as error:
        raise ForecasterError(f"{path}, line {error.lineno + 1}: this is not a line of a gettext catalog.") from None
    except (ValueError, LookupError):
        raise ForecasterError(f"{path} is not a gettext catalog that is saved as UTF-8.") from None


def _translations(given: Catalog, path: Path) -> GNUTranslations:
    catalog = Catalog(given.locale or "en", fuzzy=False)
    catalog.mime_headers = [("Plural-Forms", given.plural_forms)]  # the file's, as Babel's change between versions
    for entry in (entry for entry in given if _is_translated(entry) and not entry.context):
        try:
            extra = set(_fields(entry.string)) - {*_fields(entry.id), *["count"] * entry.pluralizable}
        except ValueError:
            raise ForecasterError(f"{path}, line {entry.lineno}: a curly bracket has no partner.") from None
        if extra:
            raise ForecasterError(f"{path}, line {entry.lineno}: {{{min(extra)}}} is not in the English phrase.")
        catalog.add(entry.id, entry.string)
    write_mo(compiled := io.BytesIO(), catalog)
    try:
        translations = GNUTranslations(io.BytesIO(compiled.getvalue()))
        for count in range(_PLURALS_TRIED):
            translations.ngettext("", "", count)
    except (ValueError, ArithmeticError):
        raise ForecasterError(f"{path}: its Plural-Forms line cannot be read.") from None
    return translations


def _is_translated(entry: Message) -> bool:
    forms = [entry.string] if isinstance(entry.string, str) else entry.string or ()
    return bool(entry.id) and not entry.fuzzy and all(forms)


def _fields(texts: Any) -> Iterator[str]:
    """With any conversion or format, which none of ours has."""
    for text in [texts] if isinstance(texts, str) else texts:
        for _, name, layout, conversion in Formatter().parse(text):
            if name is not None:
                yield name + f"!{conversion}" * bool(conversion) + f":{layout}" * bool(layout)
