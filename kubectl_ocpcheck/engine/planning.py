"""From a Report to the repairs that a run will make, and from their outcome back to a Report."""

from collections.abc import Iterable
from dataclasses import replace

from kubectl_ocpcheck.model.finding import Finding
from kubectl_ocpcheck.model.plan import Step
from kubectl_ocpcheck.model.repair import Repair
from kubectl_ocpcheck.model.report import Report, in_order

Repairable = tuple[Finding, Repair]


def chosen_repairs(report: Report, unsafe_too: bool) -> list[Repairable]:
    """Waived findings are never repaired."""
    repairs = ((finding, finding.repair) for finding in report.findings if finding.open and finding.repair)
    return [(finding, repair) for finding, repair in repairs if unsafe_too or repair.safety == "safe"]


def steps_of(repairs: Iterable[Repairable]) -> list[Step]:
    """The repairs that can be made on a cluster: those of objects with a uid."""
    return [
        Step(finding.rule.name, finding.resource.id, repair)
        for finding, repair in repairs
        if finding.resource.uid
    ]


def with_steps(repairs: Iterable[Repairable], steps: Iterable[Step]) -> list[Finding]:
    """The findings, each with its repair as it ended."""
    ended = {(step.rule, step.target, str(step.repair.changes)): step.repair for step in steps}
    return [
        replace(
            finding, repair=ended.get((finding.rule.name, finding.resource.id, str(repair.changes)), repair)
        )
        for finding, repair in repairs
    ]


def after_repairs(fresh: Report, attempted: list[Finding]) -> Report:
    """A new judgement of the source, with what was repaired, and why the rest was not."""
    outcomes = {finding.identity: finding for finding in attempted}
    findings = []
    for finding in fresh.findings:
        earlier = outcomes.pop(finding.identity, None)
        if earlier and earlier.repair:
            undone = replace(earlier.repair, status="failed", reason="the fault is back after the repair")
            finding = replace(finding, repair=undone if earlier.repaired else earlier.repair)
        findings.append(finding)
    findings += [finding for finding in outcomes.values() if finding.repaired]
    return replace(fresh, findings=in_order(findings))
