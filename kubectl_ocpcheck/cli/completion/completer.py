"""Answer one Tab, for oc, kubectl and the shell scripts alike, in Cobra's completion protocol."""

import os
import sys
from argparse import Action
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from kubectl_ocpcheck.cli.arguments import find_command_position, find_option, takes_next_word
from kubectl_ocpcheck.cli.completion.values import Candidates, Line, list_values
from kubectl_ocpcheck.cli.console import emit
from kubectl_ocpcheck.cli.parser import COMMANDS, Parser, build_parser
from kubectl_ocpcheck.cli.values import parse_comma_list

# The bits of the answer's last line. With none set, the shell offers files.
FILES = 0
NO_SPACE = 2
NO_FILES = 4
_PATH_METAVARS = ("PATH", "DIR", "PATTERN", "FILE", "PLAN")


class Completion(NamedTuple):
    """The answer to one Tab: the words to offer, and what the shell does besides."""

    candidates: Candidates
    directive: int = NO_FILES


def main() -> None:
    with suppress(OSError, KeyboardInterrupt):
        emit(answer(sys.argv[1:]))
    os._exit(0)  # oc discards the answer after any other status


def answer(words: Sequence[str]) -> str:
    """`words` follow the program's name. The last is the one being typed, and can be empty."""
    *before, partial = words or [""]
    try:
        candidates, directive = _complete(build_parser(), before, partial)
    except Exception:  # a message would land in the middle of the line being typed
        candidates, directive = Completion({})
    lines = (f"{word}\t{about}".rstrip("\t") for word, about in candidates.items() if word.isprintable())
    return "".join(f"{line}\n" for line in (*lines, f":{directive}"))


def _complete(parser: Parser, before: list[str], partial: str) -> Completion:
    position = find_command_position(parser, before)
    name = None if position is None else before[position]
    if name not in (None, "help", *parser.commands):
        return Completion({})
    command = parser.commands.get(name or "")

    def option_called(flag: str) -> Action | None:
        # A flag that stands before the command may be that of any command.
        return command.option(flag) if command else find_option(parser, flag)

    option = option_called(before[-1]) if before else None
    if option and _awaits_value(option, partial):
        return _complete_value(option, Line(name, before[:-1]), partial)
    if partial.startswith("-"):
        flag, equals, value = partial.partition("=")
        if not equals:
            return Completion(_filter_by_prefix(partial, _list_flags(command or parser.commands["all"])))
        option = option_called(flag)
        return _complete_value(option, Line(name, before), value) if option else Completion({})
    if position is None or command is None:
        return Completion(_filter_by_prefix(partial, {name: each.summary for name, each in COMMANDS.items()}))
    operand = next((action for action in command.actions if not action.option_strings), None)
    is_given = find_command_position(parser, before[position + 1 :]) is not None
    if operand is None or (is_given and operand.nargs != "*"):
        return Completion({})
    return _complete_value(operand, Line(name, before, partial), partial)


def _awaits_value(option: Action, partial: str) -> bool:
    """Whether the word being typed is the flag's value. An optional value must start one of its choices."""
    return takes_next_word(option, [choice for choice in option.choices or () if choice.startswith(partial)])


def _list_flags(command: Parser) -> Candidates:
    return {flag: action.help or "" for action in command.actions for flag in action.option_strings}


def _complete_value(action: Action, line: Line, partial: str) -> Completion:
    if action.metavar in _PATH_METAVARS:
        return Completion({}, FILES)
    values = dict.fromkeys(action.choices, "") if action.choices else list_values(str(action.metavar), line)
    earlier = partial.split(",")[:-1]
    if action.type is parse_comma_list and earlier:
        # No descriptions: with them, oc's bash script drops every candidate that holds a comma.
        values = {",".join([*earlier, word]): "" for word in values if word not in earlier}
    awaits_name = action.metavar == "KIND/NAME" and "/" not in partial
    directive = NO_FILES | NO_SPACE if awaits_name else NO_FILES
    return Completion(_filter_by_prefix(partial, values), directive)


def _filter_by_prefix(partial: str, candidates: Candidates) -> Candidates:
    return {word: about for word, about in candidates.items() if word.startswith(partial)}
