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
    prune_fields,
    text_at,
    value_at,
)
from kubectl_ocpcheck.model.objects.annotations import Annotations, DeclaredKeys
from kubectl_ocpcheck.model.objects.kinds import SECRET, GroupKind, Key, split_api_version
from kubectl_ocpcheck.model.objects.manifest_context import (
    PLAIN,
    ManifestContext,
    Written,
    has_placeholder,
    is_fill_in_placeholder,
)

# Shared by every object that has no labels. Never written to.
NOTHING: dict[str, Any] = {}
_LEFT_OUT_OF_BODY = ("annotations", "managedFields")
_OTHER_ANNOTATIONS = "..."
# A longer annotation can be a copy of the whole object, or an icon.
_LONGEST_UNDECLARED_ANNOTATION = 256


class Reference(NamedTuple):
    """An ownerReference. A missing or mistyped field is empty."""

    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool = False
    blocking: bool = False  # blockOwnerDeletion: a foreground deletion of the owner waits for the child

    @classmethod
    def from_document(cls, entry: Any) -> "Reference":
        api_version = intern(text_at(entry, "apiVersion"))
        kind = intern(text_at(entry, "kind"))
        # Names and uids are not interned: Python 3.12 never frees such strings, and a watch meets many.
        name = text_at(entry, "name")
        uid = text_at(entry, "uid")
        controller = value_at(entry, "controller") is True
        blocking = value_at(entry, "blockOwnerDeletion") is True
        return cls(api_version, kind, name, uid, controller, blocking)

    def to_document(self) -> Document:
        return {"apiVersion": self.api_version, "kind": self.kind, "name": self.name, "uid": self.uid}


class Deletion(NamedTuple):
    """What holds an object back when it is deleted, and whether that has begun."""

    finalizers: tuple[str, ...] = ()
    # The deletionTimestamp, which is when the grace period ends. Empty until the object is deleted.
    due: str = ""


@lru_cache(1024)
def read_deletion(finalizers: tuple[str, ...], due: str) -> Deletion:
    """A cluster has few distinct lists of finalizers, so its objects share the result."""
    return Deletion(finalizers, due)


NO_DELETION = read_deletion((), "")


WHOLE_FILE = -1


class Origin(NamedTuple):
    """The place in a file from which an object was read."""

    file: str  # as shown to the user; for a plain file, also the path that opens it
    document: int  # position among the file's documents; WHOLE_FILE if a rendered object fits none of them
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
        group, _ = split_api_version(self.api_version)
        return Key(GroupKind(group, self.kind), self.namespace, self.name)

    def __str__(self) -> str:
        return "/".join(part for part in (self.kind.lower(), self.namespace, self.name) if part)

    def to_document(self) -> Document:
        return {
            "apiVersion": self.api_version,
            "kind": self.kind,
            "namespace": self.namespace,
            "name": self.name,
            "uid": self.uid,
        }


