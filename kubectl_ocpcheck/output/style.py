"""How text looks: colour, wrapping and tables."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from kubectl_ocpcheck.model.text import printable

_RED, _GREEN, _YELLOW, _CYAN, _BOLD = "1;31", "32", "33", "36", "1"
_COLOURS = {
    **dict.fromkeys(("error", "blocked", "failed"), _RED),
    **dict.fromkeys(("warning", "unknown", "not checked", "skipped"), _YELLOW),
    **dict.fromkeys(("ready", "passed", "repaired"), _GREEN),
    "info": _CYAN,
}
_DIFF_COLOURS = {"+": _GREEN, "-": "31", "@": _CYAN}


class Style(NamedTuple):
    colour: bool = False
    width: int | None = None  # of the terminal; piped text is not wrapped
    verbose: bool = False
    headers: bool = True

    def state(self, word: str) -> str:
        """One of our own words for a severity or an outcome, in its colour."""
        return self._painted(word, _COLOURS.get(word))

    def bold(self, text: str) -> str:
        return self._painted(printable(text), _BOLD)

    def diff(self, text: str) -> str:
        return "\n".join(self._painted(line, _DIFF_COLOURS.get(line[:1])) for line in text.split("\n"))

    def paragraph(self, text: str, indent: str = "") -> str:
        if self.width is None:
            return indent + printable(text)
        wrapper = textwrap.TextWrapper(
            self.width, indent, indent, break_long_words=False, break_on_hyphens=False
        )
        return wrapper.fill(printable(text))

    def table(
        self, rows: Sequence[dict[str, str | None]], states: Sequence[str] = (), indent: str = "  "
    ) -> str:
        """Columns that are empty throughout are left out. Those in `states` are coloured."""
        from tabulate import tabulate  # slow to import, and a clean run prints no table

        columns = [column for column in rows[0] if any(row[column] for row in rows)]
        cells = [
            [self.state(row[c] or "-") if c in states else printable(row[c] or "-") for c in columns]
            for row in rows
        ]
        text = tabulate(cells, columns if self.headers else (), tablefmt="plain", disable_numparse=True)
        return "\n".join(indent + line.rstrip() for line in text.split("\n"))

    def _painted(self, text: str, code: str | None) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and code else text
