"""From a reply's bytes to typed values, within limits. Messages name a place, and never quote the reply."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from lxml import etree
from msgspec import inspect

from forecaster.election.errors import ForecasterError
from forecaster.inputs.files import MOST_NODES, as_utf8, check_size, inflated
from forecaster.inputs.tables.values import MOST_VOTES

NO_COUNT = MOST_VOTES  # stands for votes that cannot be read; any sum that holds it is at least as large
MOST_FILES = 100  # in a zip

Shape = TypeVar("Shape")
Element: TypeAlias = etree._Element
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=MOST_VOTES)]
Amount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=MOST_VOTES)]
Votes: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=MOST_VOTES, extra={"unreadable": NO_COUNT})]
VoteAmount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=MOST_VOTES, extra={"unreadable": NO_COUNT})]
Id: TypeAlias = str | int

_MARKUP = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_WEB_PAGE = re.compile(rb"(?i)<!doctype html|<html[\s>]|\A[^<]*<(head|body|h1|title)[\s>]|<(h1|hr)[\s>]")
_WORKBOOK_MEMBERS = (b"[Content_Types].xml", b"META-INF/manifest.xml")
_SAFE_XML: dict[str, Any] = {
    "resolve_entities": False,
    **dict.fromkeys(("no_network", "remove_blank_text", "remove_comments", "remove_pis"), True),
}
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Record(msgspec.Struct, gc=False, omit_defaults=True):
    """The fields of a JSON object that a reader uses; the rest are skipped without being built."""


def unpacked(data: bytes, source: str) -> bytes:
    """The reply itself, which is neither empty nor a web page."""
    data = unzipped(data, source)
    if not data or data.isspace():
        raise ForecasterError(f"{source} is empty.")
    if is_web_page(data):
        raise ForecasterError(f"{source} is a web page where results were due; it may be an error page.")
    return data


def unzipped(data: bytes, source: str) -> bytes:
    """The reply out of any gzip or zip, but a workbook as it is."""
    data = inflated(data, source)
    is_archive = data.startswith(b"PK") and not any(member in data for member in _WORKBOOK_MEMBERS)
    return inflated(_unzip(data, source), source) if is_archive else data


def is_web_page(data: bytes) -> bool:
    return is_markup(data) and _WEB_PAGE.search(data, 0, 500) is not None


def only_file(parts: Sequence[bytes], source: str) -> bytes:
    """A further file's votes would otherwise be passed over in silence."""
    if len(parts) != 1:
        raise ForecasterError(f"{source}: its format takes no companion files; read each file by itself.")
    return parts[0]


def is_markup(data: bytes) -> bool:
    return _MARKUP.match(data) is not None