@dataclass(slots=True, eq=False)
class Resource:
    """One object: its metadata, and as a body the further fields that some query asked for."""

    kind: GroupKind
    api_version: str
    namespace: str | None
    name: str
    uid: str  # empty in a manifest
    resource_version: str
    labels: Mapping[str, str]
    annotations: Annotations
    references: tuple[Reference, ...]
    deletion: Deletion = NO_DELETION
    body: Document | None = None  # the fields that a query asked for; None when read as metadata
    origin: Origin | None = None
    metadata_known: bool = True  # False where an Insights archive dropped the metadata
    context: ManifestContext = PLAIN
    label_writers: tuple[
        str, ...
    ] = ()  # who wrote the labels in `ResourceQuery.writers_of`; empty if unknown
    written: Written | None = None  # of a manifest, if a query is for EVERY_MANIFEST

    @classmethod
    def from_document(
        cls,
        document: Document,
        fields: FieldSelection | None = None,
        origin: Origin | None = None,
        annotations: DeclaredKeys = (),
        secret_annotations: DeclaredKeys = (),
    ) -> "Resource":
        """Keep the metadata with the given `annotations`, and as a body the given `fields`.

        A Secret keeps no body, and only the `secret_annotations`.
        """
        api_version = intern(text_at(document, "apiVersion"))
        kind = parse_kind(api_version, text_at(document, "kind"))
        metadata = mapping_at(document, "metadata")
        if kind.kind == SECRET.kind:
            harmless = _read_annotations(mapping_at(metadata, "annotations"), secret_annotations)
            kept = Annotations.of_secret(harmless, annotations)
            body = None
        else:
            short_ones_too = fields is not None and "annotations" in fields.get("metadata", ())
            kept = _read_annotations(mapping_at(metadata, "annotations"), annotations, short_ones_too)
            body = None if fields is None else _build_body(document, fields, kept)
        return cls(
            kind=kind,
            api_version=api_version,
            namespace=intern(_to_text(metadata.get("namespace"))) or None,
            name=_to_text(metadata.get("name")) or text_at(metadata, "generateName"),
            uid=text_at(metadata, "uid"),
            resource_version=text_at(metadata, "resourceVersion"),
            labels=_read_labels(metadata),
            annotations=kept,
            references=tuple(map(Reference.from_document, list_at(metadata, "ownerReferences"))),
            deletion=_read_deletion(metadata),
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
        return ObjectId(
            api_version=self.api_version,
            kind=self.kind.kind,
            namespace=self.namespace,
            name=self.name,
            uid=self.uid or None,
        )

    @property
    def terminating(self) -> bool:
        return bool(self.deletion.due)

    @property
    def finalizers(self) -> tuple[str, ...]:
        return self.deletion.finalizers

    @property
    def stored(self) -> bool:
        """Whether an API server has stored it. Otherwise it is a manifest."""
        return bool(self.uid) or not self.metadata_known

    @property
    def partial(self) -> bool:
        """Whether it is only a part of an object. Rules check what it holds, and never what it lacks."""
        return self.context.partial

    def may_hide(self, field: Path) -> bool:
        """Whether the real object may have this field although it is not shown here.

        Ask before reporting that something is missing. ANY_KEY as the last step asks for any further entry.
        """
        return self.context.may_hide(field)

    def is_unknown(self, value: Any) -> bool:
        """Whether a key or a value of this object is still to be filled in, so that it cannot be checked."""
        return not self.stored and (has_placeholder(value) or is_fill_in_placeholder(value))

    def is_removal(self, value: Any) -> bool:
        """Whether it is the `null` with which a kustomize patch removes a key."""
        return value is None and self.partial and self.context.is_kustomized

    @property
    def identity_is_known(self) -> bool:
        """Whether its name and namespace are the real ones, so that they can be compared with others."""
        return not (self.context.nameless or self.is_unknown(self.name) or self.is_unknown(self.namespace))

    def to_document(self) -> Document:
        """What is known of the object, in its own shape."""
        document = dict(self.body or {})
        metadata = dict(document.get("metadata") or self._build_metadata())
        annotations = dict(self.annotations.kept)
        if self.annotations.has_others:
            # With this key a patch neither adds nor removes the whole map.
            annotations[_OTHER_ANNOTATIONS] = ""
        if annotations:
            metadata["annotations"] = annotations
        document["metadata"] = metadata
        return document

    def _build_metadata(self) -> Document:
        metadata = {
            "uid": self.uid,
            "resourceVersion": self.resource_version,
            "labels": dict(self.labels),
            "ownerReferences": [reference.to_document() for reference in self.references],
        }
        return {field: value for field, value in metadata.items() if value}


_FIELD_VALUES = attrgetter(*Resource.__match_args__)


@lru_cache(1024)
def parse_kind(api_version: str, kind: str) -> GroupKind:
    """Objects of one type share the result, which saves memory, and time between processes."""
    group, _ = split_api_version(api_version)
    return GroupKind(intern(group), intern(kind))


def _to_text(value: Any) -> str:
    """A scalar as text. Unquoted YAML such as `tier: 1` still names the same label."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, dict | list):
        return ""
    return str(value)


def _read_labels(metadata: Document) -> Mapping[str, str]:
    if "labels" not in metadata:
        return NOTHING
    labels = {intern(str(key)): _to_text(value) for key, value in mapping_at(metadata, "labels").items()}
    return labels or NOTHING


def _read_deletion(metadata: Document) -> Deletion:
    if "finalizers" not in metadata and "deletionTimestamp" not in metadata:
        return NO_DELETION
    finalizers = tuple(map(_to_text, list_at(metadata, "finalizers")))
    return read_deletion(finalizers, str(metadata.get("deletionTimestamp") or ""))


def _build_body(document: Document, fields: FieldSelection, annotations: Annotations) -> Document:
    body: Document = prune_fields(document, fields) if fields else {}
    metadata = mapping_at(document, "metadata")
    kept_metadata = {key: metadata[key] for key in metadata if key not in _LEFT_OUT_OF_BODY}
    body["metadata"] = prune_fields(kept_metadata, {})
    if isinstance(metadata.get("annotations"), dict):
        body["metadata"]["annotations"] = annotations.kept
    elif "annotations" in metadata:
        body["metadata"]["annotations"] = prune_fields(metadata["annotations"], {})
    return body


def _read_annotations(
    annotations: Document, declared: DeclaredKeys, short_ones_too: bool = False
) -> Annotations:
    kept = {}
    for key, value in annotations.items():
        if isinstance(key, str) and key.startswith(declared):
            kept[intern(key)] = prune_fields(value, {})
        elif short_ones_too and not (isinstance(value, str) and len(value) > _LONGEST_UNDECLARED_ANNOTATION):
            kept[intern(str(key))] = prune_fields(value, {})
    has_others = len(kept) < len(annotations)
    if not kept:
        return Annotations.none_kept(declared, has_others)
    return Annotations(kept, declared, has_others)
