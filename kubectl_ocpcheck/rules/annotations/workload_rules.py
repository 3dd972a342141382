"""The workload partitioning rules, as `explain` and the reference describe them."""

from kubectl_ocpcheck.model.finding import Bug, Rule
from kubectl_ocpcheck.rules.annotations.partitioning import ALLOWED, TARGET, TARGET_VALUE

UNPINNED_BUG = Bug("OCPBUGS-10333", "4.14")
_SEVERITY = "in manifests and on partitioned clusters; otherwise a warning"
_REPAIR = "safe in a manifest; otherwise unsafe (restarts pods)"

NAMESPACE_MISSING = Rule(
    "workload-namespace-missing",
    "error",
    "A Namespace does not allow management workloads",
    "On a partitioned cluster, pods are pinned to the reserved CPUs only if their Namespace allows it. "
    "Otherwise they run on the application CPUs, and older releases refuse them outright.",
    f"Add `management` to the Namespace annotation `{ALLOWED}`, a list with commas and no spaces.",
    "in manifests and on partitioned clusters; otherwise a warning, or info outside the payload",
    "safe in a manifest, and in scope on an unpartitioned cluster; otherwise unsafe (pods move at their next "
    "restart); none while a template there is invalid",
    UNPINNED_BUG,
)
TARGET_MISSING = Rule(
    "workload-target-missing",
    "error",
    "A platform pod template lacks the management target annotation",
    "On a partitioned cluster its pods are not pinned to the reserved CPUs, and take time from the "
    "applications that the other CPUs were set aside for.",
    f"Add `{TARGET}: '{TARGET_VALUE}'` to the pod template's annotations.",
    _SEVERITY,
    _REPAIR,
    UNPINNED_BUG,
)
TARGET_MISPLACED = Rule(
    "workload-target-misplaced",
    "error",
    "The target annotation is where it has no effect",
    "Admission reads only the pod's own annotations. On the workload itself, as a label, under a misspelt "
    "parent or with the old key, it is ignored in silence and the pods are not pinned.",
    f"Move it to `{TARGET}` in the pod template's annotations. On a CatalogSource it belongs on the object.",
    _SEVERITY,
    _REPAIR,
)
TARGET_INVALID = Rule(
    "workload-target-invalid",
    "error",
    "Admission refuses this target annotation",
    "A pod with two targets is refused on every cluster, and one with a bad value on every partitioned "
    "cluster. The workload then gets no new pods.",
    f"Keep one target annotation, with the value `{TARGET_VALUE}`.",
    repair=_REPAIR + "; none unless `management` is the only target",
)
