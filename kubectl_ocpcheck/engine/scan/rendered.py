"""Lead the findings on rendered objects back to the files in which a user can correct them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kubectl_ocpcheck.model.objects.resource import WHOLE_FILE
from kubectl_ocpcheck.model.results.finding import Finding
from kubectl_ocpcheck.model.text import format_list

_MOST_BUILDS = 2


def trace_to_sources(rendered: Sequence[Finding], unrendered: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each fault once, with a repair only if the check of the unrendered files has the same one."""
    in_sources: dict[object, list[Finding]] = defaultdict(list)
    for finding in unrendered:
        in_sources[_locate(finding)].append(finding)
    shared: dict[object, list[Finding]] = defaultdict(list)
    for finding in rendered:
        shared[_identify_fault(finding)].append(finding)
    return tuple(_trace(alike, in_sources[_locate(alike[0])]) for alike in shared.values())


def _locate(finding: Finding) -> object:
    return finding.rule, finding.resource.origin, finding.field


def _identify_fault(finding: Finding) -> object:
    """Overlays rename the objects of a base. Those that one template of a chart writes are different ones."""
    resource = finding.resource
    is_from_chart = resource.context.built_by and resource.context.built_by.tool == "helm"
    is_untraced = resource.origin and resource.origin.document == WHOLE_FILE
    return _locate(finding), finding.found, resource.key if is_from_chart or is_untraced else None


def _trace(alike: list[Finding], in_source: list[Finding]) -> Finding:
    """`alike` has the worst first. `in_source` loses the finding whose repair is taken."""
    finding = alike[0]
    twin = next((each for each in in_source if each.found == finding.found), None)
    if twin is None:
        return _add_step(replace(finding, repair=None), _point_to_builds(alike))
    if not finding.repair or not twin.repair:
        return replace(finding, repair=None, next_step=twin.next_step or finding.next_step)
    if twin.repair.edits != finding.repair.edits:
        step = "There is no repair, since the rendered object needs another one than its file."
        return _add_step(replace(finding, repair=None), step)
    in_source.remove(twin)
    repair = replace(twin.repair, risk=twin.repair.risk or finding.repair.risk)
    return replace(finding, repair=repair, run=finding.run._replace(manifest=twin.resource))


def _point_to_builds(alike: list[Finding]) -> str:
    builds = [each.resource.context.built_by for each in alike if each.resource.context.built_by]
    if not builds:
        return "It shows only beside the rendered objects."
    folders = format_list(dict.fromkeys(build.folder for build in builds), _MOST_BUILDS)
    if builds[0].tool == "helm":
        return f"It shows only once {folders} is rendered, so look at the chart's values and helpers too."
    return f"It shows only in the build of {folders}, so look at the patches and generators there too."


def _add_step(finding: Finding, step: str) -> Finding:
    """It goes first, since the rule's own step can end with a command."""
    return replace(finding, next_step=f"{step} {finding.next_step or ''}".rstrip())
