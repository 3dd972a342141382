"""Try each repair of a file in memory, so that a report offers only what --fix will make."""

import os
from contextlib import suppress
from dataclasses import replace

from kubectl_ocpcheck.documents.limits import MAX_WHOLE_BYTES
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.results.finding import Finding

# Trying an edit takes many times as long as the check. A larger export is for `-o script`, not for editing.
_LARGEST_EXPORT_TO_TRY = 1 << 20


def withdraw_refused_repairs(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    wanted = [
        (position, finding.repair)
        for position, finding in enumerate(findings)
        if finding.repair and _is_worth_trying(finding.resource)
    ]
    if not wanted:
        return findings
    from kubectl_ocpcheck.repair.manifests import edit_files  # it imports PyYAML

    wanted.sort(key=lambda each: each[1].safety == "unsafe")  # of two that collide, the safe one stays
    result = list(findings)
    for edit in edit_files([(findings[position].resource, repair) for position, repair in wanted]):
        for refused, reason in edit.refused.items():
            position, _ = wanted[refused]
            result[position] = _withdraw(findings[position], reason)
    return tuple(result)


def _is_worth_trying(resource: Resource) -> bool:
    if not resource.origin or not resource.origin.editable:
        return False
    if resource.stored:
        with suppress(OSError):
            # Past the second limit the edit is refused at once.
            return not _LARGEST_EXPORT_TO_TRY < os.path.getsize(resource.origin.file) <= MAX_WHOLE_BYTES
    return True


def _withdraw(finding: Finding, reason: str) -> Finding:
    assert finding.repair
    if finding.resource.stored:  # a script or a plan can still make it on the cluster
        return replace(finding, repair=replace(finding.repair, status="skipped", reason=reason))
    return finding.without_repair(reason)
