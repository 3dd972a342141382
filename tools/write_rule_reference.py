"""Print docs/rules.md, from the rule registry."""

import sys

from kubectl_ocpcheck.output.explanation import reference
from kubectl_ocpcheck.rules.registry import FAMILIES, WAIVER_EXPIRED, rules_of


def main() -> None:
    commands = dict.fromkeys(family.command for family in FAMILIES)
    groups = {
        command: [rule for rule in rules_of(command) if rule is not WAIVER_EXPIRED] for command in commands
    }
    sys.stdout.write(reference({**groups, "Any command": [WAIVER_EXPIRED]}))


if __name__ == "__main__":
    main()
