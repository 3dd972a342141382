"""JUnit XML, which CI systems show as test results: a suite for each source."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kubectl_ocpcheck.model.finding import Finding
from kubectl_ocpcheck.model.report import Report, Source
from kubectl_ocpcheck.model.text import printable
from kubectl_ocpcheck.output.phrases import (
    details,
    is_blocked_unseen,
    repair_state,
    standing,
    unverified,
    upgrade_outcome,
)

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="ocpcheck")
    sources = {source.name: source for source in report.sources}
    # A cluster that never answered may have an error and nothing else.
    names = [*sources, *(f.source for f in report.findings), *(p.source for p in report.errors)]
    for name in dict.fromkeys([*names, *(case.source for case in report.unverified)]):
        suite = SubElement(root, "testsuite", name=printable(name))
        suite.extend(_cases(report, name, sources.get(name)))
        _make_names_unique(suite)
        _count(suite)
    _count(root)
    indent(root)
    # With character references the file is right whatever the encoding of stdout.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _cases(report: Report, name: str, source: Source | None) -> Iterator[Element]:
    findings = [finding for finding in report.findings if finding.source == name]
    yield from map(_finding_case, findings)
    # No rule passes on a source from which nothing was read.
    if source and source.read:
        broken = {finding.rule.name for finding in findings}
        yield from (_case(rule.name, "no findings") for rule in report.rules if rule.name not in broken)
    if source and source.upgrade and source.upgrade.verdict == "unknown":
        yield _case("upgrade", "verdict", "error", upgrade_outcome(source.upgrade))
    elif source and source.upgrade and is_blocked_unseen(report, source):
        yield _case("upgrade", "verdict", "skipped", upgrade_outcome(source.upgrade))
    for problem in report.errors:
        if problem.source == name:
            subject = " ".join(filter(None, (problem.code, problem.kind, problem.namespace)))
            yield _case("errors", subject, "error", problem.message)
    for case in report.unverified:
        if case.source == name:
            subject = " ".join(str(part) for part in (case.code, case.kind, case.namespace) if part)
            yield _case("unverified", subject, "skipped", unverified(case))


def _finding_case(finding: Finding) -> Element:
    rule, target, state = finding.rule, str(finding.resource.id), standing(finding)
    if state == "repaired":
        case = _case(rule.name, target)
        SubElement(case, "system-out").text = printable(f"repaired: {finding.message}")
    elif state in ("waived", "info"):
        case = _case(rule.name, target, "skipped", f"{state}: {finding.message}")
    else:
        case = _case(rule.name, target, "failure", finding.message)
        lines = [finding.full_message, *(f"{term}: {value}" for term, value in details(finding, False))]
        if finding.repair:
            lines.append(f"Repair: {repair_state(finding.repair)}")
        case[0].set("type", finding.severity)
        case[0].text = "\n".join(map(printable, [*lines, finding.next_step or rule.remedy]))
    if finding.resource.origin:
        case.set("file", printable(finding.resource.origin.file))
    if finding.line:
        case.set("line", str(finding.line))
    return case


def _case(group: str, name: str, outcome: str | None = None, message: str = "") -> Element:
    case = Element("testcase", classname=group, name=printable(name))
    if outcome:
        SubElement(case, outcome, message=printable(message))
    return case


def _make_names_unique(suite: Element) -> None:
    """GitLab shows only one of the cases that share a name."""
    seen: dict[tuple[str, str], int] = {}
    for case in suite:
        key = case.attrib["classname"], case.attrib["name"]
        seen[key] = seen.get(key, 0) + 1
        if seen[key] > 1:
            case.set("name", f"{key[1]} ({seen[key]})")


def _count(element: Element) -> None:
    for attribute, name in _COUNTED.items():
        element.set(attribute, str(sum(1 for _ in element.iter(name))))
