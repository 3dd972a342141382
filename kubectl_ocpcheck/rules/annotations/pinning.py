"""What a missing annotation means on the cluster at hand, and when one can be added without harm."""

from kubectl_ocpcheck.model.fields import Path
from kubectl_ocpcheck.model.finding import Bug, Severity
from kubectl_ocpcheck.model.kinds import NAMESPACE, Key
from kubectl_ocpcheck.model.repair import Precondition
from kubectl_ocpcheck.model.resource import ObjectId, Resource
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.rules.annotations.partitioning import (
    ALLOWED_PATH,
    MANAGEMENT,
    TARGET,
    allows_management,
    is_known_unpartitioned,
    is_partitioned,
)
from kubectl_ocpcheck.rules.annotations.scope import Scope
from kubectl_ocpcheck.rules.annotations.templates import templates_in
from kubectl_ocpcheck.rules.annotations.workload_rules import UNPINNED_BUG


class Pinning:
    def __init__(self, snapshot: Snapshot, all_workloads: bool) -> None:
        self.snapshot = snapshot
        self._all_workloads = all_workloads
        self._scope = Scope(snapshot)
        # Both are false when the source cannot tell.
        self.partitioned = is_partitioned(snapshot)
        self.unpartitioned = is_known_unpartitioned(snapshot)

    def in_scope(self, resource: Resource) -> bool:
        return self._all_workloads or self._scope.has(resource)

    def bug(self, resource: Resource) -> Bug | None:
        """The upstream bug is about the platform's own objects, not those that opt in."""
        return UNPINNED_BUG if self._scope.has(resource) else None

    def severity(self, resource: Resource) -> Severity:
        return "error" if self.partitioned or not resource.stored else "warning"

    def consequence(self, resource: Resource) -> str:
        if resource.stored and self.partitioned:
            return "This cluster is partitioned, so the pods are not pinned to the reserved CPUs."
        if resource.stored and self.unpartitioned:
            return (
                "This cluster is not partitioned, so nothing is lost today, and a restart would gain nothing."
            )
        return "On a partitioned cluster the pods are not pinned to the reserved CPUs."

    def admission_preconditions(self, workload: Resource, target: Path) -> tuple[Precondition, ...] | None:
        """What keeps admission from refusing the pods once they are annotated. None if nothing will."""
        if not workload.stored or not workload.namespace:
            return ()
        only_target = Precondition("alone", workload.id, target)
        if self.unpartitioned:
            return (only_target,)
        if self._stays_closed(workload.namespace):
            return None
        namespace = ObjectId("v1", "Namespace", None, workload.namespace)
        return only_target, Precondition("lists", namespace, ALLOWED_PATH, MANAGEMENT)

    def _stays_closed(self, name: str) -> bool:
        """Whether the Namespace does not allow management, and no finding will lead to its repair."""
        namespace = self.snapshot.get(Key(NAMESPACE, None, name))
        if namespace is None or allows_management(namespace) or self.in_scope(namespace):
            return False
        return not any(TARGET in template.pod_annotations for template in templates_in(self.snapshot, name))
