"""The documents of a template, with what its actions leave open."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from kubectl_ocpcheck.documents.edit.layout import InexactEdit, Node, parse_layout
from kubectl_ocpcheck.documents.errors import BROKEN, TEMPLATE, UNRENDERED
from kubectl_ocpcheck.documents.go_template.actions import Block
from kubectl_ocpcheck.documents.go_template.holes import find_holes
from kubectl_ocpcheck.documents.go_template.masking import ErasedActions, Masked, erase, reveal
from kubectl_ocpcheck.documents.parse import Parsed, find_content_start, parse_documents
from kubectl_ocpcheck.documents.positions import count_lines
from kubectl_ocpcheck.model.fields import Path, value_at

_WRITTEN_BY_AN_ACTION = "{{ ... }}"
_NEXT_STEP = "correct it, render it (a chart with --render), or leave it out with --exclude"
_MOST_ATTEMPTS = 50
_NO_END = "this template action has no `{{ end }}` or `{% end... %}`; add it"


class Unrendered:
    """A template, read as YAML. A value that an action writes, wholly or in part, is text with `{{` in it."""

    def __init__(self, template: str) -> None:
        self.masked = Masked(template)
        parsed = parse_documents(self.masked.text)
        # Branches that each make sense may not do so together, as when each gives the `kind`.
        failed = [range(document.start, document.end) for document in parsed if document.error]
        if failed:
            self.masked = Masked(template, first_branches_in=failed)
            parsed = parse_documents(self.masked.text)
        if broken := _find_broken_blocks(self.masked, parsed):
            self.masked = Masked(template, first_branches_in=failed, left_out=broken)
            parsed = parse_documents(self.masked.text)
        self._open_paths: dict[int, set[Path]] = {}  # these two by the start of the document
        self._layouts: dict[int, Node] = {}
        self.documents = [self._finish(document) for document in parsed]
        self.documents += self._find_unclosed_blocks()

    @property
    def writes_whole_documents(self) -> bool:
        """Whether an action has a document to itself, as `{{ include "deployment" . }}` may."""
        inside = sum(erased.writes for document in self.documents for erased in self._find_erased(document))
        return inside < sum(erased.writes for erased in self.masked.erasures)

    def find_open_paths(self, document: Parsed) -> set[Path]:
        """The maps and lists of a document to which an action may add."""
        return self._open_paths.get(document.start, set())

    def is_conditional(self, document: Parsed, path: Path) -> bool:
        """Whether the field is written only in some cases."""
        node = self._layouts[document.start].nearest(path)
        return bool(self.masked.find_branch(document.start + node.start))

    def has_branches(self, document: Parsed, item: Path) -> bool:
        """Whether a conditional or a loop starts inside the manifest at that path."""
        node = self._layouts[document.start].nearest(item)
        return any(node.start < block.start - document.start < node.end for block in self.masked.blocks)

    def _finish(self, document: Parsed) -> Parsed:
        if document.error and document.code == BROKEN:
            cause = document.error.partition(";")[0]
            return document._replace(error=f"in this template, {cause}; {_NEXT_STEP}", code=TEMPLATE)
        if document.error:
            return document
        text = self.masked.text[document.start : document.end]
        try:
            value = reveal(document.value)
            root = self._layouts[document.start] = parse_layout(text)
        except (InexactEdit, RecursionError):
            return document._replace(value=None, error=UNRENDERED, code=TEMPLATE)
        for erased in self._find_erased(document):
            for hole in find_holes(erased, root, text):
                if hole.is_value:
                    _mark_as_unknown(value, hole.path)
                else:
                    self._open_paths.setdefault(document.start, set()).add(hole.path)
        return document._replace(value=value)

    def _find_erased(self, document: Parsed) -> Iterator[ErasedActions]:
        """With offsets from the start of the document."""
        erasures = self.masked.erasures
        first = bisect_left(erasures, document.start, key=lambda erased: erased.start)
        last = bisect_left(erasures, document.end, key=lambda erased: erased.start)
        for erased in erasures[first:last]:
            yield erased._replace(start=erased.start - document.start, end=erased.end - document.start)

    def _find_unclosed_blocks(self) -> Iterator[Parsed]:
        """Go refuses such a template, and it may be cut short."""
        for block in self.masked.blocks:
            if not block.is_closed:
                line = 1 + count_lines(self.masked.text, 0, block.start)
                yield Parsed(0, block.end, value=None, error=_NO_END, line=line, code=TEMPLATE)
                return


def _find_broken_blocks(masked: Masked, documents: list[Parsed]) -> set[int]:
    """The starts of the conditionals and loops without which their documents are valid YAML."""
    broken: set[int] = set()
    for document in (each for each in documents if each.code == BROKEN):
        text = masked.text[document.start : document.end]
        content = range(find_content_start(masked.text, document.start), document.end + 1)
        blocks = [each for each in masked.blocks if each.start in content and each.end in content]
        # The smallest loss comes first.
        attempts = [[block] for block in sorted(blocks, key=lambda block: block.end - block.start)]
        for attempt in [*attempts[:_MOST_ATTEMPTS], blocks]:
            if _parses_without(text, attempt, offset=document.start):
                broken.update(block.start for block in attempt)
                break
    return broken


def _parses_without(text: str, blocks: list[Block], offset: int) -> bool:
    for block in blocks:
        start, end = block.start - offset, block.end - offset
        text = text[:start] + erase(text[start:end]) + text[end:]
    return not any(document.error for document in parse_documents(text))


def _mark_as_unknown(document: Any, path: Path) -> None:
    """The path may lead elsewhere in the parsed value, where another branch repeats a key."""
    if not path:
        return
    missing = object()
    value = value_at(document, *path, default=missing)
    if value is None or isinstance(value, str):
        value_at(document, *path[:-1])[path[-1]] = _WRITTEN_BY_AN_ACTION
