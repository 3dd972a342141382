"""Judge the workload partitioning annotations of Namespaces and pod templates."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kubectl_ocpcheck.model.facts import Facts
from kubectl_ocpcheck.model.fields import Path
from kubectl_ocpcheck.model.finding import Finding, Severity
from kubectl_ocpcheck.model.kinds import (
    CRON_JOB,
    CSV,
    DEPLOYMENT,
    INFRASTRUCTURE_KEY,
    NAMESPACE,
    GroupKind,
    Key,
)
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.model.repair import ABSENT, RESTARTS_PODS, Change, Precondition, Repair
from kubectl_ocpcheck.model.resource import ObjectId, Resource
from kubectl_ocpcheck.model.snapshot import NOT_COLLECTED, Snapshot
from kubectl_ocpcheck.model.text import counted
from kubectl_ocpcheck.rules.annotations import workload_rules as rules
from kubectl_ocpcheck.rules.annotations.hosted import CONTROL_PLANE_NEED, control_plane_namespaces
from kubectl_ocpcheck.rules.annotations.near_misses import near_misses
from kubectl_ocpcheck.rules.annotations.partitioning import (
    ALL_NODES,
    ALLOWED,
    ALLOWED_PATH,
    MANAGEMENT,
    NODE_NEED,
    OLD_TARGET,
    PARTITIONING_NEEDS,
    PARTITIONING_PATH,
    TARGET,
    TARGET_VALUE,
    allows_management,
    is_partitioned,
    refusal,
    target_keys,
)
from kubectl_ocpcheck.rules.annotations.scope import SCOPE_NEEDS, Scope
from kubectl_ocpcheck.rules.annotations.templates import (
    Template,
    csv_template_need,
    shown,
    template_needs,
    templates_in,
)
from kubectl_ocpcheck.rules.family import Family, Note, Options, Statement, unread

CATALOG_SOURCE = GroupKind("operators.coreos.com", "CatalogSource")
_TEMPLATE_FIELDS = ("selector", "template.metadata", "template.annotations")
_INFRASTRUCTURE = ObjectId("config.openshift.io/v1", "Infrastructure", None, "cluster")


def judge(snapshot: Snapshot, options: Options) -> Iterator[Statement]:
    if Facts.of(snapshot).single_node:
        yield NODE_NEED
    scope = Scope(snapshot, options.all_workloads)
    judging = _Judging(snapshot, scope)
    templates = list(templates_in(snapshot))
    yield from _without_inherited([found for each in templates if (found := judging.template(each))])
    yield from filter(None, map(judging.catalog_source, snapshot.of_kind(CATALOG_SOURCE)))
    held: dict[str | None, list[Template]] = defaultdict(list)
    for template in templates:
        held[template.workload.namespace].append(template)
    for namespace in snapshot.of_kind(NAMESPACE):
        if finding := judging.namespace(namespace, held[namespace.name]):
            yield finding
    for name, inside in held.items():
        unknown = snapshot.lookup(Key(NAMESPACE, None, name)).unknown if name else None
        if unknown and any(scope.has_workload(template.workload) for template in inside):
            yield unread(unknown, NAMESPACE, "the Namespace of a workload in scope", name)
    if snapshot.type == "insights":
        yield unread(NOT_COLLECTED, DEPLOYMENT, "workloads")
    if outside := sum(not scope.has_workload(template.workload) for template in templates):
        yield Note(f"{counted(outside, 'workload')} out of scope for pinning; --all-workloads includes them.")


class _Judging:
    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self._snapshot = snapshot
        self._scope = scope
        self._partitioned = is_partitioned(snapshot)
        self._infrastructure = snapshot.lookup(INFRASTRUCTURE_KEY)
        self._control_planes = control_plane_namespaces(snapshot)

    def template(self, template: Template) -> Finding | None:
        workload = template.workload
        # OLM copies a CSV's own annotations onto the templates of its deployments.
        annotations = {**(workload.annotations if workload.kind == CSV else {}), **template.annotations}
        targets = target_keys(annotations)
        if cause := refusal(annotations):
            own = targets[0] in template.annotations
            return Finding(
                rules.TARGET_INVALID,
                "error",
                workload,
                f"{template.title} {cause}.",
                template.annotation_path(targets[0]) if own else ("metadata", "annotations", targets[0]),
                found=shown(annotations[targets[0]]) if len(targets) == 1 else ", ".join(targets),
                expected=TARGET_VALUE if len(targets) == 1 else "one target",
                consequence="Admission refuses its pods on a partitioned cluster."
                if len(targets) == 1
                else "Admission refuses its pods on every cluster.",
                repair=self._repair(template) if own and targets == [TARGET] else None,
            )
        return None if TARGET in annotations else self._unannotated(template, targets)

    def _unannotated(self, template: Template, other_targets: list[str]) -> Finding | None:
        workload, misses = template.workload, list(near_misses(template))
        if not misses and not self._scope.has_workload(workload):
            return None
        removals = tuple(miss.removal for miss in misses if miss.removal)
        finding = Finding(
            rules.TARGET_MISSING,
            self._severity(workload),
            workload,
            f"{template.title} lacks {TARGET}.",
            template.annotation_path(TARGET),
            found=other_targets[0] if other_targets else None,
            expected=TARGET_VALUE,
            consequence=self._consequence(workload),
            bug=rules.UNPINNED_BUG,
            # Beside another target the annotation would get every pod refused.
            repair=None if other_targets else self._repair(template, removals),
        )
        if not misses:
            return finding
        return replace(
            finding,
            rule=rules.TARGET_MISPLACED,
            message=f"{template.title} lacks {TARGET}, which is {misses[0].place}.",
            field=misses[0].path,
            found=misses[0].place,
            expected="in the template's annotations",
            bug=None,
        )

    def catalog_source(self, source: Resource) -> Finding | None:
        """OLM copies a CatalogSource's own annotations to its pod."""
        if source.terminating or OLD_TARGET not in source.annotations or TARGET in source.annotations:
            return None
        old_path = ("metadata", "annotations", OLD_TARGET)
        changes = (
            Change(("metadata", "annotations", TARGET), ABSENT, TARGET_VALUE),
            Change(old_path, source.annotations[OLD_TARGET], ABSENT),
        )
        preconditions = self._admission_preconditions(source, ("metadata", "annotations", TARGET))
        repair = Repair(changes, RESTARTS_PODS if source.stored else None, preconditions or ())
        return Finding(
            rules.TARGET_MISPLACED,
            self._severity(source),
            source,
            f"The CatalogSource lacks {TARGET}, which is under the old key.",
            old_path,
            found=OLD_TARGET,
            expected=TARGET,
            consequence=self._consequence(source),
            repair=None if preconditions is None or target_keys(source.annotations) else repair,
        )

    def namespace(self, namespace: Resource, templates: list[Template]) -> Finding | None:
        in_scope = self._scope.has_namespace(namespace)
        annotated = namespace.name not in self._control_planes and any(
            TARGET in t.annotations for t in templates
        )
        if namespace.terminating or allows_management(namespace) or not (in_scope or annotated):
            return None
        severity = self._severity(namespace)
        old = namespace.annotations.get(ALLOWED, ABSENT)
        types = (
            [entry for entry in old.split(",") if entry.strip() not in ("", MANAGEMENT)]
            if isinstance(old, str)
            else []
        )
        expected = ",".join([*types, MANAGEMENT])
        blocked = namespace.stored and any(refusal(template.annotations) for template in templates)
        unusual = not isinstance(namespace.to_document()["metadata"].get("annotations"), dict | None)
        return Finding(
            rules.NAMESPACE_MISSING,
            "info" if severity == "warning" and not in_scope else severity,
            namespace,
            f"The annotation {ALLOWED} does not list {MANAGEMENT}.",
            ALLOWED_PATH,
            found=None if old is ABSENT else shown(old),
            expected=expected,
            consequence=self._consequence(namespace),
            next_step="Mend the invalid target annotations in this namespace first." if blocked else None,
            bug=rules.UNPINNED_BUG if in_scope else None,
            repair=None
            if blocked or unusual
            else self._namespace_repair(namespace, Change(ALLOWED_PATH, old, expected), in_scope),
        )

    def _namespace_repair(self, namespace: Resource, change: Change, in_scope: bool) -> Repair:
        if not namespace.stored:
            return Repair((change,))
        if not in_scope or self._partitioned or self._infrastructure.failed:
            return Repair((change,), "pods move at their next restart")
        unpartitioned = Precondition("differs", _INFRASTRUCTURE, PARTITIONING_PATH, ALL_NODES)
        return Repair((change,), preconditions=(unpartitioned,) if self._infrastructure.unknown else ())

    def _repair(self, template: Template, removals: tuple[Change, ...] = ()) -> Repair | None:
        preconditions = self._admission_preconditions(template.workload, template.annotation_path(TARGET))
        return (
            None if preconditions is None else template.repair(TARGET, TARGET_VALUE, removals, preconditions)
        )

    def _admission_preconditions(self, workload: Resource, target: Path) -> tuple[Precondition, ...] | None:
        """What keeps admission from refusing the pods once they are annotated. None if nothing will."""
        if not workload.stored or not workload.namespace:
            return ()
        only_target = Precondition("alone", workload.id, target)
        if not self._partitioned and not self._infrastructure.unknown:
            return (only_target,)
        namespace = self._snapshot.get(Key(NAMESPACE, None, workload.namespace))
        if namespace and not allows_management(namespace) and not self._scope.has_namespace(namespace):
            templates = templates_in(self._snapshot, namespace.name)
            if not any(TARGET in template.annotations for template in templates):
                return None  # no finding will lead to a repair of the Namespace
        namespace_id = ObjectId("v1", "Namespace", None, workload.namespace)
        return only_target, Precondition("lists", namespace_id, ALLOWED_PATH, MANAGEMENT)

    def _severity(self, resource: Resource) -> Severity:
        return "error" if self._partitioned or not resource.stored else "warning"

    def _consequence(self, resource: Resource) -> str:
        if not resource.stored or self._infrastructure.unknown:
            return "On a partitioned cluster the pods are not pinned to the reserved CPUs."
        if self._partitioned:
            return "This cluster is partitioned, so the pods are not pinned to the reserved CPUs."
        return "This cluster is not partitioned, so nothing is lost today, and a restart would gain nothing."


def _without_inherited(findings: list[Finding]) -> Iterator[Finding]:
    """A Deployment that OLM made from a faulty CSV only repeats the CSV's fault."""
    on_csvs = {(f.rule, f.resource.namespace, f.resource.name) for f in findings if f.resource.kind == CSV}
    for finding in findings:
        resource = finding.resource
        owners = {
            resource.labels.get("olm.owner"),
            *(r.name for r in resource.references if r.kind == CSV.kind),
        }
        if resource.kind == CSV or not any(
            (finding.rule, resource.namespace, name) in on_csvs for name in owners
        ):
            yield finding


FAMILY = Family(
    "annotations",
    (rules.NAMESPACE_MISSING, rules.TARGET_MISSING, rules.TARGET_MISPLACED, rules.TARGET_INVALID),
    (
        *PARTITIONING_NEEDS,
        *SCOPE_NEEDS,
        *template_needs(*_TEMPLATE_FIELDS),
        Need(CRON_JOB, ("spec.jobTemplate.metadata",)),
        csv_template_need(*_TEMPLATE_FIELDS),
        Need(CATALOG_SOURCE, ("metadata",)),
        CONTROL_PLANE_NEED,
    ),
    judge,
)
