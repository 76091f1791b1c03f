"""Paths into a nested reply: JMESPath for JSON, and XPath 1.0 for XML. Neither can run code or open anything."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, Protocol

import jmespath
import msgspec
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter
from lxml import etree

from forecaster.inputs.files import MOST_NODES

FAILED = object()  # what a path gives for an item that is not of the kind that it needs
_NAMES = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
_THOUSANDS = re.compile(r"[,.\s](?=\d{3}(?!\d))")
_ATTRIBUTE = re.compile(r"@([A-Za-z_][\w.-]*)")


class NodePath(Protocol):
    """Making one raises ValueError, with the rest of a sentence, if its text is no path."""

    text: str

    def __init__(self, text: str) -> None: ...

    def values(self, items: Sequence[Any]) -> list[Any]:
        """The one value that it finds in each item; None for none."""

    def lists(self, items: Sequence[Any]) -> Iterator[Any]:
        """The list of further items that it finds in each item; None for none, which an empty list is not."""

    def is_absent(self, items: Sequence[Any]) -> bool:
        """Whether no item has what it names, not even as a blank."""

    def keys(self, item: Any) -> list[str]:
        """The shortest paths that would find something in an item."""


def _count(value: float | str) -> float:
    return int(_THOUSANDS.sub("", value)) if isinstance(value, str) else value


class _Functions(functions.Functions):
    """What results files need beyond JMESPath's own functions."""

    @functions.signature({"types": ["object", "null"]})
    def _func_entries(self, value: dict[str, Any] | None) -> list[dict[str, Any]] | None:
        return None if value is None else [{"key": key, "value": item} for key, item in value.items()]

    @functions.signature({"types": ["array"], "variadic": True})
    def _func_zip(self, *lists: list[Any]) -> list[list[Any]]:
        return list(map(list, zip(*lists, strict=True)))

    @functions.signature({"types": ["number", "string", "null"]}, {"types": ["number", "string", "null"]})
    def _func_minus(self, total: float | str | None, part: float | str | None) -> float | None:
        if total is None or part is None:
            return None
        return _count(total) - _count(part)

    @functions.signature({"types": ["string", "null"]})
    def _func_decode(self, text: str | None) -> Any:
        if not text:
            return None
        data = text.encode() if text.lstrip().startswith(("{", "[")) else b64decode(text)
        if data.count(b"{") + data.count(b"[") > MOST_NODES:
            raise ValueError
        return msgspec.json.decode(data)


# Making one for each item, as jmespath.search does, would double the time.
_INTERPRETER = TreeInterpreter(jmespath.Options(custom_functions=_Functions()))


class JsonPath:
    def __init__(self, text: str) -> None:
        self.text, self._names = text, text.split(".") if _NAMES.fullmatch(text) else None
        try:
            self._path = jmespath.compile(text)
        except (JMESPathError, RecursionError):
            hint = """quote a key with spaces or hyphens, as in '"total votes"', and leave out any $"""
            raise ValueError(f"is not JMESPath; {hint}") from None
        called = re.findall(r"(\w+)\s*\(", re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", text))
        if unknown := [name for name in called if not hasattr(_Functions, f"_func_{name}")]:
            raise ValueError(f"calls {unknown[0]}(), which JMESPath does not have")

    def values(self, items: Sequence[Any]) -> list[Any]:
        if self._names is None:
            return list(map(self._search, items))
        found: Any = items
        for name in self._names:  # twenty times as fast as the interpreter, for the usual path
            try:
                found = list(map(dict.get, found, repeat(name)))
            except TypeError:
                found = [item.get(name) if type(item) is dict else None for item in found]
        return list(found)

    def lists(self, items: Sequence[Any]) -> Iterator[Any]:
        for found in self.values(items):
            yield found if type(found) is list else [found] if type(found) is dict else FAILED if found else None

    def is_absent(self, items: Sequence[Any]) -> bool:
        if self._names is None:
            return False
        *way, name = self._names
        holders = JsonPath(".".join(way)).values(items) if way else items
        if way and not any(holders):
            return JsonPath(".".join(way)).is_absent(items)
        return not any(type(holder) is dict and name in holder for holder in holders)

    def keys(self, item: Any) -> list[str]:
        return list(item) if type(item) is dict else ["[*]" if type(item) is list else "@"]

    def _search(self, item: Any) -> Any:
        try:
            return _INTERPRETER.visit(self._path.parsed, item)
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            return FAILED


class XmlPath:
    def __init__(self, text: str) -> None:
        self.text, self._attribute, self._is_tag = text, _ATTRIBUTE.fullmatch(text), text.isidentifier()
        try:
            self._path, self._text = (
                etree.XPath(path, regexp=False, smart_strings=False) for path in (text, f"string({text})")
            )
            self._path(etree.Element("empty"))
        except (etree.XPathError, ValueError):
            raise ValueError("is not XPath 1.0; name tags with no namespace, and an attribute like @votes") from None

    def values(self, items: Sequence[Any]) -> list[Any]:
        if self._attribute:
            return list(map(etree._Element.get, items, repeat(self._attribute[1].encode())))
        return list(map(self._value, items))

    def lists(self, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            found = list(item.iterchildren(self.text)) if self._is_tag else self._search(self._path, item)
            yield (
                (found or None)
                if self._is_tag or (type(found) is list and all(map(etree.iselement, found)))
                else FAILED
            )

    def is_absent(self, items: Sequence[Any]) -> bool:
        return all(self._search(self._path, item) == [] for item in items)

    def keys(self, item: Any) -> list[str]:
        return [*(f"@{name}" for name in item.attrib), *dict.fromkeys(child.tag for child in item)]

    def _value(self, item: Any) -> Any:
        found = self._search(self._path, item)
        if type(found) is list and len(found) > 1:  # XPath would take the first
            return FAILED
        if type(found) is list and found and etree.iselement(found[0]) and not len(found[0]):
            return found[0].text
        return self._search(self._text, item) or None

    def _search(self, path: etree.XPath, item: Any) -> Any:
        try:
            return path(item)
        except etree.XPathError:
            return FAILED


LANGUAGES: Mapping[str, type[NodePath]] = {"json": JsonPath, "xml": XmlPath}
