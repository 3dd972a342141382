"""One object, cut down to what the rules read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from kubectl_ocpcheck.model.fields import (
    Document,
    FieldSelection,
    Path,
    list_at,
    mapping_at,
    text_at,
    trimmed,
    value_at,
)
from kubectl_ocpcheck.model.kinds import SECRET, GroupKind, Key, split_api_version

# Without its body, an object keeps only the annotations that show its manager or a skipped pinning.
KEPT_ANNOTATIONS = (
    "argocd.argoproj.io/tracking-id",
    "include.release.openshift.io/",
    "meta.helm.sh/release-name",
    "release.openshift.io/",
    "workload.openshift.io/",
)
# Shared by every object that has no labels or annotations. Never written to.
NOTHING: dict[str, Any] = {}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Reference(NamedTuple):
    """An ownerReference. A missing or mistyped field is empty."""

    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool = False

    @classmethod
    def from_document(cls, entry: Any) -> "Reference":
        api_version, kind, name, uid = (text_at(entry, f) for f in ("apiVersion", "kind", "name", "uid"))
        # Names and uids are not interned: Python 3.12 never frees such strings, and a watch meets many.
        return cls(intern(api_version), intern(kind), name, uid, value_at(entry, "controller") is True)

    def to_document(self) -> Document:
        return {"apiVersion": self.api_version, "kind": self.kind, "name": self.name, "uid": self.uid}


class Origin(NamedTuple):
    """Where in a file an object was read."""

    file: str  # as shown to the user; for a plain file, also the path that opens it
    document: int  # position among the file's documents
    item: Path = ()  # where the object is inside that document, such as ("items", 3)
    editable: bool = False  # False for evidence: archives, must-gathers and stdin
    collection: str = ""  # the same for all that one run of a collecting tool wrote


class ObjectId(NamedTuple):
    """An object as reports and plans name it."""

    api_version: str
    kind: str
    namespace: str | None
    name: str
    uid: str | None = None

    @property
    def key(self) -> Key:
        return Key(GroupKind(split_api_version(self.api_version)[0], self.kind), self.namespace, self.name)

    def __str__(self) -> str:
        return "/".join(part for part in (self.kind.lower(), self.namespace, self.name) if part)

    def to_document(self) -> Document:
        return dict(zip(("apiVersion", "kind", "namespace", "name", "uid"), self, strict=True))


@dataclass(slots=True, eq=False)
class Resource:
    kind: GroupKind
    api_version: str
    namespace: str | None
    name: str
    uid: str  # empty in a manifest
    resource_version: str
    labels: Mapping[str, str]
    annotations: Mapping[str, Any]  # a manifest can hold values that are not strings
    references: tuple[Reference, ...]
    terminating: bool = False
    body: Document | None = None  # the fields that a Need asked for; None when read as metadata
    origin: Origin | None = None
    metadata_known: bool = True  # False where an Insights archive dropped the metadata

    @classmethod
    def from_document(
        cls, document: Document, fields: FieldSelection | None = None, origin: Origin | None = None
    ) -> "Resource":
        """Keep the metadata, and as a body the given `fields`. The document must have apiVersion and kind."""
        api_version = intern(text_at(document, "apiVersion"))
        kind = kind_of(api_version, text_at(document, "kind"))
        metadata = mapping_at(document, "metadata")
        body = None if fields is None or kind.kind == SECRET.kind else _body(document, fields)
        labels = {intern(str(key)): _label(value) for key, value in mapping_at(metadata, "labels").items()}
        return cls(
            kind=kind,
            api_version=api_version,
            namespace=intern(_label(metadata.get("namespace"))) or None,
            name=_label(metadata.get("name")) or text_at(metadata, "generateName"),
            uid=text_at(metadata, "uid"),
            resource_version=text_at(metadata, "resourceVersion"),
            labels=labels or NOTHING,
            annotations=_annotations(kind, metadata, body) or NOTHING,
            references=tuple(map(Reference.from_document, list_at(metadata, "ownerReferences"))),
            terminating=bool(metadata.get("deletionTimestamp")),
            body=body,
            origin=origin,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as arguments, which is several times faster than the default for slots."""
        return Resource, _FIELD_VALUES(self)

    @property
    def key(self) -> Key:
        return Key(self.kind, self.namespace, self.name)

    @property
    def id(self) -> ObjectId:
        return ObjectId(self.api_version, self.kind.kind, self.namespace, self.name, self.uid or None)

    @property
    def stored(self) -> bool:
        """Whether an API server has stored it. Otherwise it is a manifest."""
        return bool(self.uid) or not self.metadata_known

    def to_document(self) -> Document:
        """What is known of the object, in its own shape."""
        if self.body is not None:
            return self.body
        metadata = {
            "uid": self.uid,
            "resourceVersion": self.resource_version,
            "labels": dict(self.labels),
            "annotations": dict(self.annotations),
            "ownerReferences": [reference.to_document() for reference in self.references],
        }
        return {"metadata": {field: value for field, value in metadata.items() if value}}


_FIELD_VALUES = attrgetter(*Resource.__match_args__)


@lru_cache(1024)
def kind_of(api_version: str, kind: str) -> GroupKind:
    """Objects of one type share the result, which saves memory, and time between processes."""
    return GroupKind(intern(split_api_version(api_version)[0]), intern(kind))


def _label(value: Any) -> str:
    """A scalar as text. Unquoted YAML such as `tier: 1` still names the same label."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or isinstance(value, dict | list) else str(value)


def _body(document: Document, fields: FieldSelection) -> Document:
    body: Document = trimmed(document, fields) if fields else {}
    metadata = {
        key: value for key, value in mapping_at(document, "metadata").items() if key != "managedFields"
    }
    body["metadata"] = trimmed(metadata, {})
    if _LAST_APPLIED in mapping_at(body, "metadata", "annotations"):
        # The key stays, so that a patch knows that the map is there.
        body["metadata"]["annotations"][_LAST_APPLIED] = ""
    return body


def _annotations(kind: GroupKind, metadata: Document, body: Document | None) -> Document:
    if kind.kind == SECRET.kind:
        return {}  # they can repeat the Secret's values
    if body is not None:
        return mapping_at(body, "metadata", "annotations")
    return {
        intern(key): _label(value)
        for key, value in mapping_at(metadata, "annotations").items()
        if isinstance(key, str) and key.startswith(KEPT_ANNOTATIONS)
    }
