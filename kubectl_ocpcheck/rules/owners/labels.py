"""Judge the labels that name an object's owner."""

from collections.abc import Iterator
from dataclasses import replace

from kubectl_ocpcheck.model.collector import target_of
from kubectl_ocpcheck.model.fields import text_at
from kubectl_ocpcheck.model.finding import Finding, Lineage, Unverified
from kubectl_ocpcheck.model.kinds import CSV, DEPLOYMENT, POD, REPLICA_SET, Key
from kubectl_ocpcheck.model.needs import EVERY_KIND, Need
from kubectl_ocpcheck.model.repair import ABSENT, Change, Precondition, Repair
from kubectl_ocpcheck.model.resource import ObjectId, Resource
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.model.text import listed, oc
from kubectl_ocpcheck.rules.family import Family, Options, Statement, unread_owner
from kubectl_ocpcheck.rules.olm import csv_need
from kubectl_ocpcheck.rules.owners import label_rules as rules
from kubectl_ocpcheck.rules.owners.label_sets import LABEL_SETS, LabelSet, label_set_of
from kubectl_ocpcheck.rules.owners.references import is_alias_copy

_OWNER_LABELS = frozenset(label for label_set in LABEL_SETS for label in label_set.labels)
_COPY_A_SERVICE = frozenset({"Endpoints", "EndpointSlice"})
_COPY_A_TEMPLATE = frozenset({"Pod", "ReplicaSet", "ReplicationController", "ControllerRevision", "Job"})
_HAVE_A_TEMPLATE = _COPY_A_TEMPLATE | {
    "Deployment",
    "DeploymentConfig",
    "DaemonSet",
    "StatefulSet",
    "CronJob",
}
_IN_TRANSITION = frozenset({"Pending", "InstallReady", "Installing", "Replacing", "Deleting"})
_PHASE_NEED = csv_need("status.phase")._replace(on_demand=True, optional=True)
_SELECTOR_NEED = Need(DEPLOYMENT, ("spec.selector",), on_demand=True, optional=True)
_SELECTOR_PATH = ("spec", "selector", "matchLabels")


def judge(snapshot: Snapshot, options: Options) -> Iterator[Statement]:
    for child in snapshot:
        if not _OWNER_LABELS.isdisjoint(child.labels) and not is_alias_copy(snapshot, child):
            yield from judge_object(snapshot, child)
    for label_set in LABEL_SETS:
        if label_set.selector_label and label_set.sibling:
            for owner in snapshot.of_kind(label_set.sibling):
                yield _SELECTOR_NEED._replace(namespace=owner.namespace)
                yield from _judge_selectors(snapshot, label_set, label_set.selector_label, owner)


def judge_object(snapshot: Snapshot, child: Resource) -> Iterator[Statement]:
    kind = child.kind.kind
    templated = kind in _COPY_A_TEMPLATE and any(ref.kind in _HAVE_A_TEMPLATE for ref in child.references)
    if child.terminating or templated or kind in _COPY_A_SERVICE:
        return
    for label_set in LABEL_SETS:
        present = [label for label in label_set.labels if label in child.labels]
        if len(present) == len(label_set.labels):
            yield from _judge_labels(snapshot, child, label_set)
        elif present:
            missing = ", ".join(label for label in label_set.labels if label not in present)
            found, expected = ", ".join(present), ", ".join(label_set.labels)
            field = ("metadata", "labels", present[0])
            yield Finding(
                rules.INCOMPLETE, "info", child, f"It has {found} but not {missing}.", field, found, expected
            )


def _judge_labels(snapshot: Snapshot, child: Resource, label_set: LabelSet) -> Iterator[Statement]:
    named = label_set.owner_named_by(child)
    lookup = snapshot.lookup(named)
    if lookup.resource:
        return
    candidates = _candidates(snapshot, child, label_set, named)
    owner = next(
        (found for key, uid in candidates if (found := snapshot.get(key)) and uid in ("", found.uid)), None
    )
    keys = [key for key, _ in candidates]
    unread = lookup.unknown or next(
        filter(None, (snapshot.lookup(k).unknown for k in keys if snapshot.lookup(k).failed)), None
    )
    if unread and (owner is None or lookup.failed):
        yield unread_owner(unread, child, named, *keys)
        return
    if owner is None and named.kind not in label_set.kinds:
        return  # a kind that this operator is not known to write could be in any group
    if label_set.settled_by_csvs:
        namespaces = {named.namespace, child.namespace} - {None}
        yield from (_PHASE_NEED._replace(namespace=namespace) for namespace in namespaces)
        csvs = (csv for namespace in namespaces for csv in snapshot.of_kind(CSV, namespace))
        if any(csv.terminating or text_at(csv.body, "status", "phase") in _IN_TRANSITION for csv in csvs):
            message = "OLM's owner labels are not judged while a CSV there is being installed or replaced"
            yield Unverified("in-transition", message, CSV, named.namespace, child)
            return
    named_id = ObjectId(label_set.api_version, named.kind.kind, named.namespace, named.name)
    finding = Finding(
        rules.DANGLING,
        "warning",
        child,
        f"Its labels name {named}, which is gone.",
        ("metadata", "labels", label_set.name_label),
        found=f"{named.kind.kind}/{named.name}",
        lineage=Lineage(named_id, owner.id if owner else None),
        rests_on=(named, *keys),
    )
    yield _wrong_kind(finding, label_set, named_id, owner, lookup.absent) if owner else finding


