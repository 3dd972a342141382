"""Judge the annotation by which HyperShift follows the update of a hosted control plane."""

from collections.abc import Iterator
from typing import Any

from kubectl_ocpcheck.model.facts import FACT_NEEDS, Facts
from kubectl_ocpcheck.model.fields import Path, list_at, text_at, value_at
from kubectl_ocpcheck.model.finding import Bug, Finding, Rule, Unverified
from kubectl_ocpcheck.model.kinds import DEPLOYMENT, NAMESPACE, STATEFUL_SET, GroupKind, Key
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.model.repair import Precondition
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.rules.annotations.hosted import (
    CONTROL_PLANE_NEED,
    HOSTED_CONTROL_PLANE,
    NETWORK_OPERATOR,
    RELEASE_IMAGE,
    RELEASE_IMAGE_PATH,
    control_plane_namespaces,
    release_image_of,
)
from kubectl_ocpcheck.rules.annotations.templates import Template, template_needs, templates_in
from kubectl_ocpcheck.rules.family import Family, Options, Statement

BUG = Bug("OCPBUGS-11450", "4.14")
VARIABLE = "OPENSHIFT_RELEASE_IMAGE"

MISSING = Rule(
    "release-image-missing",
    "error",
    "A hosted control plane workload lacks the release-image annotation",
    "HyperShift and service providers read it to tell that a component has reached the new release. "
    "Without it the update of that component cannot be tracked.",
    "Update the control plane to a release with the fix. A value added by hand goes stale at the "
    "next update, because an unfixed network operator keeps it but never changes it.",
    repair="safe in a manifest; otherwise unsafe (restarts pods); only when the network operator's own "
    "annotation has the expected value",
    bug=BUG,
)
STALE = Rule(
    "release-image-stale",
    "warning",
    "The release-image annotation is out of date after the rollout",
    "During an update an old value shows progress. After it, the workload either still runs the old release "
    "or carries a value that nothing updates.",
    "Find out why its operator did not roll it out. Do not overwrite the value: that only hides the signal.",
)
NOT_PROPAGATED = Rule(
    "release-image-not-propagated",
    "warning",
    "The network operator is not told which release it runs",
    f"It copies the variable {VARIABLE} into the annotation of its operands, so without it they have none.",
    "Update the control plane to a release with the fix. Do not widen the operator's Role: the bug report "
    "proposed that, but the fix does not need it.",
    bug=BUG,
    tabular=False,
)

_ROLE_NEED = Need(
    GroupKind("rbac.authorization.k8s.io", "Role"),
    ("rules",),
    name=NETWORK_OPERATOR,
    optional=True,
    on_demand=True,
)
_CONTAINERS: Path = ("spec", "template", "spec", "containers")
_OPERANDS = frozenset(
    {
        (DEPLOYMENT, "multus-admission-controller"),
        (DEPLOYMENT, "cloud-network-config-controller"),
        (DEPLOYMENT, "network-node-identity"),
        (DEPLOYMENT, "ovnkube-control-plane"),
        (STATEFUL_SET, "ovnkube-master"),
    }
)


def judge(snapshot: Snapshot, options: Options) -> Iterator[Statement]:
    if Facts.of(snapshot).hosted:
        message = "This is a hosted cluster: run the release-image rules against its management cluster"
        yield Unverified("hosted-cluster", message)
    for namespace in control_plane_namespaces(snapshot):
        yield from _judge_control_plane(snapshot, namespace)


def _judge_control_plane(snapshot: Snapshot, namespace: str | None) -> Iterator[Statement]:
    control_plane = next(
        (c for c in snapshot.of_kind(HOSTED_CONTROL_PLANE) if c.namespace == namespace), None
    )
    if control_plane and control_plane.terminating:
        return
    body = control_plane and control_plane.body
    operator = snapshot.get(Key(DEPLOYMENT, namespace, NETWORK_OPERATOR))
    declared = text_at(body, "spec", "controlPlaneReleaseImage") or text_at(body, "spec", "releaseImage")
    expected = declared or release_image_of(operator) or None
    operand_lacks_it = False
    for template in templates_in(snapshot, namespace):
        workload = template.workload
        managed = workload.labels.get("hypershift.openshift.io/managed-by") == "control-plane-operator"
        if workload.namespace != namespace or not (managed or _is_operand(workload)):
            continue
        value = text_at(template.annotations, RELEASE_IMAGE)
        if not value:
            operand_lacks_it |= _is_operand(workload)
            yield _missing(template, expected, operator)
        elif declared and value != declared and _has_rolled_out(body):
            message = f"{template.title} names {value}, but the control plane has rolled out {declared}."
            yield Finding(
                STALE, "warning", workload, message, template.annotation_path(RELEASE_IMAGE), value, declared
            )
    if operand_lacks_it and operator and operator.body and not operator.terminating:
        yield from _not_propagated(snapshot, operator, release_image_of(operator) or expected)


