"""What the cluster itself reports as Upgradeable=False, where no other gate explains it."""

import re
from collections.abc import Iterator

from kubectl_ocpcheck.model.finding import Finding, Rule
from kubectl_ocpcheck.model.kinds import CLUSTER_OPERATOR
from kubectl_ocpcheck.model.snapshot import NOT_COLLECTED
from kubectl_ocpcheck.model.text import counted, oc
from kubectl_ocpcheck.rules.upgradeable.gate import (
    MINOR_ONLY,
    Condition,
    GateCheck,
    Passed,
    Result,
    Undecided,
    Update,
    condition_of,
    conditions_in,
)

OPERATOR_BLOCKED = Rule(
    "upgrade-operator-blocked",
    "error",
    "An operator reports Upgradeable=False",
    "The cluster version operator refuses a minor update while any operator does.",
    "Do what the operator's message says.",
    MINOR_ONLY,
    tabular=False,
)
VERSION_BLOCKED = Rule(
    "upgrade-version-blocked",
    "error",
    "ClusterVersion reports Upgradeable=False",
    "It refuses a minor update, for a cause that the other gates do not show, such as a deletion "
    "in progress.",
    "Do what the condition's message says.",
    MINOR_ONLY,
    tabular=False,
)

# Causes that only the cluster version operator knows of.
_ITS_OWN = "Delet"


def check_operators(update: Update, closed: list[GateCheck]) -> Iterator[Result]:
    operators = update.objects(CLUSTER_OPERATOR)
    if not operators or update.snapshot.gap(CLUSTER_OPERATOR) not in (None, NOT_COLLECTED):
        code = update.snapshot.gap(CLUSTER_OPERATOR) or NOT_COLLECTED
        yield Undecided.unread(code, CLUSTER_OPERATOR)._replace(voids_verdict=True)
    explained = 0
    for operator in operators:
        if not (blocked := condition_of(operator, "Upgradeable", "False")):
            continue
        gates = [gate for gate in closed if operator.name in gate.reporters]
        # An operator joins the reasons of its controllers with `::`.
        if gates and all(any(g.explains(part) for g in gates) for part in blocked.reason.split("::") if part):
            explained += 1
            continue
        yield Finding(
            OPERATOR_BLOCKED,
            update.minor_only,
            operator,
            f"It reports {blocked}.",
            blocked.path,
            found=blocked.reason or "False",
            next_step=oc("describe", f"clusteroperator/{operator.name}"),
        )
    beyond = " for any other cause" if explained else ""
    yield Passed(f"none of {counted(len(operators), 'operator')} says Upgradeable=False{beyond}")


def check_version(update: Update, closed: list[GateCheck], gates: tuple[GateCheck, ...]) -> Iterator[Result]:
    blocked = condition_of(update.cluster_version, "Upgradeable", "False")
    if not blocked:
        yield Passed("ClusterVersion does not say Upgradeable=False")
        return
    operators = [
        c for o in update.objects(CLUSTER_OPERATOR) if (c := condition_of(o, "Upgradeable", "False"))
    ]

    def is_explained(reason: str) -> bool:
        if any(gate.explains(reason) for gate in closed) or any(reason == each.reason for each in operators):
            return True
        if "ClusterOperator" in reason:
            return bool(operators)
        if re.search(_ITS_OWN, reason) or any(gate.explains(reason) for gate in gates):
            return False
        # Releases rename their reasons, so an unfamiliar one is put down to any cause that it could report.
        return bool(operators) or any(gate.reasons for gate in closed)

    if causes := [text for reason, text in _causes(update, blocked) if not is_explained(reason)]:
        message = " ".join(f"It reports {cause}." for cause in dict.fromkeys(causes))
        found = blocked.reason or "False"
        yield Finding(
            VERSION_BLOCKED,
            update.minor_only,
            update.cluster_version,
            message,
            blocked.path,
            found,
            next_step="oc adm upgrade",
        )
    else:
        yield Passed("ClusterVersion says Upgradeable=False only for the causes above")


def _causes(update: Update, blocked: Condition) -> list[tuple[str, Condition]]:
    """Each reason behind the condition, with the condition that describes it."""
    if blocked.reason != "MultipleReasons":
        return [(blocked.reason, blocked)]
    parts = [
        (
            each.type
            if "ClusterOperators" in each.type or "InProgress" in each.type
            else each.reason or each.type,
            each,
        )
        for each in conditions_in(update.cluster_version.body, "status")
        if each.type.startswith("Upgradeable")
        and each.type != "Upgradeable"
        # This one alone is a cause when it is True.
        and each.status == ("True" if each.type.endswith("UpgradeInProgress") else "False")
    ]
    named = re.search(r"multiple reasons: ([\w:,]+)", blocked.message)
    return parts or [(reason, blocked) for reason in (named[1].split(",") if named else [blocked.reason])]
