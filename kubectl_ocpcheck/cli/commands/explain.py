"""explain: one rule in full, or the list of rules."""

import sys
from argparse import Namespace

from kubectl_ocpcheck.cli.console import emit
from kubectl_ocpcheck.cli.exit_codes import CLEAN
from kubectl_ocpcheck.cli.printing import style_for
from kubectl_ocpcheck.cli.requesting import rules_named
from kubectl_ocpcheck.output.explanation import explanation, rule_list


def run(arguments: Namespace) -> int:
    rules, style = rules_named(arguments.rule or ""), style_for(sys.stdout, arguments)
    emit(explanation(rules[0], style) if len(rules) == 1 else rule_list(rules, style))
    return CLEAN
