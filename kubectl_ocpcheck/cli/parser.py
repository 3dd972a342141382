"""The command line's grammar. Help, completion and the man page all come from it, so it imports little."""

import argparse
import re
import textwrap
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from kubectl_ocpcheck.cli import flags
from kubectl_ocpcheck.cli.connection import add_connection_flags
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.text import suggest

if TYPE_CHECKING:
    from kubectl_ocpcheck.rules.registry import Registry

DESCRIPTION = (
    "Find and repair OpenShift objects that are valid but wrong, in a cluster, a must-gather or manifests."
)
EXIT_CODES = {
    0: "nothing to report",
    1: "findings at or above --fail-on (after --fix, those that remain); with --strict, a blocker or a risk",
    2: "wrong usage, or the run or a repair failed",
    3: "no such finding, but something was not read, or no verdict; with --strict, an unchecked gate",
}

# A sentence, a comment on an example, or the meaning of an exit code.
_START_OF_PROSE = re.compile(r"(  # |  \d  )?(?=\S)")


class Command(NamedTuple):
    """What help and the man page say of one command."""

    summary: str
    examples: dict[str, str]  # what it does, and the arguments after the command's name
    operands: str = "[KIND/NAME ...] "


CHECKS = {
    "annotations": Command(
        "Check labels and annotations, by built-in rules and by your own contracts",
        {
            "Check the cluster": "",
            "Preview the repairs to a folder of manifests": "-f manifests/ --diff",
            "Check what kustomize and Helm build from a repository": "-f . --render",
            "Check an operator that opts in to pinning": "-f bundle/ --all-workloads",
            "Check your own labels and annotations too": "--contracts contracts.yaml",
        },
    ),
    "owners": Command(
        "Check ownerReferences, owner labels and stuck deletions",
        {
            "Check the cluster": "",
            "Make the safe repairs in one namespace": "-n openshift-marketplace --fix",
            "Catch objects that the garbage collector deletes at once": "--watch --duration 10m",
        },
    ),
    "upgradeable": Command(
        "Work out whether an update will be accepted, and will finish",
        {
            "Check the step to the next minor release": "",
            "Fail unless nothing blocks, nothing is at risk and all was checked": "--to 4.16.9 --strict",
            "Check a fleet": "--contexts 'prod-*'",
            "Check a hosted cluster, on its management cluster": "hostedcluster/demo -n clusters",
        },
    ),
    "diagnose": Command(
        "Say how an update stands, and follow each symptom down to its root cause",
        {
            "Find out why the update is stuck": "",
            "Ask a must-gather": "-f must-gather.tar.gz",
            "Start from one object": "deployment/web -n shop",
            "After `oc adm upgrade --to`, wait until the update is done or stuck": "--watch --duration 4h",
        },
    ),
    "all": Command(
        "Run annotations, owners and upgradeable",
        {
            "Check a must-gather": "-f must-gather.tar.gz",
            "Write the report as a page": "-o html > report.html",
            "Save the repairs as a plan": "--save-plan plan.yaml",
        },
    ),
}
COMMANDS = {
    **CHECKS,
    "tree": Command(
        "Draw the owners and dependents of an object, and what deleting it would take",
        {
            "See what goes with a StatefulSet; nothing is deleted": "statefulset/db -n shop",
            "See what would be left behind": "deployment/shop/web --cascade=orphan",
            "Ask a must-gather about a Namespace": "namespace/openshift-dns -f must-gather.tar.gz",
        },
        operands="KIND/NAME ",
    ),
    "apply": Command(
        "Carry out a saved plan, or an undo file",
        {
            "Write a page for a change review, with no cluster": "plan.yaml --diff -o html > review.html",
            "Have the server try a plan": "plan.yaml --dry-run=server",
            "Carry it out": "plan.yaml",
            "Carry it out, and record what became of each step": "plan.yaml -o html > result.html",
        },
        operands="PLAN ",
    ),
    "policy": Command(
        "Print contracts as admission policies, so that the cluster itself holds objects to them",
        {
            "Write policies that warn, for `oc apply`": "--contracts contracts.yaml > policies.yaml",
            "Write policies that refuse": "--contracts contracts.yaml --action deny > policies.yaml",
        },
        operands="--contracts FILE ",
    ),
    "explain": Command(
        "Describe one rule or upgrade gate, or list them",
        {
            "List the rules and gates": "",
            "List the rules that one command runs": "owners",
            "Describe a rule": "owner-ref-kind-mismatch",
            "Describe a gate": "credentials",
        },
        operands="[RULE|GATE|COMMAND] ",
    ),
    "options": Command(
        "List the flags that every command takes, such as --context and -v", {"List them": ""}, operands=""
    ),
    "completion": Command(
        "Print the shell completion script for the bare ocpcheck command",
        {
            "Print the script for bash": "bash",
            "Install the script for fish": "fish > ~/.config/fish/completions/ocpcheck.fish",
        },
        operands="bash|zsh|fish ",
    ),
    "version": Command("Print the version", {"Print the version": ""}, operands=""),
}


def load_registry() -> "Registry":
    from kubectl_ocpcheck.rules.registry import Registry  # slow to import, and help does not need it

    return Registry.built_in()


