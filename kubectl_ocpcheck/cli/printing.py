"""Print a Report in the chosen format."""

import sys
from argparse import Namespace
from typing import TextIO

from kubectl_ocpcheck.cli.console import emit, terminal_width, wants_colour
from kubectl_ocpcheck.model.report import Report
from kubectl_ocpcheck.output import text
from kubectl_ocpcheck.output.formats import renderer
from kubectl_ocpcheck.output.style import Style
from kubectl_ocpcheck.output.summary import summary, unread_lines


def style_for(stream: TextIO, arguments: Namespace) -> Style:
    headers = not getattr(arguments, "no_headers", False)
    return Style(wants_colour(stream), terminal_width(stream), arguments.verbosity > 0, headers)


def print_report(report: Report, arguments: Namespace) -> None:
    """Where a diff or a script has stdout, only the summary is left to print, and it goes to stderr."""
    on_stderr = style_for(sys.stderr, arguments)
    if arguments.output == "script" or (arguments.output == "text" and arguments.diff):
        emit(summary(report, on_stderr), sys.stderr)
    elif arguments.output == "text":
        emit(text.render(report, style_for(sys.stdout, arguments)))
    else:
        emit(renderer(arguments.output)(report))
    if arguments.output == "jsonl":  # it has no place for these
        emit("".join(line + "\n" for line in unread_lines(report, on_stderr)), sys.stderr)


def print_diff(diff: str, arguments: Namespace) -> None:
    """Any format other than text keeps stdout for itself."""
    stream = sys.stdout if getattr(arguments, "output", "text") == "text" else sys.stderr
    emit(style_for(stream, arguments).diff(diff), stream)
