"""Words for readers. Each is a string in English that remembers how it was made, so any language can say it again.

Ordinary string operations give plain text, which no language can. Put these together with `phrase` and `joined` alone.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import Any, Self

_OPENING_FIELD = re.compile(r"\{(\w+)\}")


class Numeral(str):
    """A number as English writes it, with any sign or per cent mark."""

    __slots__ = ()


class EnglishOnly(str):
    """A technical detail that is made at run time. Other languages leave it out."""

    __slots__ = ()


class Phrase(str):
    """A gettext message with its fields filled in. Its `number` chooses between `message` and `plural`."""

    __slots__ = ("fields", "is_sentence", "message", "number", "plural")
    message: str
    fields: Mapping[str, Any]
    plural: str
    number: float
    is_sentence: bool

    def __new__(
        cls, message: str, fields: Mapping[str, Any], plural: str = "", count: float = 1, is_sentence: bool = False
    ) -> Self:
        chosen = message if count == 1 else plural
        self = str.__new__(cls, filled(chosen, fields, str, True) if is_sentence else chosen.format_map(fields))
        self.message, self.fields, self.plural, self.number = message, fields, plural, count
        self.is_sentence = is_sentence
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.message, self.fields, self.plural, self.number, self.is_sentence


class Joined(str):
    __slots__ = ("parts", "separator")
    separator: str
    parts: tuple[str, ...]

    def __new__(cls, separator: str, parts: Iterable[str]) -> Self:
        parts = tuple(filter(None, parts))
        self = str.__new__(cls, separator.join(parts))
        self.separator, self.parts = separator, parts
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.separator, self.parts


class DateText(str):
    """A time, with the CLDR skeleton of the parts to show, such as `MMMd`."""

    __slots__ = ("skeleton", "time")
    time: datetime
    skeleton: str

    def __new__(cls, time: datetime, skeleton: str) -> Self:
        self = str.__new__(cls, spelt_date(time, time.tzinfo, skeleton, "en_US"))
        self.time, self.skeleton = time, skeleton
        return self


@lru_cache(4096)
def spelt_date(time: datetime, zone: tzinfo | None, skeleton: str, locale: str) -> str:
    """The zone is given apart, as one instant in two zones would be one key of the cache."""
    from babel.dates import format_skeleton, get_time_format

    hour = "h" if "h" in get_time_format("short", locale).pattern else "H"  # CLDR's j is whichever the language uses
    return format_skeleton(skeleton.replace("j", hour), time, zone, locale=locale).replace("\u202f", " ")


def phrase(message: str, /, **fields: Any) -> Phrase:
    return Phrase(message, fields)


def plural(one: str, many: str, count: float, /, **fields: Any) -> Phrase:
    """Its messages may use `{count}`."""
    return Phrase(one, fields | {"count": whole(count)}, many, round(count))


def message(text: str) -> str:
    """Marks a message for translation, where it is to be filled in later."""
    return text


def whole(number: float) -> Numeral:
    return Numeral(f"{number:,.0f}")


def joined(separator: str, *parts: str) -> str:
    """Leaves out the empty parts."""
    return Joined(separator, parts)


def sentence(text: str) -> str:
    """With a capital, unless it starts with a name, which keeps its own."""
    if isinstance(text, Joined) and text.parts:
        return Joined(text.separator, (sentence(text.parts[0]), *text.parts[1:]))
    return Phrase(text.message, text.fields, text.plural, text.number, True) if isinstance(text, Phrase) else text


def filled(text: str, fields: Mapping[str, Any], spell: Callable[[Any], str], is_sentence: bool) -> str:
    if is_sentence and (first := _OPENING_FIELD.match(text)):
        fields = {**fields, first[1]: sentence(fields[first[1]])}
    elif is_sentence:
        text = text[:1].upper() + text[1:]
    return text.format_map({name: spell(value) for name, value in fields.items()})


def as_data(text: Any) -> Any:
    """For storing as JSON."""
    match text:
        case Phrase():
            fields = {name: as_data(value) for name, value in text.fields.items()}
            return ["phrase", text.message, fields, text.plural, text.number, text.is_sentence]
        case Joined():
            return ["joined", text.separator, list(map(as_data, text.parts))]
        case Numeral() | EnglishOnly():
            return ["numeral" if isinstance(text, Numeral) else "english", str(text)]
    return str(text)


def from_data(data: Any) -> str:
    match data:
        case ["phrase", text, fields, *rest]:
            return Phrase(text, {name: from_data(value) for name, value in fields.items()}, *rest)
        case ["joined", separator, parts]:
            return Joined(separator, map(from_data, parts))
        case [kind, text]:
            return Numeral(text) if kind == "numeral" else EnglishOnly(text)
    return str(data)
