"""Hide the actions of a template from the YAML parser. Every other character keeps its offset and its line.

An action that is part of a key or a value is disguised as ordinary letters. Any other is erased.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.go_template.actions import Action, Block, find_actions, find_blocks
from kubectl_ocpcheck.documents.parse import find_content_start
from kubectl_ocpcheck.documents.positions import LINE_BREAK, find_line_end, find_line_start

# YAML takes the characters of this private plane for letters, and no manifest has a use for them.
_PRIVATE_PLANE = 0xF0000
_DISGUISE = {code: _PRIVATE_PLANE + code for code in range(128)}
_REVEAL = {disguised: code for code, disguised in _DISGUISE.items()}

_WITHIN_A_LINE = re.compile(r"[^\r\n]")
_NOTHING_MORE = re.compile(r"[ \t]*(?:[ \t]#.*)?")
_INDENT_FUNCTION = re.compile(r"\b(?P<on_new_line>n|auto)?indent +(?P<columns>\d{1,3})\b")
_BARE_KEY = re.compile(r"(?P<indent> *(?:- +)*)[^\s:]+:(?P<space> *)")
_BLOCK_HEADER = re.compile(r"[:-] +[|>][-+]? *$")
_NEXT_CONTENT = re.compile(r"(?:\s*[\r\n][ \t]*(?:#|\{[{%#])[^\r\n]*+)*+\s*[\r\n](?P<indent> *)(?P<dash>- )?")
_BLANK_START_OF_BLOCK = re.compile(r"(?<=[:-] )( *[|>][-+]? *\r?\n)((?: *\r?\n)++)(?=( *)\S)")
_LONGEST_LINE = 2000  # characters that are looked at on each side of an action


class ErasedActions(NamedTuple):
    """Actions that were erased."""

    start: int
    end: int
    writes: bool  # they put text there: entries of a map, items of a list, or lines of a string
    column: int = 0  # at which that text is indented
    column_is_exact: bool = False  # otherwise the text may bring more indentation of its own


class Masked:
    """A template as text that a YAML parser can take. All branches of its conditionals are kept."""

    def __init__(
        self, template: str, first_branches_in: Sequence[range] = (), left_out: Collection[int] = ()
    ) -> None:
        """Within the stretches `first_branches_in`, what follows an `else` is left out.

        So are the whole blocks that start at the offsets `left_out`.
        """
        self._template = template
        self._left_out = left_out
        self._actions = find_actions(template)
        self.blocks = find_blocks(self._actions, len(template))
        self.erasures: list[ErasedActions] = []
        self.branches_left_out = 0
        self.text = _anchor_block_scalars(self._mask(first_branches_in))

    def find_branch(self, offset: int) -> tuple[int, ...]:
        """The branches around an offset, the outermost first. Each is named by where it starts."""
        branches = []
        for block in self.blocks:
            if block.start < offset < block.end:
                branches.append(block.branch_starts[bisect_right(block.branch_starts, offset) - 1])
        return tuple(branches)

    def is_followed_by_written_lines(self, offset: int) -> bool:
        """Whether an erased action writes something before the next text of the template."""
        next_text = find_content_start(self.text, find_line_end(self.text, offset))
        return any(erased.writes and offset <= erased.start < next_text for erased in self.erasures)

    def is_plain(self, start: int, end: int) -> bool:
        """Whether a stretch lies outside all actions and conditionals, so that it is written as it stands."""
        follows_a_dash = self._template[:start].rstrip().endswith(("-}}", "-%}"))
        if follows_a_dash and start == find_line_end(self._template, start):
            return False  # that action swallows the line break and the indentation that follow it
        parts: list[Action | Block] = [*self._actions, *self.blocks]
        return not any(part.start < end and start < part.end for part in parts)

    def _mask(self, first_branches_in: Sequence[range]) -> str:
        template = self._template
        pieces = []
        position = 0
        for stretch in _join(template, self._find_stretches(first_branches_in)):
            written = template[stretch.start : stretch.end]
            between = template[position : stretch.start]
            erased = _to_erased(template, stretch)
            if any(stretch.start <= start < stretch.end for start in self._left_out):
                erased = ErasedActions(stretch.start, stretch.end, writes=True)
            if erased is None:
                pieces += [between, _disguise(written)]
            else:
                self.erasures.append(erased)
                # A tab may indent an action, and YAML allows none.
                indent = between.removeprefix(between.rstrip(" \t"))
                pieces += [between.removesuffix(indent), erase(indent + written)]
            position = stretch.end
        return "".join([*pieces, template[position:]])

    def _find_stretches(self, first_branches_in: Sequence[range]) -> Iterator[Action]:
        """The actions, some of them widened over text that is not to be read.

        That text is a `define`, a block on one line, or what was to be left out.
        """
        blocks = {block.start: block for block in self.blocks if block.is_closed}
        later_branches = {}
        for block in blocks.values():
            if len(block.branch_starts) > 1 and any(block.branch_starts[1] in at for at in first_branches_in):
                later_branches[block.branch_starts[1]] = block
        position = 0
        for action in self._actions:
            if action.start < position:
                continue
            opened = blocks.get(action.start)
            if opened and opened.word == "define":
                action = action._replace(end=opened.end)
            elif opened and opened.start in self._left_out:
                action = action._replace(end=opened.end)
                self.branches_left_out += 1
            elif opened and not LINE_BREAK.search(self._template, opened.start, opened.end):
                action = action._replace(end=opened.end, writes=True)
            elif action.start in later_branches:
                action = action._replace(end=later_branches[action.start].end)
                self.branches_left_out += 1
            position = action.end
            yield action


def reveal(value: Any) -> Any:
    """A value that was parsed from masked text, with its disguised actions as they were written."""
    if isinstance(value, str):
        return value if value.isascii() else value.translate(_REVEAL)
    if isinstance(value, dict):
        return {reveal(key): reveal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [reveal(item) for item in value]
    return value


def _join(template: str, actions: Iterator[Action]) -> list[Action]:
    """Actions with only spaces between them count as one."""
    joined: list[Action] = []
    for action in actions:
        if joined and not template[joined[-1].end : action.start].strip(" \t"):
            last = joined.pop()
            action = Action(last.start, action.end, writes=last.writes or action.writes)
        joined.append(action)
    return joined


def _to_erased(template: str, action: Action) -> ErasedActions | None:
    """None if the action is part of a key or a value."""
    earlier = template[max(0, action.start - _LONGEST_LINE) : action.start]
    before = earlier[find_line_start(earlier, len(earlier)) :]
    later = template[action.end : action.end + _LONGEST_LINE]
    ends_line = _NOTHING_MORE.fullmatch(later, 0, find_line_end(later, 0)) is not None
    written = template[action.start : action.end]
    indent = _INDENT_FUNCTION.search(written)

    if ends_line and not action.writes:
        return ErasedActions(action.start, action.end, writes=False)
    if ends_line and indent and (indent["on_new_line"] or _writes_lines(before, later)):
        return ErasedActions(
            action.start, action.end, True, column=int(indent["columns"]), column_is_exact=True
        )
    if ends_line and not before.strip():
        column = 0 if written.startswith(("{{-", "{%-")) else len(before)
        return ErasedActions(action.start, action.end, True, column=column)
    if (ends_line and _writes_lines(before, later)) or _follows_closing_quote(before):
        return ErasedActions(
            action.start, action.end, action.writes, column=len(before) - len(before.lstrip()) + 1
        )
    return None


def _writes_lines(before: str, later: str) -> bool:
    """Whether an action that ends a line cannot be the value there."""
    if not before.strip() or _BLOCK_HEADER.search(before):
        return True
    key = _BARE_KEY.fullmatch(before)
    if key and not key["space"]:
        return True
    below = _NEXT_CONTENT.match(later)
    if below is None:
        return False
    if before.strip() == "-":
        return len(below["indent"]) > before.index("-")
    if key is None:
        return False
    depth = len(below["indent"]) - len(key["indent"])
    return depth > 0 or (depth == 0 and below["dash"] is not None)


def _follows_closing_quote(before: str) -> bool:
    """As in `["a"{{ range .More }}, "b"{{ end }}]`."""
    quote = before.rstrip()[-1:]
    if quote not in ('"', "'") or before.count(quote) % 2:
        return False
    # The quotes must open a value. Otherwise they are only characters in one.
    opening = before.rindex(quote, 0, before.rindex(quote))
    outside = before[:opening]
    is_nested = outside.count("'" if quote == '"' else '"') % 2 == 1
    return not is_nested and outside.rstrip().endswith((":", "-", "[", ","))


def _disguise(written: str) -> str:
    first_line_end = find_line_end(written, 0)
    return written[:first_line_end].translate(_DISGUISE) + erase(written[first_line_end:])


def erase(written: str) -> str:
    return _WITHIN_A_LINE.sub(" ", written)


def _anchor_block_scalars(text: str) -> str:
    """YAML takes the indentation of a `|` block from its first lines, even from long empty ones."""

    def anchored(match: re.Match[str]) -> str:
        header, blank_lines, indent = match.groups()
        return header + re.sub(rf"(?m)^{indent} ", f"{indent}#", blank_lines)

    return _BLANK_START_OF_BLOCK.sub(anchored, text)