def _candidates(
    snapshot: Snapshot, child: Resource, label_set: LabelSet, named: Key
) -> list[tuple[Key, str]]:
    """Where the true owner would be, and the uid that it must have, if one is known."""
    if label_set.sibling:
        sibling = named._replace(kind=label_set.sibling)
        return [] if sibling == child.key else [(sibling, "")]
    targets = ((target_of(snapshot, child, reference).key, reference.uid) for reference in child.references)
    return [(key, uid) for key, uid in targets if key.kind in label_set.kinds and key != named]


def _wrong_kind(
    finding: Finding, label_set: LabelSet, named: ObjectId, owner: Resource, proved: bool
) -> Finding:
    child = finding.resource
    right = label_set_of(owner.kind).labels_for(owner.key)
    changes = tuple(
        Change(("metadata", "labels", label), child.labels.get(label, ABSENT), right.get(label, ABSENT))
        for label in dict.fromkeys((*label_set.labels, *right))
    )
    safe = not child.stored or (proved and label_set.sibling is not None)
    preconditions = (
        Precondition("absent", named),
        *([Precondition("present", owner.id)] if owner.uid else []),
    )
    repair = Repair(changes, None if safe else "changes what the operator deletes", preconditions)
    # Labels of the right set that name someone else are a second claim, which only a person can settle.
    contested = label_set.sibling and any(
        child.labels.get(label, right[label]) != right[label] for label in right
    )
    absence = "does not exist" if proved else "is not in the source"
    return replace(
        finding,
        rule=rules.WRONG_KIND,
        severity="error" if proved else "warning",
        message=f"Its labels name {named.key}, which {absence}; its owner is {owner.key}.",
        field=next(change.path for change in changes if not change.is_guard),
        expected=f"{owner.kind.kind}/{owner.name}",
        consequence="The owner does not see the object as its own, and will leave it behind.",
        bug=rules.MARKETPLACE_BUG if label_set.sibling else None,
        repair=None if owner.terminating or contested else repair,
    )


def _judge_selectors(
    snapshot: Snapshot, label_set: LabelSet, label: str, owner: Resource
) -> Iterator[Statement]:
    named = owner.key._replace(kind=label_set.kinds[0])
    lookup = snapshot.lookup(named)
    for deployment in snapshot.of_kind(DEPLOYMENT, owner.namespace):
        if (
            lookup.resource
            or deployment.terminating
            or text_at(deployment.body, *_SELECTOR_PATH, label) != owner.name
        ):
            continue
        if lookup.failed and lookup.unknown:
            yield unread_owner(lookup.unknown, deployment, named)
            continue
        yield from (Need(kind, namespace=owner.namespace, optional=True) for kind in (REPLICA_SET, POD))
        carriers = sorted(
            f"{kind.kind.lower()}/{carrier.name}"
            for kind in (REPLICA_SET, POD)
            for carrier in snapshot.of_kind(kind, owner.namespace)
            if carrier.labels.get(label) == owner.name
        )
        also = f" It is also on {listed(carriers)}." if carriers else ""
        yield Finding(
            rules.SELECTOR,
            "warning",
            deployment,
            f"Its immutable selector has {label}, but its owner is {owner.key}.{also} To recreate "
            "them, once the operator is fixed, delete the Deployment and its Service.",
            (*_SELECTOR_PATH, label),
            found=label,
            expected=label_set_of(owner.kind).selector_label,
            next_step=oc(
                "delete",
                f"deployment/{deployment.name}",
                f"service/{deployment.name}",
                namespace=owner.namespace,
            ),
            bug=rules.MARKETPLACE_BUG,
            rests_on=(named,),
        )


FAMILY = Family(
    "owners",
    (rules.WRONG_KIND, rules.SELECTOR, rules.DANGLING, rules.INCOMPLETE),
    (
        Need(EVERY_KIND),
        *(Need(label_set.sibling, optional=True) for label_set in LABEL_SETS if label_set.sibling),
        _PHASE_NEED,
        _SELECTOR_NEED,
    ),
    judge,
    judge_object,
)
