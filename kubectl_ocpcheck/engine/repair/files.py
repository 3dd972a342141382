"""Show or make the repairs of objects that were read from files."""

import textwrap
from collections.abc import Iterator, Sequence

from kubectl_ocpcheck.engine.repair.choice import Repairable, choose_repairs
from kubectl_ocpcheck.engine.ui import UI
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.repairs.repair import Status
from kubectl_ocpcheck.model.results.report import Report
from kubectl_ocpcheck.model.text import escape_controls
from kubectl_ocpcheck.output.field_diff import render_field_diff
from kubectl_ocpcheck.output.report.phrases import format_location
from kubectl_ocpcheck.repair.file_edit import FileEdit
from kubectl_ocpcheck.repair.manifests import edit_files

_DONE = {"applied": "edited", "proposed": "edited (dry run)"}


def format_files_diff(repairs: list[Repairable], ui: UI, name_sources: bool) -> str:
    """Plain files get a patch of their own text, and everything else a diff of its fields."""
    in_files = [each for each in repairs if _is_editable(each)]
    by_fields = [each for each in repairs if not _is_editable(each)]
    diffs = []
    for edit in _draft_edits(in_files):
        diff = edit.diff()
        if diff is None:
            ui.say(f"{edit.file} may hold credentials, so only the changed fields are shown")
            by_fields += [in_files[position] for position in edit.made]
        else:
            diffs.append(diff)
        for position, reason in edit.refused.items():
            ui.say(f"{format_location(in_files[position].finding)}: --fix will leave this: {reason}")
            by_fields.append(in_files[position])
    is_a_patch = any(diffs)
    for finding, repair in by_fields:
        if name_sources:
            diffs.append(f"# {escape_controls(finding.run.source)}\n")
        fields = render_field_diff(finding.resource.id, repair)
        # git would look for a file of the object's name, and refuse the whole patch.
        diffs.append(textwrap.indent(fields, "# ") if is_a_patch else fields)
    return "".join(diffs)


def require_editable(report: Report, paths: Sequence[str]) -> None:
    if "-" in paths or not all(_is_editable(each) for each in choose_repairs(report, unsafe_too=True)):
        raise OcpcheckError(
            "archives, must-gathers and stdin are evidence, and are never changed; "
            "see the repairs with --diff, or get commands for the cluster with -o script"
        )


def edit_in_place(repairs: list[Repairable], ui: UI, dry_run: bool) -> list[Repairable]:
    """The repairs as they ended."""
    tried = [each for edit in _draft_edits(repairs) for each in _write_edit(edit, repairs, dry_run)]
    for finding, repair in tried:
        outcome = _DONE.get(repair.status, f"{repair.status}: {repair.reason}")
        ui.say(f"{format_location(finding)}: {finding.resource.id} {outcome}")
    if any(repair.is_done and finding.resource.stored for finding, repair in tried):
        ui.say("That was an export: the cluster is unchanged. To repair it, run --fix without -f.")
    return tried


def _write_edit(edit: FileEdit, repairs: list[Repairable], dry_run: bool) -> Iterator[Repairable]:
    status: Status = "proposed"
    failure = None
    if not dry_run:
        try:
            edit.write()
            status = "applied"
        except OcpcheckError as error:
            status = "failed"
            failure = str(error)
    for position in edit.made:
        yield repairs[position].ended(status, failure)
    for position, reason in edit.refused.items():
        yield repairs[position].ended("skipped", reason)


def _draft_edits(repairs: list[Repairable]) -> list[FileEdit]:
    return edit_files([(finding.manifest, repair) for finding, repair in repairs])


def _is_editable(repairable: Repairable) -> bool:
    origin = repairable.finding.resource.origin
    return origin is not None and origin.editable
