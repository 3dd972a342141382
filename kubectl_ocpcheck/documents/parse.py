"""Split text into YAML documents or JSON values, and parse each on its own."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import ryaml

from kubectl_ocpcheck.documents import limits
from kubectl_ocpcheck.documents.bulk import without_bulk
from kubectl_ocpcheck.documents.decode import legible
from kubectl_ocpcheck.documents.faults import BROKEN, LIMIT, TEMPLATE, DocumentError

_MOST_BROKEN = 200
# Joined files leave a byte order mark in front of a marker.
_MARKER = r"(\ufeff?(?:---|\.\.\.))(?![^ \t\r\n])"
_MARKER_AFTER = {line_end: re.compile(line_end + _MARKER) for line_end in "\n\r"}
_FILLER = r"(?:[\s\ufeff]++|#[^\r\n]*+)*+"
_BEFORE_CONTENT = re.compile(r"(?:[\s\ufeff]++|[#%][^\r\n]*+|(?:---|\.\.\.)(?!\S))*+")
_BETWEEN_VALUES = re.compile(rf"{_FILLER},?{_FILLER}")
_DIRECTIVES = re.compile(rf"{_FILLER}(?:%(?:YAML|TAG) [^\r\n]*+{_FILLER})++")
_LOOKS_LIKE_JSON = re.compile(r'\{\s*["}]|\[')
_TOP_LEVEL_KIND = re.compile(r"\nkind:\s")
_decode_json = json.JSONDecoder().raw_decode


class Parsed(NamedTuple):
    """One document. `text[start:end]` is a JSON value, or YAML with its `---` line and its comments."""

    start: int
    end: int
    value: Any
    error: str | None  # the cause and the next step; it never quotes the text
    line: int  # of the error, or else of the start
    code: str | None = None  # the class of the error, from `faults`


class _Piece(NamedTuple):
    start: int
    end: int
    value: Any = None
    fault: DocumentError | None = None


def parse_documents(text: str, *, skip_bulk: bool = False) -> list[Parsed]:
    """Every document that is not blank. A broken one leaves the others readable.

    With `skip_bulk`, the values may lack managedFields and the schemas of CRDs.
    """
    text = legible(text)
    documents: list[Parsed] = []
    line, counted_to, broken = 1, 0, 0
    for start, end, value, fault in _pieces(text, skip_bulk):
        line += count_lines(text, counted_to, start)
        counted_to = start
        if len(documents) >= limits.MAX_DOCUMENTS or broken >= _MOST_BROKEN:
            excess = f"{_MOST_BROKEN:,} broken" if broken >= _MOST_BROKEN else f"{limits.MAX_DOCUMENTS:,}"
            reason = f"the file is past the limit of {excess} documents, and the rest is not read; split it"
            return [*documents, Parsed(start, len(text), None, reason, line, LIMIT)]
        if fault:
            broken += 1
            offset = content_start(text, start) if fault.offset is None else start + fault.offset
            fault_line = line + count_lines(text, start, offset)
            documents.append(Parsed(start, end, None, fault.reason, fault_line, fault.code))
        else:
            documents.append(Parsed(start, end, value, None, line))
    return documents


def count_lines(text: str, start: int, end: int) -> int:
    """How many lines end in that part of the text."""
    return text.count("\n", start, end) or text.count("\r", start, end)


def content_start(text: str, start: int = 0) -> int:
    """The first offset from `start` that is not a blank, a comment, a directive or a marker."""
    return _end_of(_BEFORE_CONTENT, text, start)


def without_inner_marks(text: str) -> str:
    """One YAML document without the byte order marks that joining files leaves. Its lines stay."""
    return text if text.isascii() else text.removeprefix("\ufeff").replace("\n\ufeff", "\n")


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _pieces(text: str, skip_bulk: bool) -> Iterator[_Piece]:
    for start, end in _sections(text):
        section = text[start:end]
        first = content_start(section)
        if first == len(section):
            continue
        if _LOOKS_LIKE_JSON.match(section, first):
            for piece in _json_values(section, first):
                yield piece._replace(start=start + piece.start, end=start + piece.end)
            continue
        parsed = without_bulk(section) if skip_bulk else section
        piece = _yaml(parsed)
        if piece.fault and len(parsed) < len(section):
            piece = _yaml(section)  # for the true line of the error
        yield _Piece(start, end, piece.value, piece.fault)


def _sections(text: str) -> Iterator[tuple[int, int]]:
    """YAML allows a marker at the start of a line nowhere but between documents, not even in a string."""
    start = 0
    for marker in _MARKER_AFTER["\n" if "\n" in text else "\r"].finditer(text):
        cut = marker.end() if marker[1].endswith(".") else marker.start(1)
        if not _DIRECTIVES.fullmatch(text, start, cut):
            yield start, cut
            start = cut
    yield start, len(text)


def _yaml(text: str) -> _Piece:
    try:
        return _Piece(0, len(text), _load_yaml(without_inner_marks(text)))
    except DocumentError as fault:
        return _Piece(0, len(text), fault=fault)
    except RecursionError:
        return _Piece(0, len(text), fault=DocumentError(LIMIT, limits.TOO_DEEP))
    except MemoryError:
        return _Piece(0, len(text), fault=DocumentError(LIMIT, limits.OUT_OF_MEMORY))


def _load_yaml(text: str) -> Any:
    limits.check_yaml(text)
    try:
        value = ryaml.loads(text)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # a panic in Rust is no Exception
        from kubectl_ocpcheck.documents.tolerant import load_tolerantly

        value = load_tolerantly(text)
    # Of two equal keys the parser keeps the last, which would drop a whole object in silence.
    kinds = [match.start() + 1 for match in _TOP_LEVEL_KIND.finditer(text)]
    if len(kinds) + text.startswith("kind:") > 1:
        reason = "`kind` is given twice in one document; put a line with `---` between objects"
        raise DocumentError(BROKEN, reason, kinds[0 if text.startswith("kind:") else 1])
    return value


def _json_values(text: str, first: int) -> Iterator[_Piece]:
    try:
        limits.check_size(text, limits.JSON_BYTES_PER_VALUE)
    except DocumentError as fault:
        yield _Piece(0, len(text), fault=fault)
        return
    start = first
    while start < len(text) and not text.startswith("...", start):
        piece = _json_value(text, start)
        if piece.fault and piece.fault.code == BROKEN and start == first:
            flow_style = _yaml(text)
            if not flow_style.fault or flow_style.fault.code == TEMPLATE:
                yield flow_style
                return
        yield piece
        start = _end_of(_BETWEEN_VALUES, text, piece.end)


def _json_value(text: str, start: int) -> _Piece:
    try:
        value, end = _decode_json(text, start)
        return _Piece(start, end, value)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting").partition(":")[0]
        if error.pos >= len(text.rstrip()):
            problem = "it ends early"
        reason = f"not valid JSON ({problem[0].lower()}{problem[1:]}); correct it, or export it again"
        fault = DocumentError(BROKEN, reason, min(error.pos, len(text.rstrip())) - start)
    except ValueError:
        fault = DocumentError(LIMIT, limits.HUGE_NUMBER)
    except RecursionError:
        fault = DocumentError(LIMIT, limits.TOO_DEEP)
    except MemoryError:
        fault = DocumentError(LIMIT, limits.OUT_OF_MEMORY)
    # The next value of a stream starts a line, whether each takes one line or many.
    return _Piece(start, text.find("\n{", start) + 1 or len(text), fault=fault)
