"""Turn the server's JSON into Resources, with little time and memory for each."""

from collections.abc import Mapping
from functools import lru_cache
from sys import intern
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from kubectl_ocpcheck.kube.errors import build_bad_reply_error
from kubectl_ocpcheck.model.fields import Document, FieldSelection, text_at
from kubectl_ocpcheck.model.objects.annotations import Annotations, DeclaredKeys
from kubectl_ocpcheck.model.objects.discovery import ApiType
from kubectl_ocpcheck.model.objects.kinds import SECRET
from kubectl_ocpcheck.model.objects.resource import NO_DELETION, NOTHING, Reference, Resource, read_deletion

# Equal JSON gives one shared value. The children of one owner are spread over the lists of several types,
# so the caches have room for thousands of owners.
_CACHE_SIZE = 8192
_NULL = Raw(b"null")
_MALFORMED = (msgspec.DecodeError, UnicodeError, RecursionError)
_Item = TypeVar("_Item")


class Page(NamedTuple):
    """One reply to a list request. `next_token` asks for the next page, and is empty on the last."""

    resources: list[Resource]
    kind: str
    resource_version: str
    next_token: str


class _WireMetadata(Struct, gc=False, rename="camel"):
    """Fields that are not named here, such as managedFields, are skipped without being built."""

    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    deletion_timestamp: str | None = None
    finalizers: tuple[str, ...] = ()
    labels: Raw = _NULL
    annotations: dict[str, Raw] | None = None
    owner_references: Raw = _NULL


class _WireReference(Struct, gc=False, rename="camel"):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool | None = None
    block_owner_deletion: bool | None = None


class _WireObject(Struct, gc=False):
    metadata: _WireMetadata


class _WireList(Struct, Generic[_Item]):
    kind: Any = None
    metadata: Any = None
    items: list[_Item] | UnsetType | None = UNSET


_decode_metadata_list = msgspec.json.Decoder(_WireList[_WireObject]).decode
_decode_raw_list = msgspec.json.Decoder(_WireList[Raw]).decode
# Given a type such as these, `msgspec.json.decode` would analyse it again on every call.
_decode_text_map = msgspec.json.Decoder(dict[str, str] | None).decode
_decode_references = msgspec.json.Decoder(list[_WireReference] | None).decode


def is_secret(api_type: ApiType) -> bool:
    return api_type.kind.kind == SECRET.kind


def decode_document(body: bytes | Raw) -> Document:
    try:
        return msgspec.json.decode(body, type=dict)
    except _MALFORMED:
        raise build_bad_reply_error("a JSON object") from None


def with_type(document: Document, api_type: ApiType) -> Document:
    """Items of a list lack their type, and a metadata-only reply names another."""
    return document | {"apiVersion": api_type.api_version, "kind": api_type.kind.kind}


def decode_page(
    body: bytes,
    api_type: ApiType,
    fields: FieldSelection | None,
    annotations: DeclaredKeys = (),
    secret_annotations: DeclaredKeys = (),
) -> Page:
    try:
        if fields is None:
            try:
                return _decode_metadata_page(body, api_type, annotations, secret_annotations)
            except msgspec.ValidationError:
                pass  # a field of an odd type, which the slower way takes
        return _decode_document_page(body, api_type, fields, annotations, secret_annotations)
    except _MALFORMED:
        raise build_bad_reply_error("a list of objects") from None


def _decode_metadata_page(
    body: bytes, api_type: ApiType, annotations: DeclaredKeys, secret_annotations: DeclaredKeys
) -> Page:
    """The fast way, which builds only the fields of `_WireMetadata`."""
    listed = _decode_metadata_list(body)
    return _build_page(listed, _from_metadata(listed.items or [], api_type, annotations, secret_annotations))


