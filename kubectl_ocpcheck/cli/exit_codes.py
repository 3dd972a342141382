"""The exit codes, which are the same in every format."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kubectl_ocpcheck.model.report import Report

CLEAN, FINDINGS, FAILED, INCOMPLETE = 0, 1, 2, 3
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED, CLOSED_PIPE = 130, 141


def exit_code(report: "Report", fail_on: str) -> int:
    repair_failed = any(finding.repair and finding.repair.status == "failed" for finding in report.findings)
    if repair_failed or not any(source.read for source in report.sources):
        return FAILED
    if (fail_on != "never" and report.count("error")) or (fail_on == "warning" and report.count("warning")):
        return FINDINGS
    return INCOMPLETE if report.incomplete else CLEAN