def _is_operand(workload: Resource) -> bool:
    return (workload.kind, workload.name) in _OPERANDS


def _has_rolled_out(control_plane: Any) -> bool:
    latest = value_at(control_plane, "status", "versionStatus", "history", 0)
    # A completed entry for another image means that the rollout has not even begun.
    images = (
        "",
        text_at(control_plane, "spec", "releaseImage"),
        text_at(control_plane, "spec", "controlPlaneReleaseImage"),
    )
    paused = value_at(control_plane, "spec", "pausedUntil")
    return text_at(latest, "state") == "Completed" and text_at(latest, "image") in images and not paused


def _missing(template: Template, expected: str | None, operator: Resource | None) -> Finding:
    repair = None
    if operator and expected and release_image_of(operator) == expected:
        unchanged = Precondition("equals", operator.id, RELEASE_IMAGE_PATH, expected)
        repair = template.repair(RELEASE_IMAGE, expected, preconditions=(unchanged,))
    return Finding(
        MISSING,
        "error",
        template.workload,
        f"{template.title} lacks {RELEASE_IMAGE}.",
        template.annotation_path(RELEASE_IMAGE),
        expected=expected,
        consequence="Its update cannot be tracked.",
        bug=BUG if _is_operand(template.workload) else None,
        repair=repair,
    )


def _not_propagated(snapshot: Snapshot, operator: Resource, expected: str | None) -> Iterator[Statement]:
    settings = [
        ((*_CONTAINERS, position, "env", index), variable)
        for position, container in enumerate(list_at(operator.body, *_CONTAINERS))
        for index, variable in enumerate(list_at(container, "env"))
        if text_at(variable, "name") == VARIABLE
    ]
    if any(
        value_at(v, "valueFrom") or (text_at(v, "value") and expected in (None, v["value"]))
        for _, v in settings
    ):
        return
    field, variable = settings[0] if settings else ((*_CONTAINERS, 0, "env"), None)
    found = text_at(variable, "value") or None
    yield _ROLE_NEED._replace(namespace=operator.namespace)
    role = snapshot.get(Key(_ROLE_NEED.kind, operator.namespace, NETWORK_OPERATOR))
    state = f"is {found}, unlike its own annotation" if found else "is unset"
    message = f"{VARIABLE} {state}, so its operands do not get the annotation. {_describe_role(role)}"
    yield Finding(NOT_PROPAGATED, "warning", operator, message, field, found, expected, bug=BUG)


def _describe_role(role: Resource | None) -> str:
    if role is None or role.body is None:
        return "Its Role was not read, so whether it may get its own Deployment is unknown."

    def covers(rule: Any, field: str, wanted: str) -> bool:
        return any(entry in ("*", wanted) for entry in list_at(rule, field))

    may_get = any(
        covers(rule, "apiGroups", "apps")
        and covers(rule, "resources", "deployments")
        and covers(rule, "verbs", "get")
        and NETWORK_OPERATOR in (list_at(rule, "resourceNames") or [NETWORK_OPERATOR])
        for rule in list_at(role.body, "rules")
    )
    return f"Its Role may {'' if may_get else 'not '}get its own Deployment; the fix does not need that."


FAMILY = Family(
    "annotations",
    (MISSING, STALE, NOT_PROPAGATED),
    (
        *FACT_NEEDS,
        Need(NAMESPACE),
        CONTROL_PLANE_NEED,
        *template_needs("template.metadata"),
        Need(DEPLOYMENT, ("spec.template.spec.containers.env",)),
        _ROLE_NEED,
    ),
    judge,
)
