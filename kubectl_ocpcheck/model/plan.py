"""Repairs in the order in which they are made on one cluster."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from kubectl_ocpcheck.model.kinds import NAMESPACE
from kubectl_ocpcheck.model.repair import Repair, Status
from kubectl_ocpcheck.model.resource import ObjectId


class Step(NamedTuple):
    rule: str
    target: ObjectId
    repair: Repair

    def ended(self, status: Status, reason: str | None = None) -> "Step":
        return self._replace(repair=replace(self.repair, status=status, reason=reason))


class ClusterId(NamedTuple):
    name: str
    id: str | None  # ClusterVersion's clusterID, or else the uid of kube-system
    server: str | None


@dataclass(frozen=True, slots=True)
class Plan:
    cluster: ClusterId
    steps: tuple[Step, ...]
    is_undo: bool = False

    @classmethod
    def of(cls, cluster: ClusterId, steps: list[Step]) -> "Plan":
        # Admission can refuse the pods of an annotated template until their Namespace allows them.
        # The end of a stall sets the collector to work, so a child's other references are mended before it.
        ordered = sorted(steps, key=lambda step: (step.target.key.kind != NAMESPACE, step.repair.ends_stall))
        return cls(cluster, tuple(ordered))

    def reversed(self) -> "Plan":
        """The plan that restores the earlier values."""
        steps = (
            step._replace(repair=Repair(tuple(c.reversed() for c in step.repair.changes), step.repair.risk))
            for step in reversed(self.steps)
        )
        return Plan(self.cluster, tuple(steps), is_undo=True)
