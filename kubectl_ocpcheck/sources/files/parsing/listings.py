"""Read the files that say what other files are for: kustomizations, their plugins and PolicyGenerators."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.kustomize_patches import (
    KUSTOMIZATION_NAMES,
    PatchTarget,
    list_patch_entries,
    list_paths,
    list_written_fields,
)
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import Document, Path, from_pointer, list_at, mapping_at, text_at, value_at

_OWN_METADATA: Path = ("metadata",)
_ALL_METADATA: tuple[Path, ...] = (
    _OWN_METADATA,
    ("spec", "template", "metadata"),
    ("spec", "jobTemplate", "spec", "template", "metadata"),
)
# The start of a replacement's field path, up to the first step in brackets or with an escape.
_PLAIN_STEPS = re.compile(r"(?:[A-Za-z]+(?:\.|$))*")


class Addition(NamedTuple):
    """Fields that kustomize writes into objects."""

    target: PatchTarget
    fields: frozenset[Path]


# For what we do not model.
ANY_METADATA = Addition(
    PatchTarget(), frozenset((*place, name) for place in _ALL_METADATA for name in ("labels", "annotations"))
)


class PatchFile(NamedTuple):
    """A file of patches. Without a `target`, each names its own object."""

    path: str
    target: PatchTarget | None = None


class Kustomization(NamedTuple):
    """What one document says of other files. Their paths are as written, from the folder of the document."""

    resources: tuple[str, ...] = ()  # files, and folders with a kustomization
    helpers: tuple[str, ...] = ()  # components and plugins, which act on the resources
    components: tuple[str, ...] = ()  # they are among the helpers
    is_component: bool = False
    renames: bool = False  # it adds a prefix or a suffix to names
    patch_files: tuple[PatchFile, ...] = ()
    additions: tuple[Addition, ...] = ()
    policy_inputs: tuple[str, ...] = ()  # files and folders that a PolicyGenerator wraps


def parse_kustomization(document: Document, file_name: str) -> Kustomization | None:
    api_version = text_at(document, "apiVersion")
    if api_version.startswith("kustomize.config.k8s.io/") or (
        file_name in KUSTOMIZATION_NAMES and not api_version
    ):
        return _parse_kustomization_file(document)
    if api_version == "builtin":
        return _parse_patches([document, *list_patch_entries(document, ("paths",))])
    if text_at(document, "kind") == "PolicyGenerator":
        inputs = []
        for policy in list_at(document, "policies"):
            inputs += [text_at(manifest, "path") for manifest in list_at(policy, "manifests")]
        return Kustomization(policy_inputs=tuple(filter(None, inputs)))
    return None


def list_json_patch_fields(value: Any) -> Iterator[Path]:
    """The fields that a JSON patch writes, or needs to find. Any other value has none."""
    for operation in list_at(value):
        if text_at(operation, "op") in ("add", "replace", "copy", "move", "remove", "test"):
            yield from list_written_fields(operation.get("value"), from_pointer(text_at(operation, "path")))
            if source := text_at(operation, "from"):
                yield from_pointer(source)


def _parse_kustomization_file(document: Document) -> Kustomization:
    patching = _parse_patches(list_patch_entries(document))
    common = Addition(PatchTarget(), frozenset(_list_common_fields(document)))
    transformed = [ANY_METADATA] if list_paths(document, "transformers") else []
    return patching._replace(
        resources=list_paths(document, "resources", "bases"),
        helpers=list_paths(document, "components", "transformers", "generators"),
        components=list_paths(document, "components"),
        is_component=document.get("kind") == "Component",
        renames=bool(document.get("namePrefix") or document.get("nameSuffix")),
        additions=(*patching.additions, common, *transformed, *_list_replaced(document)),
    )


def _list_replaced(document: Document) -> Iterator[Addition]:
    """Where replacements may write. Which key they write, and in which object of a kind, stays unknown."""
    for replacement in list_at(document, "replacements"):
        if text_at(replacement, "path"):
            yield ANY_METADATA
        for target in list_at(replacement, "targets"):
            paths = [path for path in list_at(target, "fieldPaths") if isinstance(path, str)]
            yield Addition(PatchTarget(text_at(target, "select", "kind")), frozenset(map(_cut_path, paths)))


def _cut_path(field_path: str) -> Path:
    plain = _PLAIN_STEPS.findall(field_path.lstrip("."))[0]
    return tuple(filter(None, plain.split(".")))


def _parse_patches(entries: Iterable[Document]) -> Kustomization:
    files = []
    additions: list[Addition] = []
    for entry in entries:
        target = PatchTarget.from_entry(entry)
        if path := text_at(entry, "path"):
            files.append(PatchFile(path, target))
        additions += _list_inline_additions(text_at(entry, "patch"), target)
    return Kustomization(patch_files=tuple(files), additions=tuple(additions))


def _list_inline_additions(patch: str, target: PatchTarget | None) -> Iterator[Addition]:
    for parsed in parse_documents(patch):
        value = parsed.value
        if isinstance(value, dict):
            named = PatchTarget.from_merge_patch(value)
            yield Addition(target or named, frozenset(list_written_fields(value)))
        elif target:
            yield Addition(target, frozenset(list_json_patch_fields(value)))


def _list_common_fields(document: Document) -> Iterator[Path]:
    yield from _list_metadata_fields(mapping_at(document, "commonAnnotations"), "annotations", _ALL_METADATA)
    yield from _list_metadata_fields(mapping_at(document, "commonLabels"), "labels", _ALL_METADATA)
    for entry in list_at(document, "labels"):
        reaches_pods = value_at(entry, "includeSelectors") or value_at(entry, "includeTemplates")
        places = _ALL_METADATA if reaches_pods else (_OWN_METADATA,)
        yield from _list_metadata_fields(mapping_at(entry, "pairs"), "labels", places)


def _list_metadata_fields(entries: Document, map_name: str, places: tuple[Path, ...]) -> list[Path]:
    return [(*place, map_name, key) for place in places for key in entries]
