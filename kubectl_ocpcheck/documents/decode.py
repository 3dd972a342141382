"""Turn the bytes of a file into text, in a way that can be undone exactly."""

import codecs
import re
from typing import NamedTuple

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
# YAML and JSON start with ASCII, so without a mark the zeros among the first four bytes tell.
_ZEROS: dict[tuple[bool, ...], str] = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Decoded(NamedTuple):
    """A byte that is not UTF-8 stays in `text` as a lone surrogate, which `legible` replaces."""

    text: str  # without the byte order mark; line ends are untouched
    encoding: str
    bom: bytes

    def encode(self, text: str) -> bytes:
        """The text as this file would hold it."""
        return self.bom + text.encode(self.encoding, _error_handler(self.encoding))


def decode(data: bytes) -> Decoded:
    """Never fails: what is not valid UTF-16 or UTF-32 is taken as UTF-8, for the parser to refuse."""
    bom, encoding = next((mark for mark in _MARKS if data.startswith(mark[0])), (b"", ""))
    encoding = encoding or _ZEROS.get(tuple(byte == 0 for byte in data[:4]), "utf-8")
    try:
        return Decoded(str(memoryview(data)[len(bom) :], encoding, _error_handler(encoding)), encoding, bom)
    except UnicodeDecodeError:
        return Decoded(data.decode("utf-8", "surrogateescape"), "utf-8", b"")


def legible(text: str) -> str:
    """The text with each stray byte read as Windows-1252. Its length stays, and so do all offsets."""
    try:
        if not text.isascii():
            text.encode()  # much faster than a search for surrogates
    except UnicodeEncodeError:
        return _SURROGATE.sub(_as_windows_1252, text)
    return text


def _as_windows_1252(surrogate: re.Match[str]) -> str:
    byte = ord(surrogate[0]) - 0xDC00
    return bytes([byte]).decode("cp1252", "replace") if 0x80 <= byte <= 0xFF else "\ufffd"


def _error_handler(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
