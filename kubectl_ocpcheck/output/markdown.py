"""Markdown to paste into a support case. It also reads well where it is not rendered."""

import re
from collections.abc import Iterator

from kubectl_ocpcheck import __version__
from kubectl_ocpcheck.model.finding import Finding, Rule
from kubectl_ocpcheck.model.report import Report, Source, Upgrade
from kubectl_ocpcheck.model.text import counted, printable
from kubectl_ocpcheck.output.phrases import (
    by_rule,
    describe,
    details,
    repair_state,
    standing,
    totals,
    upgrade_step,
    verdict,
    worst_first,
)

# No escape stops every site from linking an address, a mention or an issue number, but a code span does.
_LINKED = re.compile(r"(?<![^\s`|\\])([^\s`|\\]*(?:://|www\.|@|#\d)[^\s`|\\]*)", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])")


def render(report: Report) -> str:
    blocks = ["# ocpcheck report", _text(totals(report)), "## Sources"]
    blocks.append("\n".join(line for source in report.sources for line in _source(source)))
    for source in report.sources:
        if source.upgrade:
            blocks += _upgrade(source, source.upgrade)
    if report.findings:
        blocks.append("## Findings")
    for rule, findings in by_rule(report).items():
        blocks += _rule(rule, findings, len(report.sources) > 1)
    if report.errors or report.unverified:
        blocks += ["## Not checked", "\n".join(_not_checked(report))]
    return "\n\n".join(filter(None, [*blocks, f"Made by ocpcheck {__version__}."])) + "\n"


def _source(source: Source) -> Iterator[str]:
    yield f"- {_code(source.name)} ({source.type}): {_text(describe(source))}"
    if source.id:
        yield f"  - Cluster ID: {_code(source.id)}"
    yield from (f"  - Note: {_text(note)}" for note in source.notes)


def _upgrade(source: Source, upgrade: Upgrade) -> Iterator[str]:
    yield f"## {_text(upgrade_step(upgrade))}: {_code(source.name)}"
    yield f"**Verdict:** {_text(verdict(upgrade))}"
    if upgrade.reported:
        yield f"The cluster reports {_code('Upgradeable=' + upgrade.reported)}."
    if upgrade.gates:
        rows = [("Gate", "State", "Reported", "Detail"), ("---",) * 4]
        rows += [(gate.name, gate.state, gate.reported or "", gate.message) for gate in worst_first(upgrade)]
        yield "\n".join(f"| {' | '.join(map(_text, row))} |" for row in rows)


def _rule(rule: Rule, findings: list[Finding], with_source: bool) -> Iterator[str]:
    yield f"### {_code(rule.name)}: {_prose(rule.summary)}"
    yield _prose(rule.why)
    yield "\n".join(line for finding in findings for line in _finding(finding, with_source))
    yield f"Remedy: {_prose(rule.remedy)}"


def _finding(finding: Finding, with_source: bool) -> Iterator[str]:
    yield f"- **{standing(finding)}** {_code(str(finding.resource.id))}: {_text(finding.full_message)}"
    yield from (f"  - {term}: {_code(value)}" for term, value in details(finding, with_source))
    if repair := finding.repair:
        yield f"  - Repair: {_text(repair_state(repair))}"
        if repair.warning:
            yield f"  - Warning: {_text(repair.warning)}"
    if finding.next_step:
        yield f"  - Next step: {_text(finding.next_step)}"
    if bug := finding.bug:
        yield f"  - Matches [{bug.id}]({bug.url}), fixed in {bug.fixed_in}"


def _not_checked(report: Report) -> Iterator[str]:
    for problem in report.errors:
        yield f"- **error** {_code(problem.source)} ({problem.code}): {_text(problem.message)}"
    for case in report.unverified:
        count = counted(case.count, "case")
        yield f"- **unverified** {_code(case.source)} ({case.code}, {count}): {_text(case.message)}"
        if case.command:
            yield f"  - Collect it with: {_code(case.command)}"


def _prose(text: str) -> str:
    """A rule's own words, in which backticks mark code."""
    return "".join(_code(part) if index % 2 else _text(part) for index, part in enumerate(text.split("`")))


def _text(text: str) -> str:
    parts = _LINKED.split(printable(text))
    return "".join(
        _code(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts)
    )


def _code(text: str) -> str:
    text = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return fence + pad + text + pad + fence