def from_json(data: bytes, source: str, shape: type[Shape]) -> Shape:
    """Decodes JSON into a record. Numbers may come as text."""
    data = unpacked(data, source)
    if is_markup(data):
        raise ForecasterError(f"{source} is XML where JSON was due.")
    _check_nodes(data.count(b"{") + data.count(b"["), source)
    try:
        text = as_utf8(data, source)
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except msgspec.ValidationError:
            return converted(msgspec.json.decode(text), shape)
    except msgspec.ValidationError as error:
        raise ForecasterError(f"{source} does not have its format's layout: {error}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ForecasterError(f"{source} is cut short, or is not JSON: {error}.") from None
    except RecursionError:
        raise ForecasterError(f"{source} is nested more deeply than the limit of about 1,000 levels.") from None


def converted(value: object, shape: type[Shape]) -> Shape:
    """Converts to a record. Votes that are no count become NO_COUNT, and a bad optional figure is left out."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError:
        return msgspec.convert(_mended(value, inspect.type_info(shape)), shape, strict=False)


def _mended(value: Any, kind: inspect.Type) -> Any:
    match kind, value:
        case inspect.StructType(), dict():
            with suppress(msgspec.ValidationError):
                return msgspec.convert(value, kind.cls, strict=False)
            own = (one for one in kind.fields if one.encode_name in value or isinstance(one.type, inspect.Metadata))
            return {one.encode_name: _mended(value.get(one.encode_name), one.type) for one in own}
        case inspect.ListType() | inspect.VarTupleType(), list():
            return [_mended(item, kind.item_type) for item in value]
        case inspect.DictType(), dict():
            return {key: _mended(item, kind.value_type) for key, item in value.items()}
        case inspect.Metadata(), _:
            return value if _is_figure(value, kind.type) else NO_COUNT
        case inspect.UnionType(), _ if value is not None:
            first = kind.types[0]
            if kind.includes_none and isinstance(first, inspect.IntType | inspect.FloatType) and first.ge == 0:
                return value if _is_figure(value, first) else None
            return _mended(value, first)
    return value


def _is_figure(value: object, kind: inspect.Type) -> bool:
    try:
        msgspec.convert(value, Count if isinstance(kind, inspect.IntType) else Amount, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def xml_root(data: bytes, source: str) -> Element:
    """The outermost element of unpacked XML, for its tag and attributes only."""
    root = next(_parse(data, source, "start", None))
    if root.getroottree().docinfo.internalDTD is not None:
        raise ForecasterError(f"{source} has a DOCTYPE, which is refused as it could define entities.")
    return root


def xml_elements(data: bytes, source: str, tags: Collection[str]) -> Iterator[Element]:
    """Each whole element with one of the tags, in any namespace. It is emptied afterwards, to keep memory small."""
    xml_root(data, source)
    _check_nodes(data.count(b"<"), source)
    for element in _parse(data, source, "end", [f"{{*}}{tag}" for tag in tags]):
        yield element
        element.clear()


def xml_tree(data: bytes, source: str) -> Element:
    """A whole XML reply, with no namespaces in its tags."""
    data = unpacked(data, source)
    if not is_markup(data):
        raise ForecasterError(f"{source} is not XML.")
    xml_root(data, source)
    _check_nodes(data.count(b"<"), source)
    with _told_by_line(source):
        root = etree.fromstring(data, etree.XMLParser(**_SAFE_XML))
    for element in root.iter("*") if b"xmlns" in data or b"\0" in data[:4] else ():
        element.tag = tag_of(element)
    return root


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def text_at(element: Element, attribute: str, source: str) -> str:
    if text := element.get(attribute, "").strip():
        return text
    raise xml_fault(element, source, f"has no {attribute}")


def votes_at(element: Element, attribute: str) -> int:
    count = optional_count_at(element, attribute)
    return NO_COUNT if count is None else count


def optional_count_at(element: Element, attribute: str) -> int | None:
    """An XML attribute as a count; None if it is missing, or no count."""
    try:
        return count if 0 <= (count := int(element.get(attribute, ""))) < MOST_VOTES else None
    except ValueError:
        return None


def xml_fault(element: Element, source: str, cause: str) -> ForecasterError:
    return ForecasterError(f"{source}, line {element.sourceline}: {tag_of(element)} {cause}.")


def _parse(data: bytes, source: str, event: str, tags: list[str] | None) -> Iterator[Element]:
    with _told_by_line(source):
        yield from (element for _, element in etree.iterparse(io.BytesIO(data), (event,), tag=tags, **_SAFE_XML))


@contextmanager
def _told_by_line(source: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        cause = "is cut short, or is not XML"
        if "depth" in str(error):
            cause = "is nested more deeply than the limit of 256 levels"
        raise ForecasterError(f"{source}, line {max(error.lineno or 1, 1)}: the reply {cause}.") from None


def _unzip(data: bytes, source: str) -> bytes:
    if data.count(b"PK\x01\x02") > MOST_FILES:
        raise ForecasterError(f"{source} is a zip of more than the limit of {MOST_FILES} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            largest = max(archive.infolist(), key=lambda member: member.file_size)
            check_size(largest.file_size, source)
            # Only these two methods stop inflating at the size asked for.
            if largest.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ForecasterError(f"{source} is a zip that is packed by a method other than deflate.")
            with archive.open(largest) as file:
                return file.read(largest.file_size + 1)
    except _ZIP_FAULTS:
        raise ForecasterError(f"{source} is a zip that is empty, cut short or damaged.") from None


def _check_nodes(nodes: int, source: str) -> None:
    if nodes > MOST_NODES:
        raise ForecasterError(f"{source} holds more than the limit of {MOST_NODES:,} tags, objects or lists.")
