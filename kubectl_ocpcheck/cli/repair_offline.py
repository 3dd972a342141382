"""The repair flags of a check, where there is no single cluster to patch: files, dumps and fleets."""

from argparse import Namespace
from collections.abc import Callable

from kubectl_ocpcheck.cli.console import say
from kubectl_ocpcheck.cli.modes import hands_over, previews
from kubectl_ocpcheck.cli.previewing import hand_over
from kubectl_ocpcheck.cli.printing import print_diff
from kubectl_ocpcheck.engine.fix_files import draft_edits, fix_files, is_editable
from kubectl_ocpcheck.engine.planning import Repairable, chosen_repairs, steps_of
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.plan import ClusterId, Plan
from kubectl_ocpcheck.model.report import Report
from kubectl_ocpcheck.model.text import counted, printable
from kubectl_ocpcheck.output.field_diff import field_diff
from kubectl_ocpcheck.output.phrases import place

_EVIDENCE = (
    "archives, must-gathers and stdin are evidence, and are never changed; "
    "see the repairs with --diff, or get commands for the cluster with -o script"
)


def repair_offline(report: Report, rescan: Callable[[], Report], arguments: Namespace) -> Report:
    repairs = chosen_repairs(report, arguments.unsafe_fixes)
    if arguments.diff:
        print_diff(_diff(repairs, arguments), arguments)
    if hands_over(arguments):
        hand_over(_plan(report, repairs), arguments)
    if previews(arguments):
        return report
    proposed = [finding for finding, _ in chosen_repairs(report, unsafe_too=True)]
    if "-" in arguments.paths or not all(map(is_editable, proposed)):
        raise OcpcheckError(_EVIDENCE)
    report, tried = fix_files(report, rescan, arguments.unsafe_fixes, write=arguments.dry_run == "none")
    for finding in tried:
        assert finding.repair
        status, reason = finding.repair.status, finding.repair.reason
        outcome = {"applied": "edited", "proposed": "edited (dry run)"}.get(status, f"{status}: {reason}")
        say(f"{place(finding)}: {finding.resource.id} {outcome}")
    if any(finding.repaired and finding.resource.stored for finding in tried):
        say("That was an export: the cluster is unchanged. To repair it, run --fix without -f.")
    return report


def _diff(repairs: list[Repairable], arguments: Namespace) -> str:
    """Plain files get a patch of their own text, and everything else a diff of its fields."""
    in_files = [each for each in repairs if is_editable(each[0])]
    by_fields = [each for each in repairs if not is_editable(each[0])]
    diffs = []
    for edit in draft_edits(in_files):
        diff = edit.diff()
        diffs.append(diff or "")
        if diff is None:
            say(f"{edit.file} may hold credentials, so only the changed fields are shown")
        by_fields += [
            in_files[position] for position in (*(edit.made if diff is None else ()), *edit.refused)
        ]
        for position, reason in edit.refused.items():
            say(f"{place(in_files[position][0])}: --fix will leave this: {reason}")
    for finding, repair in by_fields:
        heading = f"# {printable(finding.source)}\n" if arguments.contexts else ""
        diffs.append(heading + field_diff(finding.resource.id, repair))
    return "".join(diffs)


def _plan(report: Report, repairs: list[Repairable]) -> Plan:
    if len(report.sources) > 1:
        raise OcpcheckError(
            f"a plan or script is for one cluster, and this is {len(report.sources)}; check them "
            "one at a time"
        )
    steps = steps_of(repairs)
    if manifests := len(repairs) - len(steps):
        say(
            f"warning: left out {counted(manifests, 'repair')} of manifests, which no cluster stores; use "
            "--fix for those"
        )
    source = report.sources[0]
    return Plan.of(ClusterId(source.name, source.id, source.server), steps)
