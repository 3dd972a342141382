"""Turn the bytes of a file into text, and edited text back into bytes."""

import codecs
import json
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from kubectl_ocpcheck.documents.errors import BROKEN, DocumentError
from kubectl_ocpcheck.model.encodings import STAND_INS, to_surrogates

_NOT_TEXT = "it holds binary data, or text in an encoding that is not recognised; save the file as UTF-8"


class Decoded(NamedTuple):
    """The text of a file, and how the file holds it."""

    text: str  # without the byte order mark; line ends are untouched
    encoding: str
    mark: bytes  # the byte order mark, if there is one

    def encode(self, text: str) -> bytes:
        """Other text as this file would hold it. Raises UnicodeEncodeError."""
        return self.mark + to_surrogates(text).encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> Decoded:
    """Raises DocumentError for bytes that are not text."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):  # these would write in this machine's byte order
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    mark = "\ufeff".encode(encoding)
    return Decoded("".join(decode_chunks(iter([data]))), encoding, mark if data.startswith(mark) else b"")


def decode_chunks(chunks: Iterator[bytes]) -> Iterator[str]:
    """The text of a file, piece by piece. Raises DocumentError for bytes that are not text."""
    first = next(chunks, b"")
    # YAML tells its encodings apart by the first four bytes, just as JSON does.
    encoding = json.detect_encoding(first)
    errors = STAND_INS if encoding.startswith("utf-8") else "strict"
    try:
        for position, text in enumerate(codecs.iterdecode(chain([first], chunks), encoding, errors)):
            if position == 0 and "\0" in text[:1024]:
                raise DocumentError(BROKEN, _NOT_TEXT)
            yield text
    except UnicodeDecodeError:
        raise DocumentError(BROKEN, _NOT_TEXT) from None
