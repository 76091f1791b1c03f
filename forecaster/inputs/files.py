"""From a path to bytes, and from bytes to UTF-8, within one limit of size."""

import gzip
import io
import zlib
from pathlib import Path
from typing import Generic, TypeVar

from forecaster.election.errors import ForecasterError

MAX_BYTES = 256_000_000  # of a file, and of what it inflates to
MOST_NODES = 10_000_000  # XML tags, or JSON objects and lists
_ENCODINGS = ["cp1252", "cp1250", "cp1251", "mac_roman", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_IS_PDF = (
    "is a PDF, which is made for printing and cannot be read as results. Look on the election office's page for a "
    "link such as Export, Download, Media file, CSV, Excel, XML or JSON, or for a web page with the same tables; the "
    "program that made the PDF can export one, so ask. Otherwise type its totals into a spreadsheet"
)
_Content = TypeVar("_Content")


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise ForecasterError(f"{path} cannot be read: {error.strerror}.") from error


def check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise ForecasterError(f"{source} holds more than the limit of {MAX_BYTES // 10**6} MB.")


def inflated(data: bytes, source: str) -> bytes:
    """The data, out of any gzip. A PDF is refused."""
    check_size(len(data), source)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gunzip(data, MAX_BYTES)
        except ValueError as error:
            raise ForecasterError(f"{source} is a damaged or unfinished gzip file ({error}).") from error
        check_size(len(data), source)
    if data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-"):
        raise ForecasterError(f"{source} {_IS_PDF}.")
    return data


def gunzip(data: bytes, most: int) -> bytes:
    """Stops one byte past `most`. Raises ValueError for damage."""
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(error) from error


def as_utf8(data: bytes, source: str, encoding: str | None = None) -> bytes:
    """The text without its byte-order mark. It stays in bytes, as a str can take four times the memory.

    Valid UTF-8 never goes to the detector, which takes a short file with a no-break space for Mac Roman.
    """
    try:
        if b"\0" not in data:
            return data if data.isascii() else data.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        if encoding:
            return data.decode(encoding, "replace").encode()
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if best is None or "\0" in str(best):
        cause = "holds zero bytes, so it is damaged or not text" if b"\0" in data else "is in an unknown encoding"
        raise ForecasterError(f"{source} {cause}; save it as CSV in UTF-8, or as xlsx.")
    return best.output()


class Debouncer(Generic[_Content]):
    def __init__(self, first: _Content) -> None:
        self._seen = self._taken = first

    def is_due(self, content: _Content) -> bool:
        """Whether to take up what was just read: it is new, and the look before this one found the same."""
        earlier, self._seen = self._seen, content
        if is_due := earlier == content != self._taken:
            self._taken = content
        return is_due
