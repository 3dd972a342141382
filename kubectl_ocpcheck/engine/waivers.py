"""Apply waivers to a Report, and report those that have expired or match nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase
from typing import NamedTuple

from kubectl_ocpcheck.engine.ui import UI
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.objects.resource import Origin, Resource
from kubectl_ocpcheck.model.results.finding import Finding, RunDetails, Unverified
from kubectl_ocpcheck.model.results.report import API_VERSION, Gate, Report, sort_findings
from kubectl_ocpcheck.model.results.waiver import Waiver
from kubectl_ocpcheck.model.text import format_count, suggest
from kubectl_ocpcheck.rules.registry import WAIVER_EXPIRED, Registry

# Everything from the first bracket to the last counts as one wildcard. At worst a waiver is tried in vain.
_WILDCARD = re.compile(r"[*?]|\[.*\]", re.DOTALL)
_WHERE_RULES_ARE = " `ocpcheck explain` lists them. If it is a contract, add --contracts."


class WaiverIndex:
    """Waivers, each filed under a piece of text that every name which it matches must hold.

    A glob such as `*/shop/web-*` is filed under `/shop/web-`, and is tried only on names that have it.
    """

    def __init__(self, waivers: Iterable[Waiver] = ()) -> None:
        self._by_name: dict[str, list[Waiver]] = defaultdict(list)
        self._by_piece: dict[str, list[Waiver]] = defaultdict(list)
        globs = []
        for waiver in waivers:
            pieces = _WILDCARD.split(waiver.object_pattern)
            if len(pieces) == 1:
                self._by_name[waiver.object_pattern].append(waiver)
            else:
                globs.append((waiver, pieces))
        uses = Counter(piece for _, pieces in globs for piece in pieces)
        for waiver, pieces in globs:
            # The empty piece is in every name, so it serves only a glob that has no other.
            rarest = min(filter(None, pieces), key=lambda piece: (uses[piece], -len(piece)), default="")
            self._by_piece[rarest].append(waiver)
        self._piece_lengths = {len(piece) for piece in self._by_piece}

    def find_matching(self, finding: Finding) -> Iterator[Waiver]:
        """Each waiver that matches, whether or not it has expired."""
        origin = finding.resource.origin
        file = origin.file if origin else None
        for resource in {finding.resource, finding.manifest}:  # they are one, unless it was rendered
            name = str(resource.id)
            for waiver in self._find_candidates(name):
                if waiver.matches(finding.rule.name, name, finding.found) and waiver.covers_file(file):
                    yield waiver

    def _find_candidates(self, name: str) -> Iterator[Waiver]:
        yield from self._by_name.get(name, ())
        for length in self._piece_lengths:
            pieces = {name[start : start + length] for start in range(len(name) - length + 1)}
            for piece in pieces & self._by_piece.keys():
                yield from self._by_piece[piece]


class Waivers(NamedTuple):
    """The waivers of one file."""

    file: str = ""
    entries: tuple[Waiver, ...] = ()
    lookup: WaiverIndex = WaiverIndex()

    @classmethod
    def load(cls, path: str, registry: Registry) -> "Waivers":
        from kubectl_ocpcheck.stored.waivers import load_waivers  # slow to import, and seldom needed

        entries = tuple(load_waivers(path))
        known = _find_matching_patterns(entries, registry.rules)
        for waiver in entries:
            if waiver.rule not in known:
                hint = suggest(waiver.rule, registry.rules) or _WHERE_RULES_ARE
                raise OcpcheckError(f"{path}:{waiver.line}: there is no rule {waiver.rule!r}.{hint}")
        return cls(path, entries, WaiverIndex(entries))

    def mark(self, finding: Finding) -> Finding:
        today = date.today()
        in_force = [waiver for waiver in self.lookup.find_matching(finding) if not waiver.has_expired(today)]
        if not in_force:
            return finding
        first_in_file = min(in_force, key=lambda waiver: (waiver.line or 0, waiver.reason))
        return replace(finding, run=finding.run._replace(waived=True, waiver=first_in_file))

    def mark_report(self, report: Report) -> Report:
        """Mark the findings of the gates too, so that a waiver also accepts a risk that a filter hides."""
        sources = []
        for source in report.sources:
            upgrade = source.upgrade.with_each_gate(self._mark_gate) if source.upgrade else None
            sources.append(source._replace(upgrade=upgrade))
        return replace(
            report,
            sources=tuple(sources),
            findings=tuple(map(self.mark, report.findings)),
            unselected=tuple(map(self.mark, report.unselected)),
        )

    def applied_to(self, report: Report, filtered: bool) -> Report:
        """With objects `filtered` out, a waiver that matches nothing here may still be in use."""
        if not self.entries:
            return report
        report = self.mark_report(report)
        findings = [*report.findings, *self._find_expired(report)]
        unused = () if filtered else tuple(self._find_unused(report))
        return replace(report, findings=sort_findings(findings), unverified=(*report.unverified, *unused))

    def _mark_gate(self, gate: Gate) -> Gate:
        return gate._replace(findings=tuple(map(self.mark, gate.findings)))

    def _find_expired(self, report: Report) -> Iterator[Finding]:
        if WAIVER_EXPIRED not in report.rules:
            return
        for waiver in self.entries:
            if not waiver.has_expired(date.today()):
                continue
            document = {"apiVersion": API_VERSION, "kind": "Waiver", "metadata": {"name": waiver.object}}
            yield Finding(
                rule=WAIVER_EXPIRED,
                resource=Resource.from_document(document, origin=Origin(self.file, 0)),
                message=f"The waiver of {waiver.rule} expired after {waiver.expires}. Its reason: "
                f"{waiver.reason}",
                found=str(waiver.expires),
                run=RunDetails(source=report.sources[0].name),
                line=waiver.line,
            )

    def _find_unused(self, report: Report) -> Iterator[Unverified]:
        have_run = _find_matching_patterns(self.entries, [rule.name for rule in report.rules])
        used = {waiver for finding in report.findings for waiver in self.lookup.find_matching(finding)}
        for waiver in self.entries:
            if waiver.rule not in have_run or waiver.has_expired(date.today()) or waiver in used:
                continue
            message = f"{self.file}:{waiver.line}: the waiver of {waiver.rule} for {waiver.object} is unused"
            yield Unverified(code="unused-waiver", message=message, source=report.sources[0].name)


def _find_matching_patterns(waivers: Iterable[Waiver], rules: Collection[str]) -> set[str]:
    """Those of the waivers' `rule` patterns that match any of these names."""
    patterns = {waiver.rule for waiver in waivers}
    return {pattern for pattern in patterns if any(fnmatchcase(name, pattern) for name in rules)}


def with_recorded_waivers(report: Report, path: str, registry: Registry, ui: UI) -> Report:
    """Add the report's errors and warnings to a file of waivers, and mark them as waived."""
    from kubectl_ocpcheck.stored.files import has_content
    from kubectl_ocpcheck.stored.waivers import record_waivers

    earlier = Waivers.load(path, registry) if has_content(path) else Waivers()
    unwaived = []
    for finding in report.findings:
        can_fail = finding.severity != "info" and finding.rule is not WAIVER_EXPIRED
        # A waiver that has expired stays as it is: renewing it is a decision, not a record.
        if can_fail and not any(earlier.lookup.find_matching(finding)):
            unwaived.append(finding)
    added = record_waivers(path, unwaived)
    ui.say(f"Added {format_count(added, 'waiver')} to {path}; use it with --waivers.")
    expired = sum(waiver.has_expired(date.today()) for waiver in earlier.entries)
    if expired:
        ui.say(
            f"It has {format_count(expired, 'expired waiver')}, "
            "whose findings count until you renew the date."
        )
    return Waivers.load(path, registry).mark_report(report)