def _decode_document_page(
    body: bytes,
    api_type: ApiType,
    fields: FieldSelection | None,
    annotations: DeclaredKeys,
    secret_annotations: DeclaredKeys,
) -> Page:
    """Parses one object at a time, since a page of them is many times larger parsed than as text."""
    listed = _decode_raw_list(body)
    resources = []
    for item in listed.items or []:
        document = msgspec.json.decode(item)
        if isinstance(document, dict):
            typed = with_type(document, api_type)
            resources.append(
                Resource.from_document(
                    typed, fields, annotations=annotations, secret_annotations=secret_annotations
                )
            )
    return _build_page(listed, resources)


def _build_page(listed: _WireList[Any], resources: list[Resource]) -> Page:
    kind = text_at(listed.kind)
    looks_like_list = listed.items is not UNSET or kind.endswith("List")
    # Read as an empty list, any other answer would prove objects absent that are not.
    if kind in ("Status", "Table") or not looks_like_list:
        raise build_bad_reply_error("a list of objects")
    return Page(
        resources=resources,
        kind=kind,
        resource_version=text_at(listed.metadata, "resourceVersion"),
        next_token=text_at(listed.metadata, "continue"),
    )


def _from_metadata(
    items: list[_WireObject], api_type: ApiType, declared: DeclaredKeys, secret_annotations: DeclaredKeys
) -> list[Resource]:
    kind = api_type.kind
    api_version = intern(api_type.api_version)
    secret = is_secret(api_type)
    no_annotations = Annotations.none_kept(declared, False)
    only_others = Annotations.none_kept(declared, True)
    resources = []
    for item in items:
        metadata = item.metadata
        namespace = intern(metadata.namespace) or None
        name = metadata.name or metadata.generate_name
        labels = _share_text_map(bytes(metadata.labels))
        annotations = no_annotations
        if metadata.annotations and secret:
            annotations = Annotations.of_secret(
                _share_annotations(metadata.annotations, secret_annotations), declared
            )
        elif metadata.annotations:
            annotations = _share_annotations(metadata.annotations, declared) or only_others
        references = _share_references(bytes(metadata.owner_references))
        deletion = NO_DELETION
        if metadata.finalizers or metadata.deletion_timestamp:
            deletion = read_deletion(metadata.finalizers, metadata.deletion_timestamp or "")
        # By position, since keywords are slower and this runs for every object of a cluster.
        resources.append(
            Resource(
                kind,
                api_version,
                namespace,
                name,
                metadata.uid,
                metadata.resource_version,
                labels,
                annotations,
                references,
                deletion,
            )
        )
    return resources


@lru_cache(_CACHE_SIZE)
def _share_text_map(text: bytes) -> Mapping[str, str]:
    pairs = _decode_text_map(text)
    if not pairs:
        return NOTHING
    return {intern(key): intern(value) for key, value in pairs.items()}


def _share_annotations(annotations: dict[str, Raw], declared: DeclaredKeys) -> Annotations | None:
    """None when the object has none of the declared ones."""
    selected = _select_declared(tuple(annotations), declared)
    if not selected:
        return None
    text = msgspec.json.encode({key: annotations[key] for key in selected})
    return _decode_annotations(text, declared, len(selected) < len(annotations))


@lru_cache(_CACHE_SIZE)
def _decode_annotations(text: bytes, declared: DeclaredKeys, has_others: bool) -> Annotations:
    return Annotations(_share_text_map(text), declared, has_others)


@lru_cache(_CACHE_SIZE)
def _select_declared(keys: tuple[str, ...], declared: DeclaredKeys) -> tuple[str, ...]:
    return tuple(key for key in keys if key.startswith(declared))


@lru_cache(_CACHE_SIZE)
def _share_references(text: bytes) -> tuple[Reference, ...]:
    references = []
    for entry in _decode_references(text) or ():
        api_version = intern(entry.api_version)
        kind = intern(entry.kind)
        name = intern(entry.name)
        uid = intern(entry.uid)
        blocking = bool(entry.block_owner_deletion)
        references.append(Reference(api_version, kind, name, uid, bool(entry.controller), blocking))
    return tuple(references)
