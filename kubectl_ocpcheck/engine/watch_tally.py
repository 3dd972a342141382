"""Count the repeats of one fault as one create-and-delete loop."""

import re
from dataclasses import replace

from kubectl_ocpcheck.model.finding import Finding
from kubectl_ocpcheck.model.snapshot import Snapshot

# The five characters that the API server appends to a generateName.
_GENERATED_SUFFIX = re.compile(r"[bcdfghjklmnpqrstvwxz2456789]{5}$")


class Tally:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # The latest object with each fault, under all that its repeats have in common.
        self._faults: dict[tuple[object, ...], list[Finding]] = {}

    def add(self, finding: Finding) -> bool:
        """Count the finding, and say whether its fault is new."""
        child = finding.resource
        owner = finding.lineage and finding.lineage.named[:3]
        stem = _GENERATED_SUFFIX.sub("", child.name)
        similar = self._faults.setdefault(
            (finding.rule.name, child.kind, child.namespace, stem, finding.field, owner), []
        )
        if any(earlier.resource.uid == child.uid for earlier in similar):
            return False
        for position, earlier in enumerate(similar):
            if earlier.resource.name == child.name or not self._snapshot.with_uid(earlier.resource.uid):
                writer = finding.writer or earlier.writer
                similar[position] = replace(finding, occurrences=earlier.occurrences + 1, writer=writer)
                return False
        similar.append(finding)
        return True

    def findings(self) -> list[Finding]:
        return [finding for similar in self._faults.values() for finding in similar]
