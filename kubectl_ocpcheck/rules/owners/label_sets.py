"""Labels that stand in for an ownerReference. Another operator's set is one more row."""

from typing import NamedTuple

from kubectl_ocpcheck.model.kinds import CSV, GroupKind, Key
from kubectl_ocpcheck.model.resource import Resource

_GROUP = "operators.coreos.com"
OPERATOR_SOURCE = GroupKind(_GROUP, "OperatorSource")
CATALOG_SOURCE_CONFIG = GroupKind(_GROUP, "CatalogSourceConfig")
OPERATOR_GROUP = GroupKind(_GROUP, "OperatorGroup")


class LabelSet(NamedTuple):
    name_label: str
    namespace_label: str
    kinds: tuple[GroupKind, ...]  # that can be the owner
    api_version: str
    kind_label: str | None = None  # without one, the set has a single kind
    selector_label: str | None = None  # holds the owner's name in the selectors of its Deployments
    sibling: GroupKind | None = None  # an owner kind whose labels get mixed up with these
    settled_by_csvs: bool = False  # the labels are in flux while a CSV is being installed or replaced

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.name_label, self.namespace_label, *filter(None, [self.kind_label]))

    def owner_named_by(self, child: Resource) -> Key:
        kind = self.kinds[0]
        if self.kind_label:
            kind = kind._replace(kind=child.labels[self.kind_label])
        return Key(kind, child.labels[self.namespace_label] or None, child.labels[self.name_label])

    def labels_for(self, owner: Key) -> dict[str, str]:
        values = (owner.name, owner.namespace or "", owner.kind.kind)
        return dict(zip(self.labels, values, strict=False))


LABEL_SETS = (
    LabelSet(
        "opsrc-owner-name",
        "opsrc-owner-namespace",
        (OPERATOR_SOURCE,),
        f"{_GROUP}/v1",
        selector_label="marketplace.operatorSource",
        sibling=CATALOG_SOURCE_CONFIG,
    ),
    LabelSet(
        "csc-owner-name",
        "csc-owner-namespace",
        (CATALOG_SOURCE_CONFIG,),
        f"{_GROUP}/v1",
        selector_label="marketplace.catalogSourceConfig",
        sibling=OPERATOR_SOURCE,
    ),
    LabelSet(
        "olm.owner",
        "olm.owner.namespace",
        (CSV, OPERATOR_GROUP),
        f"{_GROUP}/v1alpha1",
        kind_label="olm.owner.kind",
        settled_by_csvs=True,
    ),
)


def label_set_of(kind: GroupKind) -> LabelSet:
    return next(label_set for label_set in LABEL_SETS if kind in label_set.kinds)
