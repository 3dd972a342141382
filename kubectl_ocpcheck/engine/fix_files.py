"""Repair manifests in place, and check them again."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from kubectl_ocpcheck.engine.planning import Repairable, after_repairs, chosen_repairs
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.finding import Finding
from kubectl_ocpcheck.model.repair import Status
from kubectl_ocpcheck.model.report import Report
from kubectl_ocpcheck.repair.manifests import FileEdit, edit_files


def is_editable(finding: Finding) -> bool:
    origin = finding.resource.origin
    return origin is not None and origin.editable


def draft_edits(repairs: list[Repairable]) -> list[FileEdit]:
    return edit_files([(finding.resource, repair) for finding, repair in repairs])


def fix_files(
    report: Report, rescan: Callable[[], Report], unsafe_too: bool, write: bool
) -> tuple[Report, list[Finding]]:
    """The report afterwards, and the findings whose repair was tried."""
    tried = list(_edited(chosen_repairs(report, unsafe_too), write))
    fresh = rescan() if any(finding.repaired for finding in tried) else report
    return after_repairs(fresh, tried), tried


def _edited(repairs: list[Repairable], write: bool) -> Iterator[Finding]:
    for edit in draft_edits(repairs):
        made: tuple[Status, str | None] = ("applied" if write else "proposed", None)
        try:
            if write:
                edit.write()
        except OcpcheckError as error:
            made = ("failed", str(error))
        for position in (*edit.made, *edit.refused):
            finding, repair = repairs[position]
            status, reason = made if position in edit.made else ("skipped", edit.refused[position])
            yield replace(finding, repair=replace(repair, status=status, reason=reason))
