"""Workloads whose pods the pod security label of their own Namespace refuses.

SCC admission runs first, and fills in the user, seccomp and the dropped capabilities. So only what a pod
asks for counts here, and never what it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kubectl_ocpcheck.model.fields import Path, list_at, text_at, value_at
from kubectl_ocpcheck.model.objects.kinds import CSV, NAMESPACE
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import Snapshot
from kubectl_ocpcheck.model.results.finding import Finding, Rule
from kubectl_ocpcheck.model.text import format_list
from kubectl_ocpcheck.rules.annotations.metadata.places import Metadata, build_pod_spec_queries
from kubectl_ocpcheck.rules.annotations.platform.applications import share_a_namespace
from kubectl_ocpcheck.rules.openshift.payload_namespaces import INFO_NOTE, PAYLOAD_QUERIES, PayloadNamespaces
from kubectl_ocpcheck.rules.openshift.templates import WORKLOAD_KINDS
from kubectl_ocpcheck.rules.rule_group import Options, RuleGroup

_ENFORCE = "pod-security.kubernetes.io/enforce"
REFUSES = Rule(
    name="pod-security-refuses",
    severity="error",
    summary="The Namespace's pod security level refuses the pods of a workload",
    why="The workload is stored, and gets no new pod. `baseline` and `restricted` refuse privileged "
    "containers, the host's network, processes, IPC, paths and ports, and most added capabilities. "
    "Only these fields are checked, since SCC admission fills in the others. "
    "Neither a run level nor the label syncer exempts a pod. A template with conditionals is not checked.",
    remedy=f"Take the setting out of the pod. If the pod needs it, move the workload to a Namespace whose "
    f"`{_ENFORCE}` label allows it.",
    severity_note=INFO_NOTE,
)

_ALLOWED_CAPABILITIES = {
    "restricted": {"NET_BIND_SERVICE"},
    "baseline": {
        "AUDIT_WRITE",
        "CHOWN",
        "DAC_OVERRIDE",
        "FOWNER",
        "FSETID",
        "KILL",
        "MKNOD",
        "NET_BIND_SERVICE",
        "SETFCAP",
        "SETGID",
        "SETPCAP",
        "SETUID",
        "SYS_CHROOT",
    },
}
_HOST_NAMESPACES = ("hostNetwork", "hostPID", "hostIPC")
_CONTAINER_LISTS = ("containers", "initContainers")
_CONTAINER_FIELDS = ("name", "ports.hostPort", "securityContext.privileged", "securityContext.capabilities")
_QUERIES = build_pod_spec_queries(
    *_HOST_NAMESPACES,
    "volumes.name",
    "volumes.hostPath",
    *(f"{containers}.{field}" for containers in _CONTAINER_LISTS for field in _CONTAINER_FIELDS),
)


class _Violation(NamedTuple):
    """One setting of a pod that the level refuses."""

    field: Path
    in_words: str


def check(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    payload = PayloadNamespaces(snapshot)
    namespaces: dict[str | None, list[Resource]] = defaultdict(list)
    for namespace in snapshot.of_kind(NAMESPACE):
        namespaces[namespace.name].append(namespace)
    for workload in snapshot:
        if workload.namespace not in namespaces or not _is_checked(workload):
            continue
        pods = Metadata(workload).pods
        level = _find_level(workload, namespaces[workload.namespace]) if pods else None
        if level is None:
            continue
        violations = [each for pod in pods for each in _find_violations(workload, (*pod, "spec"), level)]
        # An overlay may take the setting out again.
        violations = [each for each in violations if not workload.may_hide(each.field)]
        if violations:
            yield payload.downgrade_in_payload(_report(workload, level, violations))


def _is_checked(workload: Resource) -> bool:
    if workload.stored:
        return workload.kind in WORKLOAD_KINDS and not workload.terminating
    if workload.partial or workload.context.conditional or workload.context.has_branches:
        return False
    # OLM installs a CSV in a namespace of the admin's choice.
    return workload.kind != CSV


def _find_level(workload: Resource, namespaces: list[Resource]) -> str | None:
    """The level that is surely enforced on it. A repository may hold its Namespace once for each cluster."""
    if build := workload.context.built_by:
        namespaces = [each for each in namespaces if each.context.built_by == build] or namespaces
    if any(
        each.context.has_branches or each.may_hide(("metadata", "labels", _ENFORCE)) for each in namespaces
    ):
        return None
    if not any(_are_applied_together(workload, each) for each in namespaces):
        return None
    level, *others = {each.labels.get(_ENFORCE) for each in namespaces}
    return level if level in _ALLOWED_CAPABILITIES and not others else None


def _are_applied_together(workload: Resource, namespace: Resource) -> bool:
    built_together = workload.context.kustomizations & namespace.context.kustomizations
    return bool(built_together) or share_a_namespace(workload, namespace)


def _find_violations(workload: Resource, spec: Path, level: str) -> Iterator[_Violation]:
    for name in _HOST_NAMESPACES:
        if value_at(workload.body, *spec, name) is True:
            yield _Violation((*spec, name), name)
    for position, volume in enumerate(list_at(workload.body, *spec, "volumes")):
        if value_at(volume, "hostPath") is not None:
            field = (*spec, "volumes", position, "hostPath")
            yield _Violation(field, f"the hostPath volume {text_at(volume, 'name')}")
    for containers in _CONTAINER_LISTS:
        for position in range(len(list_at(workload.body, *spec, containers))):
            yield from _check_container(workload, (*spec, containers, position), level)


def _check_container(workload: Resource, path: Path, level: str) -> Iterator[_Violation]:
    name = text_at(workload.body, *path, "name")
    privileged = (*path, "securityContext", "privileged")
    if value_at(workload.body, *privileged) is True:
        yield _Violation(privileged, f"the privileged container {name}")
    for position, port in enumerate(list_at(workload.body, *path, "ports")):
        host_port = value_at(port, "hostPort")
        if isinstance(host_port, int) and host_port:
            yield _Violation((*path, "ports", position, "hostPort"), f"hostPort {host_port}")
    added = (*path, "securityContext", "capabilities", "add")
    for capability in map(str, list_at(workload.body, *added)):
        if capability not in _ALLOWED_CAPABILITIES[level] and not workload.is_unknown(capability):
            yield _Violation(added, f"the capability {capability} of container {name}")


def _report(workload: Resource, level: str, violations: list[_Violation]) -> Finding:
    refused = format_list([violation.in_words for violation in violations], 3)
    return Finding(
        rule=REFUSES,
        resource=workload,
        message=f"Namespace {workload.namespace} enforces {level}, which refuses {refused}.",
        field=violations[0].field,
    )


RULE_GROUP = RuleGroup(
    command="annotations", rules=(REFUSES,), queries=(*_QUERIES, *PAYLOAD_QUERIES), check=check
)
