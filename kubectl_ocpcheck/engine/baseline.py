"""Compare a run with an earlier report: which findings are new, and which are resolved.

A finding can also vanish because nothing looked for it. So each scan first works out which of the earlier
findings it would have seen, and only those can be resolved.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kubectl_ocpcheck.engine.request import Request
from kubectl_ocpcheck.engine.selection import Selection
from kubectl_ocpcheck.model.fields import from_pointer
from kubectl_ocpcheck.model.objects.kinds import GroupKind, Key
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import Snapshot
from kubectl_ocpcheck.model.results.baseline import Baseline, EarlierFinding, FindingKey
from kubectl_ocpcheck.model.results.finding import SEVERITIES, Finding, Rule, Severity, Unverified
from kubectl_ocpcheck.model.results.report import Report, Upgrade
from kubectl_ocpcheck.rules.rule_group import RuleGroup, Statement

# A rule group, and all that it said of one source.
GroupResult = tuple[RuleGroup, list[Statement]]
# By fault and then by source. Sources with no cluster id cannot be told apart, and count as one.
_Present = dict[FindingKey, dict[str, list[Finding]]]


class _Traits(NamedTuple):
    """What can tell two findings of one fault apart."""

    file: str | None
    severity: Severity
    message: str


# What the two findings of a pair must share. The surest sign comes first.
_Sign = Callable[[_Traits], object]
_IN_THE_SAME_FILE: tuple[_Sign, ...] = (
    lambda traits: traits,
    lambda traits: (traits.file, traits.severity),
    lambda traits: traits.file,
)
_AFTER_A_MOVE: tuple[_Sign, ...] = (
    lambda traits: tuple((traits.file or "").split("/")[-2:]),  # the file's name and its folder's
    lambda traits: (traits.severity, traits.message),
    lambda traits: traits.severity,
    lambda _traits: None,
)


def pair_findings(
    findings: list[Finding], earlier: list[EarlierFinding]
) -> Iterator[tuple[Finding, EarlierFinding]]:
    """Each finding with the earlier one that it continues, if any. No earlier one is used twice."""
    for sign in (*_IN_THE_SAME_FILE, *_AFTER_A_MOVE):
        if not findings or not earlier:
            return
        waiting: dict[object, deque[EarlierFinding]] = defaultdict(deque)
        for each in earlier:
            # An object that is still in its file has not moved to another.
            if sign in _IN_THE_SAME_FILE or not each.is_in_place:
                waiting[sign(_Traits(each.file, each.severity, each.message))].append(each)
        unpaired = []
        for finding in findings:
            origin = finding.resource.origin
            traits = _Traits(origin.file if origin else None, finding.severity, finding.full_message)
            if alike := waiting.get(sign(traits)):
                yield finding, alike.popleft()
            else:
                unpaired.append(finding)
        findings = unpaired
        earlier = [each for alike in waiting.values() for each in alike]


def with_rechecked(
    report: Report,
    snapshot: Snapshot,
    results: Sequence[GroupResult],
    request: Request,
    selection: Selection,
) -> Report:
    """The report of one source, with those findings of the baseline that its rules have looked for."""
    if request.baseline is None:
        return report
    (source,) = report.sources
    places = {(resource.key, resource.origin.file) for resource in snapshot if resource.origin}
    # The source may have had another name then.
    of_this_cluster = [
        each._replace(source=source.name, is_in_place=(each.target.key, each.file) in places)
        for each in request.baseline.findings
        if each.cluster_id == source.id
    ]
    rechecked = []
    for result in results:
        coverage = _Coverage(report, snapshot, result, request, selection)
        rechecked += [each for each in of_this_cluster if coverage.includes(each)]
    return replace(report, rechecked=tuple(rechecked))


def compare_with_baseline(report: Report, baseline: Baseline) -> Report:
    in_place = {(each.fault, each.file) for each in report.rechecked if each.is_in_place}
    earlier = _group_earlier_by_fault(baseline, in_place)
    present = _group_present_by_fault(report)
    known = set()
    for fault, by_source in present.items():
        for findings in by_source.values():
            for finding, before in pair_findings(findings, earlier.get(fault, [])):
                has_risen = SEVERITIES.index(finding.severity) < SEVERITIES.index(before.severity)
                if not has_risen:
                    known.add(id(finding))

    def mark(finding: Finding) -> Finding:
        return replace(finding, run=finding.run._replace(baseline="known" if id(finding) in known else "new"))

    return replace(
        report,
        findings=tuple(map(mark, report.findings)),
        unselected=tuple(map(mark, report.unselected)),
        baseline=baseline.file,
        resolved=tuple(_find_resolved(report, present)),
    )


def _group_earlier_by_fault(
    baseline: Baseline, in_place: set[tuple[FindingKey, str | None]]
) -> dict[FindingKey, list[EarlierFinding]]:
    """Two must-gathers of one cluster show each fault twice, so only one of them counts."""
    groups: dict[FindingKey, dict[str, list[EarlierFinding]]] = defaultdict(lambda: defaultdict(list))
    for each in baseline.findings:
        fault = each.fault
        source = each.source if each.cluster_id else ""
        groups[fault][source].append(each._replace(is_in_place=(fault, each.file) in in_place))
    return {fault: max(by_source.values(), key=len) for fault, by_source in groups.items()}


def _group_present_by_fault(report: Report) -> _Present:
    cluster_ids = {source.name: source.id for source in report.sources}
    groups: _Present = defaultdict(lambda: defaultdict(list))
    for finding in (*report.findings, *report.unselected):
        cluster_id = cluster_ids.get(finding.run.source)
        # The earlier report may have named the object as another overlay builds it.
        copies = (finding, *finding.run.rendering.copies) if finding.run.rendering else (finding,)
        faults = {
            FindingKey.of(each.rule.name, each.resource.id, each.pointer, cluster_id) for each in copies
        }
        for fault in faults:
            groups[fault][finding.run.source if cluster_id else ""].append(finding)
    return groups


def _find_resolved(report: Report, present: _Present) -> Iterator[EarlierFinding]:
    all_were_read = all(source.read for source in report.sources)
    for fault, earlier in {each.fault: each for each in report.rechecked}.items():
        # A finding with no cluster id cannot be tied to a source, so it may belong to one that was not read.
        if fault not in present and (earlier.cluster_id or all_were_read):
            yield earlier


class _Coverage:
    """What one rule group has really checked in one source. What is uncertain counts as unchecked."""

    def __init__(
        self, report: Report, snapshot: Snapshot, result: GroupResult, request: Request, selection: Selection
    ) -> None:
        rule_group, statements = result
        self._report = report
        self._snapshot = snapshot
        self._selection = selection
        self._rule_group = rule_group
        self._rules = {rule.name: rule for rule in rule_group.rules if rule in report.rules}
        self._kinds_read = {query.kind for query in rule_group.queries}
        self._is_left_out = rule_group.left_out(snapshot, request.options) if rule_group.left_out else None
        cases = [each for each in statements if isinstance(each, Unverified)]
        self._unverified_objects = {case.subject.key for case in cases if case.subject}
        self._unverified_namespaces = {case.namespace for case in cases if not case.subject}

    def includes(self, earlier: EarlierFinding) -> bool:
        """Whether this scan would have reported the finding, if its fault were still there."""
        rule = self._rules.get(earlier.rule)
        if rule is None or self._lacks_an_input(earlier):
            return False
        key = earlier.target.key
        if self._rule_group.gives_verdict:
            if not _was_gate_checked(self._report.sources[0].upgrade, rule, earlier):
                return False
        elif self._is_unverified(key):
            return False
        resource = self._snapshot.get(key)
        if self._is_left_out and self._is_left_out(rule, resource):
            return False
        if resource is None:
            return self._is_provably_gone(earlier)
        return self._selection.has(resource) and _shows_field(resource, earlier.field)

    def _is_unverified(self, key: Key) -> bool:
        return key in self._unverified_objects or bool(self._unverified_namespaces & {None, key.namespace})

    def _lacks_an_input(self, earlier: EarlierFinding) -> bool:
        """Whether its file, or a kind that the rules read, is among what could not be read."""
        kinds: set[GroupKind | None] = {None, earlier.target.key.kind, *self._kinds_read}
        if any(loss.kind in kinds for loss in self._snapshot.unverified_parts):
            return True
        kind_names = {kind.kind for kind in kinds if kind}
        for error in self._report.errors:
            if error.kind in kind_names:
                return True
            if earlier.file and error.message.startswith(f"{earlier.file}:"):
                return True
        return False

    def _is_provably_gone(self, earlier: EarlierFinding) -> bool:
        key = earlier.target.key
        if not self._selection.would_have(key):
            return False
        # An alert, for example, is no object of the source. Its gate was checked, which is enough.
        is_made_by_a_gate = self._rule_group.gives_verdict and key.kind not in self._kinds_read
        return is_made_by_a_gate or self._snapshot.lookup(key).absent


def _shows_field(resource: Resource, pointer: str | None) -> bool:
    return resource.metadata_known and not resource.may_hide(from_pointer(pointer or ""))


def _was_gate_checked(upgrade: Upgrade | None, rule: Rule, earlier: EarlierFinding) -> bool:
    if upgrade is None:
        return False
    before = earlier.update
    # From the same release, another --to or a shorter --route does not show that the finding is gone.
    if before and before.current == upgrade.current:
        asks_the_same = before.target == upgrade.target and before.steps <= len(upgrade.hops)
        if not asks_the_same:
            return False
    gates = [gate for gate in upgrade.gates if rule in gate.rules]
    return bool(gates) and all(gate.unchecked is None for gate in gates)
