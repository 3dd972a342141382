"""Report once a fault that several builds share."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from kubectl_ocpcheck.model.fields import Path
from kubectl_ocpcheck.model.objects.kinds import Key
from kubectl_ocpcheck.model.objects.resource import Origin
from kubectl_ocpcheck.model.results.finding import Finding, Rule
from kubectl_ocpcheck.model.results.report import Report, sort_findings
from kubectl_ocpcheck.model.text import format_list

_MOST_BUILDS = 5


class _Fault(NamedTuple):
    """What the findings of one fault have in common."""

    rule: Rule
    origin: Origin | None
    field: Path | None
    found: str | None
    object: Key | None  # None for a fault of a file, whose object each overlay may rename


def fold_shared_faults(report: Report) -> Report:
    """Call this after the waivers, since one for a single overlay must not cover the others."""
    by_fault: dict[_Fault, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        by_fault[_identify(finding)].append(finding)
    return replace(report, findings=sort_findings([_fold(copies) for copies in by_fault.values()]))


def _identify(finding: Finding) -> _Fault:
    resource, details = finding.resource, finding.run.rendering
    if details and finding.shared_manifest:
        return _Fault(finding.rule, resource.origin, details.field, finding.found, object=None)
    return _Fault(finding.rule, resource.origin, finding.field, finding.found, resource.key)


def _fold(copies: list[Finding]) -> Finding:
    """`copies` has the worst first."""
    open_ones = [each for each in copies if each.open]
    finding = (open_ones or copies)[0]
    details = finding.run.rendering
    if details is None:
        return finding
    if finding.repair and 0 < len(open_ones) < len(copies):
        finding = finding.without_repair("it would also change an object whose finding is waived")
    if details.is_only_in_builds:
        # The rule's own step can end with a command.
        step = f"{_point_to_builds(open_ones or copies)} {finding.next_step or ''}"
        finding = replace(finding, next_step=step.rstrip())
    others = tuple(each for each in copies if each.resource is not finding.resource)
    return replace(finding, run=finding.run._replace(rendering=details._replace(copies=others)))


def _point_to_builds(copies: list[Finding]) -> str:
    builds = [each.resource.context.built_by for each in copies if each.resource.context.built_by]
    if not builds:
        return "It shows only beside the rendered objects."
    folders = format_list(dict.fromkeys(build.folder for build in builds), _MOST_BUILDS)
    if builds[0].tool == "helm":
        return f"It shows only once {folders} is rendered, so look at the chart's values and helpers too."
    return f"It shows only in the build of {folders}, so look at the patches and generators there too."
