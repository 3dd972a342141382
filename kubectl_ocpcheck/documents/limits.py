"""Refuse a document that would exhaust time, stack or memory, before a parser meets it.

Quick screens clear nearly every real document. Only the rest pay for an exact scan.
"""

import mmap
import re

from kubectl_ocpcheck.documents.faults import LIMIT, DocumentError

MAX_DEPTH = 200
MAX_VALUES = 10_000_000
MAX_ALIASED_VALUES = 1_000_000
MAX_DOCUMENTS = 500_000

TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels; leave this document out"
HUGE_NUMBER = "it holds a number with thousands of digits; put that in quotes"
OUT_OF_MEMORY = "it needs more memory than this process may use; raise the limit, or split the file"

# Peak use of the parsers, measured and rounded up.
YAML_BYTES_PER_VALUE = 650
JSON_BYTES_PER_VALUE = 150
_BYTES_PER_CHARACTER = 6
_ALWAYS_FITS = 1 << 14

_NOT_BRACKET_OR_QUOTING = bytes(set(range(256)) - set(b"[]{}\"'#\\"))
_NESTED_ON_ONE_LINE = [re.compile(rf"{indicator} (?: *+[-?] ){{20}}") for indicator in ("-", r"\?")]
_ANCHOR = re.compile(r"&([\w-]+)", re.ASCII)
_ALIAS = re.compile(r"\*([\w-]+)", re.ASCII)


def check_size(text: str, bytes_per_value: int) -> None:
    # A value takes two characters or more, which mostly settles it without counting.
    if len(text) < _ALWAYS_FITS or (len(text) < MAX_VALUES and _can_have(len(text) // 2 * bytes_per_value)):
        return
    values = sum(map(text.count, ("\n" if "\n" in text else "\r", ",", "[", "{", "- ")))
    if values > MAX_VALUES:
        raise DocumentError(LIMIT, f"it is past the limit of {MAX_VALUES:,} values; split it")
    if not _can_have(values * bytes_per_value + len(text) * _BYTES_PER_CHARACTER):
        raise DocumentError(LIMIT, OUT_OF_MEMORY)


def _can_have(size: int) -> bool:
    """The YAML parser aborts the process when an allocation fails, so try for the memory first."""
    try:
        mmap.mmap(-1, size).close()
    except (OSError, OverflowError):
        return False
    return True


def check_yaml(text: str) -> None:
    check_size(text, YAML_BYTES_PER_VALUE)
    if _may_nest_deeply(text) or _may_have_aliases(text):
        _scan(text)


def _may_nest_deeply(text: str) -> bool:
    if " " * MAX_DEPTH in text or any(pattern.search(text) for pattern in _NESTED_ON_ONE_LINE):
        return True
    # Cancel pairs from the inside out. A bracket in quotes or in a comment does not cancel one outside.
    marks = text.encode().translate(None, _NOT_BRACKET_OR_QUOTING)
    for _ in range(12):
        if marks.count(b"[") + marks.count(b"{") <= MAX_DEPTH:
            return False
        for pair in (b'\\"\\"', b'""', b"''", b"[]", b"{}"):
            marks = marks.replace(pair, b"")
    return True


def _may_have_aliases(text: str) -> bool:
    anchors = set(_ANCHOR.findall(text)) if "&" in text else None
    return bool(anchors and anchors.intersection(_ALIAS.findall(text)))


def _scan(text: str) -> None:
    """Follow the parser's events, which need neither stack nor copies, and stop at the first excess."""
    import yaml

    sizes: dict[str | None, int] = {}  # how many values each anchor stands for
    parents: list[tuple[str | None, int]] = []
    values = aliased = 0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.ScalarEvent):
                values += 1
                sizes[event.anchor] = 1 + len(event.value) // 1000
            elif isinstance(event, yaml.CollectionStartEvent):
                parents.append((event.anchor, values))
                values += 1
                sizes[event.anchor] = MAX_ALIASED_VALUES + 1  # until it ends, an alias of it is a cycle
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, values_before = parents.pop()
                sizes[anchor] = values - values_before
            elif isinstance(event, yaml.AliasEvent):
                values += sizes.get(event.anchor, 0)
                aliased += sizes.get(event.anchor, 0)
            if len(parents) > MAX_DEPTH:
                raise DocumentError(LIMIT, TOO_DEEP)
            if aliased > MAX_ALIASED_VALUES:
                reason = f"its YAML aliases expand past the limit of {MAX_ALIASED_VALUES:,} values"
                raise DocumentError(LIMIT, f"{reason}; write them out, or leave this document out")
    except yaml.YAMLError as error:
        # Some builds of libyaml have a limit of their own. After any other error the parser says why.
        if "nesting depth" in str(getattr(error, "problem", "")):
            raise DocumentError(LIMIT, TOO_DEEP) from None
