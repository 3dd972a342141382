"""Find the line of a field. This parses again, so it is done for findings only."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

import yaml

from kubectl_ocpcheck.documents.decode import legible
from kubectl_ocpcheck.documents.parse import content_start, without_inner_marks
from kubectl_ocpcheck.model.fields import Path

LINE_END = re.compile(r"\r\n?|\n")
_JSON_PUNCTUATION = re.compile(r"[\s,:]*")
_ITEMS = re.compile(r"^items:[ \t]*\r?\n(?=- )", re.MULTILINE)
_NEXT_AT_MARGIN = re.compile(r"\n(?=[^\s#])")
# YAML counts these as line ends, and editors do not.
_UNUSUAL_LINE_END = re.compile("[\x85\u2028\u2029]")
_decode_json = json.JSONDecoder().raw_decode


def field_lines(document: str, paths: Sequence[Path]) -> list[int]:
    """For each path, the line of its key or of its nearest parent. The document's first line is 0."""
    document = legible(document)
    line_starts = [match.end() for match in LINE_END.finditer(document)]
    try:
        return [bisect_right(line_starts, offset) for offset in _json_offsets(document, paths)]
    except ValueError:
        return _yaml_lines(document, paths, line_starts)


def _json_offsets(text: str, paths: Sequence[Path]) -> list[int]:
    if not text.startswith(("{", "[")):
        raise ValueError("not JSON")
    _decode_json(text)

    def next_token(offset: int) -> int:
        match = _JSON_PUNCTUATION.match(text, offset)
        return match.end() if match else offset

    @cache
    def members(start: int) -> dict[str | int, tuple[int, int]]:
        """Where each key of the value at `start` is, and where its value is."""
        found: dict[str | int, tuple[int, int]] = {}
        offset = next_token(start + 1)
        while text[start] in "{[" and text[offset] not in "]}":
            key, key_end = _decode_json(text, offset) if text[start] == "{" else (len(found), offset)
            value_start = next_token(key_end)
            found[key] = offset, value_start
            offset = next_token(_decode_json(text, value_start)[1])
        return found

    def offset_of(path: Path) -> int:
        key_start = value_start = 0
        for step in path:
            if step not in members(value_start):
                break
            key_start, value_start = members(value_start)[step]
        return key_start

    return [offset_of(path) for path in paths]


def _yaml_lines(text: str, paths: Sequence[Path], line_starts: list[int]) -> list[int]:
    items = _item_spans(text)

    @cache
    def compose(start: int, end: int) -> yaml.Node | None:
        part = _UNUSUAL_LINE_END.sub(" ", without_inner_marks(text[start:end]))
        try:
            node: yaml.Node | None = yaml.compose(part, yaml.CSafeLoader)
        except yaml.YAMLError:
            return None
        return node

    def line_of(path: Path) -> int:
        # One item of a long list is parsed alone. That fails only if it has an alias of another item.
        if path[:1] == ("items",) and path[1:] and isinstance(path[1], int) and path[1] < len(items):
            start, end = items[path[1]]
            if item := compose(start, end):
                return bisect_right(line_starts, start) + _node_line(item, (0, *path[2:]))
        root = compose(0, len(text))
        return _node_line(root, path) if root else bisect_right(line_starts, content_start(text))

    return [line_of(path) for path in paths]


def _item_spans(text: str) -> list[tuple[int, int]]:
    """The items of a list that is laid out as kubectl writes it, each with its dash."""
    spans = []
    if key := _ITEMS.search(text):
        start = key.end()
        while text.startswith("- ", start):
            following = _NEXT_AT_MARGIN.search(text, start)
            spans.append((start, following.end() if following else len(text)))
            start = spans[-1][1]
    return spans


def _node_line(node: yaml.Node, path: Path) -> int:
    marked = node
    for step in path:
        if not (found := _child(node, step)):
            break
        marked, node = found
    line: int = marked.start_mark.line
    return line


def _child(node: yaml.Node, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """The key and the value at one step. A list item stands for its own key."""
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and 0 <= step < len(node.value):
        return node.value[step], node.value[step]
    if not isinstance(node, yaml.MappingNode):
        return None
    merged: list[yaml.Node] = []
    for key, value in reversed(node.value):  # of two equal keys the last counts
        if key.value == str(step):
            return key, value
        if key.value == "<<":
            merged += value.value if isinstance(value, yaml.SequenceNode) else [value]
    return next(filter(None, (_child(source, step) for source in merged)), None)
