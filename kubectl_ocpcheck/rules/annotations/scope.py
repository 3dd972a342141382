"""Which namespaces and workloads must be pinned: those of the release payload."""

from fnmatch import fnmatchcase

from kubectl_ocpcheck.model.facts import Facts
from kubectl_ocpcheck.model.fields import list_at, text_at
from kubectl_ocpcheck.model.kinds import (
    CLUSTER_OPERATOR,
    CSV,
    DAEMON_SET,
    DEPLOYMENT,
    NAMESPACE,
    GroupKind,
    Key,
)
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.rules.annotations.templates import WORKLOAD_KINDS
from kubectl_ocpcheck.rules.managers import PROFILE_PREFIX, is_payload
from kubectl_ocpcheck.rules.olm import is_copied_csv, is_installed_by_olm

SUBSCRIPTION = GroupKind("operators.coreos.com", "Subscription")
SCOPE_NEEDS = (
    Need(NAMESPACE, ("metadata",)),
    Need(CLUSTER_OPERATOR, ("status.relatedObjects",)),
    Need(SUBSCRIPTION),
)

# The names below follow the prefix, and come from the exemptions in openshift/origin's partitioning tests.
_PREFIX = "openshift-"
_EXEMPT_NAMESPACES = ("config", "config-managed", "node", "e2e-*", "must-gather-*", "debug-*")
_MANAGED_SERVICES = frozenset(
    [
        "addon-operator",
        "aqua",
        "aws-vpce-operator",
        "backplane",
        "backplane-cee",
        "backplane-csa",
        "backplane-cse",
        "backplane-csm",
        "backplane-managed-scripts",
        "backplane-mcs-tier-two",
        "backplane-mobb",
        "backplane-sdcicd",
        "backplane-srep",
        "backplane-tam",
        "cloud-ingress-operator",
        "codeready-workspaces",
        "compliance",
        "compliance-monkey",
        "container-security",
        "custom-domains-operator",
        "customer-monitoring",
        "deployment-validation-operator",
        "file-integrity",
        "logging",
        "managed-node-metadata-operator",
        "managed-upgrade-operator",
        "marketplace",
        "must-gather-operator",
        "nmstate",
        "observability-operator",
        "ocm-agent-operator",
        "operators-redhat",
        "osd-metrics",
        "package-operator",
        "rbac-permissions",
        "route-monitor-operator",
        "scanning",
        "security",
        "splunk-forwarder-operator",
        "sre-pruning",
        "suricata",
        "validation-webhook",
        "velero",
    ]
)
# Kind, name, and a part of the namespace's name.
_EXEMPT_WORKLOADS = (
    (DEPLOYMENT, "egress-router-cni-deployment", "openshift-multus"),
    (DEPLOYMENT, "egress-router-cni-deployment", "egress-router-cni-e2e"),
    (DAEMON_SET, "cni-sysctl-allowlist-ds", "openshift-multus"),
    (DAEMON_SET, "cni-sysctl-allowlist-ds", "egress-router-cni-e2e"),
    (DEPLOYMENT, "gateway", "openshift-ingress"),
    (DEPLOYMENT, "gateway-*", "openshift-ingress"),
    (DEPLOYMENT, "configure-alertmanager-operator", "openshift-monitoring"),
    (DAEMON_SET, "audit-exporter", "openshift-security"),
    (DAEMON_SET, "splunkforwarder-ds", "openshift-security"),
    (DAEMON_SET, "validation-webhook", "openshift-validation-webhook"),
    # Healthy and short-lived: it only pulls images during an update.
    (DAEMON_SET, "ovnkube-upgrades-prepuller", "openshift-ovn-kubernetes"),
)
_MANAGED_SERVICE_DEPLOYMENTS = frozenset(
    [
        "addon-operator-manager",
        "addon-operator-webhooks",
        "blackbox-exporter",
        "cloud-ingress-operator",
        "custom-domains-operator",
        "deployment-validation-operator",
        "managed-node-metadata-operator",
        "managed-upgrade-operator",
        "managed-velero-operator",
        "must-gather-operator",
        "obo-prometheus-operator-admission-webhook",
        "observability-operator",
        "ocm-agent",
        "ocm-agent-operator",
        "osd-metrics-exporter",
        "package-operator-manager",
        "rbac-permissions-operator",
        "route-monitor-operator-controller-manager",
        "splunk-forwarder-operator",
        "velero",
    ]
)
_HOSTED_PROFILES = frozenset({"ibm-cloud-managed", "hypershift"})


