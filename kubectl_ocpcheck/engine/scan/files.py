"""Check files, folders and archives."""

from collections.abc import Sequence
from dataclasses import replace

from kubectl_ocpcheck.engine.baseline import with_rechecked
from kubectl_ocpcheck.engine.options import SourceOptions
from kubectl_ocpcheck.engine.reporting import build_report
from kubectl_ocpcheck.engine.request import Request
from kubectl_ocpcheck.engine.scan.offers import withdraw_refused_repairs
from kubectl_ocpcheck.engine.scan.rendered import Tracer
from kubectl_ocpcheck.engine.selection import Filters, Selection
from kubectl_ocpcheck.model.encodings import NOT_UTF8, has_undecoded_bytes, mask_undecoded_bytes
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.model.results.finding import Finding
from kubectl_ocpcheck.model.results.report import Report
from kubectl_ocpcheck.rules.rule_group import DrainLogRequest, Note, RuleGroup, Statement
from kubectl_ocpcheck.sources.files.inputs.exclusions import Exclusions
from kubectl_ocpcheck.sources.files.source import FileSource, find_lines, read_files


def scan_files(
    request: Request, paths: Sequence[str], progress: Progress, exclusions: Exclusions | None = None
) -> Report:
    sources = read_files(paths, request.field_mask, progress, exclusions)
    report = _scan_all(request, _select_sources(request, sources), paths)
    return replace(report, findings=_with_lines(withdraw_refused_repairs(report.findings), sources))


def scan_rendered_files(request: Request, options: SourceOptions, progress: Progress) -> Report:
    from kubectl_ocpcheck.sources.files import rendered_source  # most runs start no program

    render, paths, mask = options.render, options.paths, request.field_mask
    exclusions = options.exclusions or Exclusions()
    assert render
    if render.kustomization:
        sources = rendered_source.render_kustomization(
            render.kustomization, mask, progress, exclusions, render.timeout
        )
    else:
        sources = rendered_source.render_files(paths, mask, progress, exclusions, render.timeout)
    report = _scan_all(request, _select_sources(request, sources.rendered), paths)
    if not report.findings:
        return report
    # A selection goes by the names that a build gives, which the files may not have.
    unrendered = _scan_all(request._replace(filters=Filters(), baseline=None), sources.unrendered, paths)
    tracer = Tracer(sources.unrendered, withdraw_refused_repairs(unrendered.findings))
    findings = [tracer.trace(finding) for finding in report.findings]
    return replace(report, findings=_with_lines(findings, sources.rendered + sources.unrendered))


def _scan_all(request: Request, sources: list[FileSource], paths: Sequence[str]) -> Report:
    return Report.joined([_scan(request, source, paths) for source in sources])


def _select_sources(request: Request, sources: list[FileSource]) -> list[FileSource]:
    """An object that the user names need be in only one source. The others are then of no interest."""
    chosen = []
    refusals = []
    for source in sources:
        try:
            Selection(request.filters, source.snapshot).require_named_objects()
        except OcpcheckError as error:
            refusals.append(error)
            if not source.snapshot.errors:  # otherwise the object may be in what could not be read
                continue
        chosen.append(source)
    if len(refusals) == len(sources):
        raise refusals[0]
    return chosen


def _scan(request: Request, source: FileSource, paths: Sequence[str]) -> Report:
    snapshot = source.snapshot
    request = request.resolve_target(snapshot)
    selection = Selection(request.filters, snapshot)
    results = [
        (rule_group, _run_check(rule_group, request, source, paths)) for rule_group in request.rule_groups
    ]
    statements: list[Statement] = [each for _, said in results for each in said]
    statements += source.unverified
    statements += [Note(text) for text in source.notes]
    report = build_report(snapshot, statements, request, selection)
    report = with_rechecked(report, snapshot, results, request, selection)
    return replace(report, findings=tuple(map(_note_encoding, report.findings)))


def _run_check(
    rule_group: RuleGroup, request: Request, source: FileSource, paths: Sequence[str]
) -> list[Statement]:
    statements = list(rule_group.check(source.snapshot, request.options))
    if not any(isinstance(each, DrainLogRequest) for each in statements):
        return statements
    source.read_drain_log(paths)
    return list(rule_group.check(source.snapshot, request.options))


def _note_encoding(finding: Finding) -> Finding:
    """A finding that quotes text which may be misread says how its file was read."""
    if not has_undecoded_bytes(f"{finding.message}{finding.found or ''}"):
        return finding
    note = f"The file of this text {NOT_UTF8}."
    # A table shows no message.
    next_step = finding.next_step or (None if finding.repair else f"{note} Save it as UTF-8, and run again.")
    return replace(
        finding,
        message=f"{mask_undecoded_bytes(finding.message)} {note}",
        found=finding.found and mask_undecoded_bytes(finding.found),
        expected=finding.expected and mask_undecoded_bytes(finding.expected),
        next_step=next_step,
    )


def _with_lines(findings: Sequence[Finding], sources: list[FileSource]) -> tuple[Finding, ...]:
    places = []
    for finding in findings:
        assert finding.resource.origin, "an object from a file knows its file"
        field = finding.run.rendering.field if finding.run.rendering else finding.field
        places.append((finding.resource.origin, field or ()))
    lines = find_lines(sources, places)
    # A finding on an object from outside the source brings its own line.
    return tuple(
        replace(finding, line=finding.line or line or 1)
        for finding, line in zip(findings, lines, strict=True)
    )
