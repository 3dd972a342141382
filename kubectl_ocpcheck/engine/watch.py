"""Judge each object as it appears, to catch the faults that the garbage collector removes at once."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kubectl_ocpcheck.engine.reporting import completed
from kubectl_ocpcheck.engine.scan_cluster import ClusterScan
from kubectl_ocpcheck.engine.watch_mirror import Mirror, Sighting
from kubectl_ocpcheck.engine.watch_tally import Tally
from kubectl_ocpcheck.kube.client import reference_writers
from kubectl_ocpcheck.kube.errors import ApiError
from kubectl_ocpcheck.model.finding import Finding, Unverified
from kubectl_ocpcheck.model.kinds import Key
from kubectl_ocpcheck.model.needs import EVERY_KIND, Need
from kubectl_ocpcheck.model.report import Report, in_order
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.model.text import counted
from kubectl_ocpcheck.rules.family import Statement

_TICK_SECONDS = 0.1
# Each type has its own stream, so a child can be heard of before its owner. A doubt is looked into
# after the first wait; one about a child that has gone by then gets the second too.
_WAITS = (1.0, 5.0)


class _Doubt(NamedTuple):
    sighting: Sighting
    seen_at: float
    wait: float


class Watch:
    def __init__(self, scan: ClusterScan, announce: Callable[[Finding], None]) -> None:
        self._scan, self._announce = scan, announce
        self._source, self._snapshot = scan.source, scan.source.snapshot
        self._tally = Tally(self._snapshot)
        self._doubts: dict[str, _Doubt] = {}
        self._unverified: Counter[Unverified] = Counter()
        self._first = scan.report()
        needs = [need for need in scan.request.first_needs(scan.selection) if not need.fields]
        self._required = [need for need in needs if not need.optional]
        self.mirror = Mirror(self._source, needs)

    def run(self, should_stop: Callable[[], bool]) -> None:
        for finding in self._first.findings:
            self._record(finding, Sighting(finding.resource, None))
        while not should_stop():
            for sighting in self.mirror.sightings(_TICK_SECONDS):
                self._consider(sighting)
            self._look_into([d for d in self._doubts.values() if time.monotonic() - d.seen_at > d.wait])
        self._look_into(list(self._doubts.values()))

    def finish(self) -> Report:
        self.mirror.close(self._required)
        name = self._snapshot.name
        cases = [replace(case, count=count) for case, count in self._unverified.items()]
        if self._doubts:
            cases.append(
                Unverified(
                    "changing", "the watch ended before an owner was heard of", count=len(self._doubts)
                )
            )
        if relists := self.mirror.relists:
            message = (
                "a watch had expired and was listed again; objects that came and went meanwhile were not seen"
            )
            cases.append(Unverified("watch-gap", message, count=relists))
        source = self._first.sources[0]
        notes = (*source.notes, f"Watched {counted(self.mirror.types, 'type')}.")
        return replace(
            self._first,
            sources=(source._replace(objects=len(self._snapshot), notes=notes),),
            findings=in_order(self._tally.findings()),
            unverified=(*self._first.unverified, *(replace(case, source=name) for case in cases)),
            errors=tuple(problem._replace(source=name) for problem in self._snapshot.problems),
        )

    def _statements(self, child: Resource) -> Iterator[Statement]:
        for family in self._scan.request.families:
            if family.judge_object:
                yield from family.judge_object(self._snapshot, child)

    def _consider(self, sighting: Sighting) -> None:
        child = sighting.resource
        self._doubts.pop(child.uid, None)
        if not self._scan.selection.has(child):
            return
        for statement in self._statements(child):
            if isinstance(statement, Finding) and _needs_no_second_look(statement):
                self._record(statement, sighting)
            elif isinstance(statement, Finding | Unverified):
                self._doubts[child.uid] = _Doubt(sighting, time.monotonic(), _WAITS[0])

    def _look_into(self, doubts: list[_Doubt]) -> None:
        if not doubts:
            return
        children = [doubt.sighting.resource for doubt in doubts]
        try:
            # Following an owner's type spares a request for each of its later children.
            self.mirror.extend(
                Need(key.kind, namespace=self._scope(key), optional=True) for key in self._keys(children)
            )
            self._source.read_objects(self._keys(children))
            if any(isinstance(each, Finding) for child in children for each in self._statements(child)):
                self.mirror.extend([Need(EVERY_KIND, optional=True)])  # the true owner could be of any type
                self._read_what_rules_ask(children)
                self._source.read_objects(self._keys(children))
                self._source.read_objects(child.key for child in children)
        except ApiError:
            return  # the server is away, and the doubts stay until it is back
        for doubt in doubts:
            self._settle(doubt)
        self._snapshot.forget_answers()
        self.mirror.forget_unfollowed()

    def _read_what_rules_ask(self, children: list[Resource]) -> None:
        statements = [each for child in children for each in self._statements(child)]
        if any(not self._snapshot.catalog.serves(key.kind) for key in self._keys(children)):
            self.mirror.discover()
        needs = [each for each in statements if isinstance(each, Need)]
        for need in needs:
            self._source.forget(need.kind)
        self._source.fetch(needs)

    def _settle(self, doubt: _Doubt) -> None:
        child = doubt.sighting.resource
        del self._doubts[child.uid]
        alive = any(not each.terminating for each in self._snapshot.with_uid(child.uid))
        for statement in self._statements(child):
            if isinstance(statement, Unverified) and alive:
                self._unverified[Unverified(statement.code, statement.message, statement.kind)] += 1
            if not isinstance(statement, Finding):
                continue
            named = statement.lineage and statement.lineage.named
            if _needs_no_second_look(statement):
                self._record(statement, doubt.sighting)
            elif named and named.uid and self.mirror.was_just_deleted(named.uid):
                continue
            elif doubt.wait < _WAITS[1] and (not alive or statement.collector == "deletes"):
                self._doubts[child.uid] = doubt._replace(wait=_WAITS[1])
            elif alive or (named and named.uid and self._would_have_seen(statement, doubt.seen_at)):
                self._record(statement, doubt.sighting)

    def _would_have_seen(self, finding: Finding, since: float) -> bool:
        """Whether the owner of a child that is gone would have shown up, had it ever existed."""
        served = (key for key in finding.rests_on if self._snapshot.catalog.serves(key.kind))
        return all(self.mirror.has_followed(key.kind, key.namespace, since) for key in served)

    def _keys(self, children: list[Resource]) -> list[Key]:
        statements = [each for child in children for each in self._statements(child)]
        settling = (key for each in statements if isinstance(each, Unverified) for key in each.settled_by)
        return [
            *settling,
            *(key for each in statements if isinstance(each, Finding) for key in each.rests_on),
        ]

    def _scope(self, key: Key) -> str | None:
        return key.namespace if self._scan.request.filters.namespaces else None

    def _record(self, finding: Finding, sighting: Sighting) -> None:
        if finding.rule not in self._scan.request.rules:
            return
        uid = finding.lineage.named.uid if finding.lineage else None
        writers = self._writers(sighting) if uid else {}
        finding = replace(
            completed(self._snapshot, finding), writer=writers.get(uid or "") or writers.get("")
        )
        if self._tally.add(finding):
            self._announce(finding)

    def _writers(self, sighting: Sighting) -> dict[str, str]:
        child = sighting.resource
        api_type = self._snapshot.catalog.get(child.kind)
        if sighting.writers is None and api_type:
            with suppress(ApiError):
                return reference_writers(
                    self._source.client.get(api_type, child.namespace, child.name, whole=False) or {}
                )
        return sighting.writers or {}


def _needs_no_second_look(finding: Finding) -> bool:
    """It rests on an owner that was seen under the reference's uid, and on no absence."""
    lineage = finding.lineage
    owner_was_seen = (
        lineage is not None and lineage.real is not None and lineage.real.uid == lineage.named.uid
    )
    return owner_was_seen or not finding.rests_on
