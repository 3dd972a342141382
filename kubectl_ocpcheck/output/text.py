"""The report for a terminal: sources and verdicts, findings by rule, and a summary."""

from collections.abc import Iterator

from kubectl_ocpcheck.model.finding import SEVERITIES, Finding, Rule
from kubectl_ocpcheck.model.report import Report, Source, Upgrade
from kubectl_ocpcheck.model.text import printable
from kubectl_ocpcheck.output.phrases import by_rule, describe, place, upgrade_step
from kubectl_ocpcheck.output.style import Style
from kubectl_ocpcheck.output.summary import summary

_WIDEST_CELL = 64


def render(report: Report, style: Style) -> str:
    fleet = len(report.sources) > 1
    blocks = [_fleet(report, style)] if fleet else []
    for source in report.sources:
        if not fleet or (style.verbose and source.read):
            blocks.append("\n".join(_source(source, style)))
    for rule, findings in by_rule(report).items():
        if shown := [finding for finding in findings if is_shown(finding, style)]:
            blocks.append("\n".join(_rule(rule, shown, style, fleet)))
    return "\n\n".join([*blocks, summary(report, style)])


def is_shown(finding: Finding, style: Style) -> bool:
    return style.verbose or not (finding.waived or (finding.severity == "info" and not finding.repaired))


def finding_line(finding: Finding, clock: str, style: Style) -> str:
    """A finding on its own, as a watch prints it."""
    head = f"{clock} {style.state(finding.severity)}  {style.bold(finding.rule.name)}"
    return f"{head}  {printable(str(finding.resource.id))}\n{style.paragraph(finding.full_message, '  ')}\n"


def _fleet(report: Report, style: Style) -> str:
    rows = []
    for source in report.sources:
        upgrade = source.upgrade
        failure = next((problem.message for problem in report.errors if problem.source == source.name), None)
        findings = sum(f.source == source.name and f.open and f.severity != "info" for f in report.findings)
        rows.append(
            {
                "CLUSTER": source.name,
                "VERSION": source.version,
                "PLATFORM": source.platform,
                "REPORTED": _reported(upgrade) if upgrade and upgrade.current else None,
                "VERDICT": upgrade.verdict if upgrade else None,
                "FINDINGS": str(findings) if source.read else None,
                "CAUSE": (upgrade.cause if upgrade else None) or failure,
            }
        )
    return style.table(rows, states=["VERDICT"], indent="")


def _source(source: Source, style: Style) -> Iterator[str]:
    yield f"{style.bold(source.name)}: {printable(describe(source))}"
    if not (upgrade := source.upgrade):
        return
    reported = f" (the cluster reports {printable(_reported(upgrade))})" if upgrade.current else ""
    yield f"{printable(upgrade_step(upgrade))}: {style.state(upgrade.verdict)}{reported}"
    if upgrade.verdict == "unknown" and upgrade.cause:
        yield style.paragraph(f"No verdict: {upgrade.cause}.", "  ")
    if upgrade.gates:
        rows: list[dict[str, str | None]] = [
            {
                "GATE": gate.name,
                "STATE": gate.state.replace("-", " "),
                "REPORTED": gate.reported or "-",
                "DETAIL": gate.message,
            }
            for gate in upgrade.gates
        ]
        yield style.table(rows, states=["STATE"])


def _reported(upgrade: Upgrade) -> str:
    return f"Upgradeable={upgrade.reported}" if upgrade.reported else "no blocker"


def _rule(rule: Rule, findings: list[Finding], style: Style, fleet: bool) -> Iterator[str]:
    worst = min((finding.severity for finding in findings), key=SEVERITIES.index)
    label = "repaired" if all(finding.repaired for finding in findings) else worst
    yield f"{style.state(label)}  {style.bold(rule.name)}  {rule.summary}"
    mixed = any(finding.severity != worst for finding in findings)
    outcomes = len({finding.collector for finding in findings}) > 1
    yield style.table([_row(finding, fleet, mixed, outcomes) for finding in findings], states=["SEVERITY"])
    for finding in findings:
        name = f"{finding.source + ' ' if fleet else ''}{finding.resource.id}: " if len(findings) > 1 else ""
        if not rule.tabular or style.verbose:
            yield style.paragraph(name + finding.message, "  ")
            name = "  " if name else ""
        if finding.next_step:
            yield f"  {printable(name)}Next: {printable(finding.next_step)}"
    yield from (style.paragraph(text, "  ") for text in _explanations(findings))


def _row(finding: Finding, fleet: bool, with_severity: bool, with_collector: bool) -> dict[str, str | None]:
    return {
        "SOURCE": finding.source if fleet else None,
        "OBJECT": str(finding.resource.id) + (" (waived)" if finding.waived else ""),
        "SEVERITY": finding.severity if with_severity else None,
        "FOUND": _cell(finding.found),
        "EXPECTED": _cell(finding.expected),
        "COLLECTOR": finding.collector if with_collector else None,
        "FIX": _fix(finding),
        "MANAGER": finding.manager,
        "WRITER": finding.writer,
        "CREATED": f"{finding.occurrences:,} times" if finding.occurrences > 1 else None,
        "FILE": place(finding),
    }


def _cell(value: str | None) -> str | None:
    """Cut in the middle, since images and uids differ at their ends."""
    if value is None or len(value) <= _WIDEST_CELL:
        return value
    return f"{value[: _WIDEST_CELL // 2]}...{value[3 - _WIDEST_CELL // 2 :]}"


def _fix(finding: Finding) -> str | None:
    repair = finding.repair
    if repair is None or finding.waived:
        return None
    return repair.safety if repair.status == "proposed" else "repaired" if finding.repaired else repair.status


def _explanations(findings: list[Finding]) -> list[str]:
    """What the findings of one rule have in common, each said once."""
    standing = [finding for finding in findings if not finding.repaired]
    texts = [finding.consequence for finding in standing if finding.consequence]
    texts += [f"Matches {f.bug.id}, fixed in {f.bug.fixed_in}." for f in findings if f.bug]
    texts += [
        "An object that is created many times is in a create-and-delete loop."
        for f in standing
        if f.occurrences > 1
    ]
    texts += [f"Warning: {f.repair.warning}." for f in findings if f.repair and f.repair.warning]
    return list(dict.fromkeys(texts))
