"""What the repair flags of a check add up to."""

from argparse import Namespace

from kubectl_ocpcheck.cli.console import say


def hands_over(arguments: Namespace) -> bool:
    return bool(arguments.save_plan) or arguments.output == "script"


def previews(arguments: Namespace) -> bool:
    return arguments.diff or hands_over(arguments)


def writes(arguments: Namespace) -> bool:
    """A dry run counts: it takes the same path, up to the write itself."""
    return bool(arguments.fix or arguments.acks or arguments.dry_run != "none") and not previews(arguments)


def say_if_fix_is_only_previewed(arguments: Namespace) -> None:
    if arguments.fix and previews(arguments):
        say("Nothing was changed: --diff, --save-plan and -o script only preview what --fix would do.")
