"""Every family of rules. Commands, help, completion and the rule reference all read this."""

from kubectl_ocpcheck.model.finding import Rule
from kubectl_ocpcheck.rules.annotations import not_pinned, release_image, workload
from kubectl_ocpcheck.rules.family import Family
from kubectl_ocpcheck.rules.owners import labels, references
from kubectl_ocpcheck.rules.upgradeable import verdict

FAMILIES: tuple[Family, ...] = (
    workload.FAMILY,
    not_pinned.FAMILY,
    release_image.FAMILY,
    references.FAMILY,
    labels.FAMILY,
    verdict.FAMILY,
)

WAIVER_EXPIRED = Rule(
    "waiver-expired",
    "warning",
    "A waiver is past its date",
    "The findings that it covered count again, and the reason that it gives may no longer hold.",
    "Fix those findings and delete the waiver, or give it a later `expires` date.",
    tabular=False,
)

RULES: dict[str, Rule] = {rule.name: rule for family in FAMILIES for rule in family.rules}
RULES[WAIVER_EXPIRED.name] = WAIVER_EXPIRED


def rules_of(command: str) -> list[Rule]:
    """The rules that a command runs."""
    rules = [rule for family in FAMILIES if command in (family.command, "all") for rule in family.rules]
    return [*rules, WAIVER_EXPIRED]