class Scope:
    def __init__(self, snapshot: Snapshot, everything: bool) -> None:
        self._snapshot = snapshot
        self._everything = everything
        facts = Facts.of(snapshot)
        self._applies = not facts.hosted and not (facts.version and facts.version.release < (4, 8))
        marked = {namespace.name for namespace in snapshot.of_kind(NAMESPACE) if is_payload(namespace)}
        marked.update(
            text_at(related, "name")
            for operator in snapshot.of_kind(CLUSTER_OPERATOR)
            for related in list_at(operator.body, "status", "relatedObjects")
            if text_at(related, "resource") == "namespaces"
        )
        self._marks_its_payload = bool(marked)
        workloads = (workload for kind in WORKLOAD_KINDS for workload in snapshot.of_kind(kind))
        self._payload = marked | {workload.namespace for workload in workloads if is_payload(workload)}
        self._with_operators = {subscription.namespace for subscription in snapshot.of_kind(SUBSCRIPTION)}
        self._with_operators.update(csv.namespace for csv in snapshot.of_kind(CSV) if not is_copied_csv(csv))

    def has_namespace(self, namespace: Resource) -> bool:
        return self._everything or (self._covers(namespace.name, namespace) and not _is_left_out(namespace))

    def has_workload(self, workload: Resource) -> bool:
        if self._everything:
            return True
        name = workload.namespace or ""
        namespace = self._snapshot.get(Key(NAMESPACE, None, name))
        if not self._covers(name, namespace or workload) or name == "openshift-operators":
            return False
        guest = workload.stored and (workload.kind == CSV or is_installed_by_olm(workload))
        return not (
            (guest and workload.name != "packageserver") or _is_exempt(workload) or _is_left_out(workload)
        )

    def _covers(self, name: str, witness: Resource) -> bool:
        """`witness` is the Namespace, or a workload in it where the Namespace is not at hand."""
        short = name.removeprefix(_PREFIX)
        if not self._applies or short == name or any(fnmatchcase(short, glob) for glob in _EXEMPT_NAMESPACES):
            return False
        if name in self._payload:
            return True
        layered = witness.stored and self._marks_its_payload
        return not (layered or short in _MANAGED_SERVICES or name in self._with_operators)


def _is_exempt(workload: Resource) -> bool:
    namespace = workload.namespace or ""
    if workload.kind == DEPLOYMENT and workload.name in _MANAGED_SERVICE_DEPLOYMENTS:
        return namespace.removeprefix(_PREFIX) in _MANAGED_SERVICES
    return any(
        workload.kind == kind and fnmatchcase(workload.name, name) and part in namespace
        for kind, name, part in _EXEMPT_WORKLOADS
    )


def _is_left_out(resource: Resource) -> bool:
    """A manifest that deletes its object, or that only hosted clusters apply."""
    if resource.stored:
        return False
    profiles = {
        key.removeprefix(PROFILE_PREFIX)
        for key, value in resource.annotations.items()
        if key.startswith(PROFILE_PREFIX) and not str(value).lower().startswith("false")
    }
    deletes = str(resource.annotations.get("release.openshift.io/delete")).lower() == "true"
    return deletes or (bool(profiles) and profiles <= _HOSTED_PROFILES)
