"""Read a command line as oc would: flags can stand anywhere, and some have an optional value."""

from argparse import Action, Namespace
from collections.abc import Iterator, Sequence

from kubectl_ocpcheck.cli.parser import Parser
from kubectl_ocpcheck.model.text import suggest


def parse_arguments(parser: Parser, words: Sequence[str]) -> Namespace:
    if words and words[0] == "__complete":  # from a shell's script; the rest is an unfinished line
        return Namespace(command="completion", shell=None, words=words[1:], watch=False, verbosity=0)
    position = find_command_position(parser, words)
    if position is None:
        if "--version" in words:
            return parser.commands["version"].parse_args([])
        if not words or {"-h", "--help"} & set(words):
            parser.parse_args(["--help"])
        parser.error(f"a command is needed, one of: {', '.join(parser.commands)}")
    name = words[position]
    rest = [*words[:position], *words[position + 1 :]]
    if name == "help":
        return parse_arguments(parser, [*rest, "--help"])
    if name not in parser.commands:
        # After a mistyped flag this word could be that flag's value, and so a token.
        unknown_flag = next((word for word in words[:position] if _is_unknown_flag(parser, word)), None)
        if unknown_flag:
            _refuse_flag(parser.commands["all"], unknown_flag)
        parser.error(f"unknown command {name!r}.{suggest(name, parser.commands)}")
    command = parser.commands[name]
    arguments, unknown = command.parse_known_intermixed_args(list(fill_optional_values(command, rest)))
    if unknown:
        _refuse_flag(command, next((word for word in unknown if word.startswith("-")), ""))
    if getattr(arguments, "kustomization", None):
        if arguments.paths or arguments.excluded:
            command.error("-k builds one kustomization, so it does not go with -f or --exclude; use --render")
        arguments.paths = [arguments.kustomization]
    return arguments


def find_command_position(parser: Parser, words: Sequence[str]) -> int | None:
    """Where the command stands, past any flags and their values."""
    position = 0
    while position < len(words):
        if not words[position].startswith("-"):
            return position
        option = find_option(parser, words[position])
        position += 1
        if takes_next_word(option, words[position : position + 1]):
            position += 1
    return None


def takes_next_word(option: Action | None, following: Sequence[str]) -> bool:
    """An optional value is taken only if it fits the flag: `-v 6` takes the 6, and `-v owners` nothing."""
    if option is None or option.nargs == 0:
        return False
    if option.nargs != "?":
        return True
    if option.type is int:
        return any(word.isdigit() for word in following)
    return any(word in (option.choices or ()) for word in following)


def fill_optional_values(command: Parser, words: Sequence[str]) -> Iterator[str]:
    """Spell out the default of a bare flag such as --dry-run, or argparse would give it the next word."""
    for position, word in enumerate(words):
        option = command.option(word)
        following = words[position + 1 : position + 2]
        if option and option.nargs == "?" and not takes_next_word(option, following):
            yield f"{option.option_strings[-1]}={option.const}"
        else:
            yield word


def find_option(parser: Parser, flag: str) -> Action | None:
    for command in parser.commands.values():
        option = command.option(flag)
        if option:
            return option
    return None


def _is_unknown_flag(parser: Parser, word: str) -> bool:
    return word.startswith("--") and not find_option(parser, word.partition("=")[0])


def _refuse_flag(command: Parser, word: str) -> None:
    """Name the flag alone, since its value could be a token."""
    if not word:
        command.error("too many arguments")
    flag = word.partition("=")[0]
    known = (name for action in command.actions for name in action.option_strings)
    command.error(f"unknown flag {flag} for this command.{suggest(flag, known)}")