class _Layout(argparse.HelpFormatter):
    """Help that fits the terminal. No flag is broken at its hyphens, and no example at all."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog)
        # argparse forgets that commands are indented, and would put the help of the longest below it.
        self._action_max_length = len("    upgradeable")

    def _format_action_invocation(self, action: argparse.Action) -> str:
        """`-f, --filename PATH`. Before Python 3.13, argparse repeats the value after each spelling."""
        if not action.option_strings or action.nargs == 0:
            return super()._format_action_invocation(action)
        return f"{', '.join(action.option_strings)} {self._format_args(action, action.dest.upper())}"

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Wrap each line of prose under its own start. The commands of examples stay as they are."""
        lines = []
        for line in text.splitlines():
            start = _START_OF_PROSE.match(line)
            if start is None:
                lines.append(line)
                continue
            hang = start[0] if "#" in start[0] else " " * len(start[0])
            first, *others = self._split_lines(line[start.end() :], width - len(hang))
            lines += [start[0] + first, *(hang + other for other in others)]
        return "\n".join(lines)


class Parser(argparse.ArgumentParser):
    """The parser of the program or of one command. Its errors are raised, with a suggestion, not printed."""

    commands: dict[str, "Parser"]

    def error(self, message: str) -> NoReturn:
        wrong = re.match(
            r"argument \S+: invalid choice: '(?P<word>.*?)' \(choose from (?P<choices>.*)\)", message
        )
        if wrong:
            message += "." + suggest(wrong["word"], re.findall(r"[\w-]+", wrong["choices"]))
        raise OcpcheckError(f"{message}\nSee '{self.prog} --help'.")

    def option(self, flag: str) -> argparse.Action | None:
        return self._option_string_actions.get(flag)

    @property
    def actions(self) -> list[argparse.Action]:
        return self._actions


def build_parser(prog: str = "oc ocpcheck") -> Parser:
    codes = "\n".join(f"  {code}  {meaning}" for code, meaning in EXIT_CODES.items())
    epilog = f"exit codes:\n{codes}\n\nSee '{prog} COMMAND --help' for flags and examples."
    parser = Parser(prog, description=DESCRIPTION, epilog=epilog, formatter_class=_Layout, allow_abbrev=False)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    parser.commands = {}
    for name, command in COMMANDS.items():
        examples = "\n\n".join(
            f"  # {purpose}\n  {prog} {name} {arguments}".rstrip()
            for purpose, arguments in command.examples.items()
        )
        subparser = parser.commands[name] = subparsers.add_parser(
            name,
            help=command.summary,
            usage=f"%(prog)s {command.operands}[flags]",
            description=f"{command.summary}.\n\nexamples:\n{examples}",
            epilog=_build_epilog(prog, name),
            formatter_class=_Layout,
            allow_abbrev=False,
            add_help=False,
        )
        subparser.set_defaults(command=name, watch=False, duration=None, contracts=[])
        _add_arguments(subparser, name)
    return parser


def build_global_parser() -> Parser:
    """The flags that every command takes. Its help is what `options` prints."""
    parser = Parser(
        usage=argparse.SUPPRESS,
        description="These flags can be passed to any command.",
        formatter_class=_Layout,
        add_help=False,
    )
    _add_global_flags(parser)
    return parser


def _build_epilog(prog: str, command: str) -> str:
    lines = [f"See '{prog} options' for -v, --context and the other global flags."]
    if command in CHECKS:
        lines.append(f"See '{prog} explain {command}' for the rules.")
    return "\n".join(lines)


def _add_global_flags(parser: Parser) -> None:
    flags.add_general_flags(parser)
    add_connection_flags(parser)


def _add_arguments(parser: Parser, command: str) -> None:
    """Help lists the groups in the order that they are added, so the most used come first."""
    if command == "upgradeable":
        flags.add_update_flags(parser)
    if command in CHECKS:
        flags.add_source_flags(parser)
        flags.add_render_flags(parser, command)
        flags.add_output_flags(parser)
        flags.add_selection_flags(parser, command)
        flags.add_repair_flags(parser, command)
    if command == "all":
        flags.add_update_flags(parser)
    elif command in ("owners", "diagnose"):
        flags.add_watch_flags(parser, command)
    elif command == "tree":
        flags.add_tree_flags(parser)
        flags.add_source_flags(parser, with_fleet=False)
    elif command == "apply":
        parser.add_argument("plan", metavar="PLAN", help="a file from --save-plan, or an undo file")
        flags.add_repair_flags(parser, command)
        flags.add_plan_output_flag(parser)
    elif command == "policy":
        flags.add_policy_flags(parser)
    elif command == "explain":
        parser.add_argument(
            "rule", nargs="?", metavar="RULE", help="a rule or a prefix of its name, a gate, or a command"
        )
        flags.add_contracts_flag(parser.add_argument, command)
    elif command == "completion":
        parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell to complete in")
    elif command == "version":
        parser.add_argument(
            "-o", "--output", choices=("text", "json", "yaml"), default="text", help="the format"
        )
    # Every command takes these, so that an alias such as `oc ocpcheck --context prod` works throughout.
    own_groups = list(parser._action_groups)
    _add_global_flags(parser)
    parser._action_groups = own_groups  # help prints only these; `options` lists the others
