"""The end of a text report: the totals, what was checked, and what could not be."""

from collections import Counter
from collections.abc import Iterator

from kubectl_ocpcheck.model.finding import Finding, Unverified
from kubectl_ocpcheck.model.report import Report
from kubectl_ocpcheck.model.snapshot import Problem
from kubectl_ocpcheck.model.text import counted, listed, printable
from kubectl_ocpcheck.output.phrases import is_blocked_unseen
from kubectl_ocpcheck.output.style import Style

# Without -v, each list stops after this many lines.
_MOST_LINES = 10
_MOST_COMMANDS = 3


def summary(report: Report, style: Style) -> str:
    objects = sum(source.objects for source in report.sources)
    read = sum(source.read for source in report.sources)
    where = f" in {read} of {counted(len(report.sources), 'source')}" if len(report.sources) > 1 else ""
    sentences = [
        " ".join([_totals(report, style), *_repairs([f for f in report.findings if f.open])]),
        f"Checked {counted(objects, 'object')}{where} against {counted(len(report.rules), 'rule')}."
        + ("" if report.errors or report.unverified else " Nothing was left unread."),
        *(
            f"The upgrade of {source.name} is blocked, by findings that are filtered out or waived."
            for source in report.sources
            if is_blocked_unseen(report, source)
        ),
        *_notes(report),
    ]
    return "".join(line + "\n" for line in [*map(style.paragraph, sentences), *unread_lines(report, style)])


def unread_lines(report: Report, style: Style) -> Iterator[str]:
    fleet = len(report.sources) > 1
    if report.unverified:
        yield "Not verified:"
        yield from _shortened(list(_unverified(report.unverified, style, fleet)), style)
    if report.errors:
        yield f"{style.state('error')}: the check is incomplete. Could not be read:"
        yield from _shortened(
            [style.paragraph(line, "  ") for line in _errors(report.errors, style, fleet)], style
        )


def _totals(report: Report, style: Style) -> str:
    counts = [
        counted(report.count(severity), severity)
        for severity in ("error", "warning")
        if report.count(severity)
    ]
    others = {
        "repaired": sum(finding.repaired for finding in report.findings),
        "waived": sum(finding.waived for finding in report.findings),
        "info" if style.verbose else "info (shown with -v)": report.count("info"),
    }
    nothing = "No errors or warnings" + (" in what could be read" if report.incomplete else "")
    return (
        ", ".join([*(counts or [nothing]), *(f"{count:,} {word}" for word, count in others.items() if count)])
        + "."
    )


def _repairs(findings: list[Finding]) -> Iterator[str]:
    proposed = [(f, f.repair) for f in findings if f.repair and f.repair.status == "proposed"]
    origins = [finding.resource.origin for finding, _ in proposed]
    evidence = all(origin and not origin.editable for origin in origins)
    how = "print the commands with -o script" if evidence else "apply with --fix"
    risks = Counter(repair.risk for _, repair in proposed if repair.risk)
    if safe := len(proposed) - risks.total():
        yield f"{safe:,} can be repaired: preview with --diff, {how}."
    if risks:
        which = "; ".join(f"{risk}: {count:,}" for risk, count in sorted(risks.items()))
        yield f"{counted(risks.total(), 'unsafe repair')} ({which}): these need --unsafe-fixes."


def _notes(report: Report) -> Iterator[str]:
    notes = Counter(note for source in report.sources for note in source.notes)
    for note, count in notes.items():
        names = (source.name for source in report.sources if note in source.notes)
        yield note if count == sum(source.read for source in report.sources) else f"{listed(names)}: {note}"


def _unverified(cases: tuple[Unverified, ...], style: Style, fleet: bool) -> Iterator[str]:
    groups: dict[str, list[Unverified]] = {}
    for case in cases:
        groups.setdefault(case.message, []).append(case)
    for message, group in groups.items():
        count = sum(case.count for case in group)
        sources = f"{listed(dict.fromkeys(case.source for case in group))}: " if fleet else ""
        lines = [style.paragraph(f"{sources}{message}" + (f" ({count:,} cases)" if count > 1 else ""), "  ")]
        commands = list(dict.fromkeys(case.command for case in group if case.command))
        shown = commands if style.verbose else commands[:_MOST_COMMANDS]
        lines += [f"    {printable(command)}" for command in shown]
        if len(shown) < len(commands):
            lines.append(f"    and {len(commands) - len(shown):,} more such commands (shown with -v)")
        yield "\n".join(lines)


def _errors(problems: tuple[Problem, ...], style: Style, fleet: bool) -> Iterator[str]:
    """Many types that fail for one cause make one line."""
    groups: dict[tuple[str, str], list[str]] = {}
    for problem in problems:
        cause, _, subject = problem.message.partition(": ")
        if problem.code != "forbidden" or not subject:
            cause, subject = problem.message, ""
        groups.setdefault((problem.source, cause), []).append(subject)
    for (source, cause), subjects in groups.items():
        names = listed(filter(None, subjects), len(subjects) if style.verbose else 8)
        yield f"{source + ': ' if fleet else ''}{cause}{': ' if names else ''}{names}"


def _shortened(lines: list[str], style: Style) -> list[str]:
    if style.verbose or len(lines) <= _MOST_LINES + 1:
        return lines
    return [*lines[:_MOST_LINES], f"  and {len(lines) - _MOST_LINES:,} more (shown with -v)"]
