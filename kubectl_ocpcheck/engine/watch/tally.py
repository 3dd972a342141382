"""Count the repeats of one fault as one create-and-delete loop."""

import re
from dataclasses import replace

from kubectl_ocpcheck.model.finding import Finding
from kubectl_ocpcheck.model.snapshot import Snapshot

# The five characters that the API server appends to a generateName.
_GENERATED_SUFFIX = re.compile(r"[bcdfghjklmnpqrstvwxz2456789]{5}$")
# Past this many names with one fault, a new one is taken for a repeat of a child that is gone.
_MOST_NAMES = 50


class Tally:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # For each kind of fault, its latest occurrence under each name.
        self._faults: dict[tuple[object, ...], dict[str, Finding]] = {}

    def add(self, finding: Finding) -> bool:
        """Count the finding, and say whether its fault is new."""
        child = finding.resource
        owner_type = finding.lineage and finding.lineage.named[:2]
        named = self._faults.setdefault(
            (finding.rule.name, child.kind, child.namespace, finding.field, owner_type), {}
        )
        name = child.name if child.name in named else self._predecessor(child.name, named)
        if name is None:
            named[child.name] = finding
            return True
        if (earlier := named.pop(name)).resource.uid != child.uid:
            earlier = replace(
                finding, occurrences=earlier.occurrences + 1, writer=finding.writer or earlier.writer
            )
        named[child.name] = earlier
        return False

    def findings(self) -> list[Finding]:
        latest = (finding for named in self._faults.values() for finding in named.values())
        return [replace(finding, repair=None) if self._is_gone(finding) else finding for finding in latest]

    def _predecessor(self, name: str, named: dict[str, Finding]) -> str | None:
        recent = list(named)[-_MOST_NAMES:]
        gone = [other for other in reversed(recent) if self._is_gone(named[other])]
        stem = _GENERATED_SUFFIX.sub("", name)
        alike = (other for other in gone if _GENERATED_SUFFIX.sub("", other) == stem)
        return next(alike, gone[0] if gone and len(recent) == _MOST_NAMES else None)

    def _is_gone(self, finding: Finding) -> bool:
        return not self._snapshot.with_uid(finding.resource.uid)
