"""Decide whether a kustomization that builds a manifest could depend on a field that a repair changes.

This is no model of kustomize. It reads plain patches, and anything else rules a repair out.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.kustomize_patches import (
    PATCH_FIELDS,
    PatchTarget,
    list_patch_entries,
    list_written_fields,
)
from kubectl_ocpcheck.documents.on_disk import KustomizationFile, read_text
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import Document, Path, from_pointer, text_at
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.repairs.repair import ABSENT, Change, Repair

# These read no label or annotation of an object, and replace no map of them.
_HARMLESS_FIELDS = {
    *("apiVersion", "kind", "metadata", "resources", "bases", "components", "crds", "openapi"),
    *("namespace", "namePrefix", "nameSuffix", "images", "replicas", "sortOptions", "buildMetadata"),
    *("commonLabels", "commonAnnotations", "labels", "helmCharts", "helmGlobals"),
    *("configMapGenerator", "secretGenerator", "generatorOptions", "generators"),
}
_KEY_IN_SELECTOR = re.compile(r"(?:^|,)[ !]*([\w./-]+)")
_NAME: Path = ("metadata", "name")
_BY_HAND = "edit it by hand, and build the overlays"


class _NotFollowed(Exception):
    """A kustomization does something whose effect only a build would show."""


class _Patch(NamedTuple):
    """One patch of a kustomization."""

    file: str | None  # None if it is inline
    target: PatchTarget
    fields: list[Path]  # those that it writes, removes, tests or copies
    renames: bool = False


class Overlays:
    """What the kustomizations that build one file do with its objects."""

    def __init__(self, file: str, kustomizations: list[KustomizationFile]) -> None:
        self.builds_file = bool(kustomizations)
        self._doubt: str | None = None
        self._patches: list[tuple[str, _Patch]] = []  # each with the name of its kustomization
        self._selected_keys: dict[str, str] = {}  # likewise
        self._may_rename = False
        for kustomization in kustomizations:
            try:
                self._read(kustomization, file)
            except _NotFollowed as error:
                self._doubt = f"{kustomization.shown} {error}, so it may depend on this field; {_BY_HAND}"
                return

    def find_objection(self, resource: Resource, repair: Repair) -> str | None:
        if self._doubt:
            return self._doubt
        for change in repair.edits:
            if user := self._find_user(resource, change):
                return f"{user} uses this field too; edit both by hand, and build the overlays"
        return None

    def _read(self, kustomization: KustomizationFile, file: str) -> None:
        document = kustomization.document
        if document is None:
            raise _NotFollowed("cannot be read")
        for field, value in document.items():
            if value and field not in _HARMLESS_FIELDS and field not in PATCH_FIELDS:
                raise _NotFollowed(f"has `{field}`, which ocpcheck does not follow")
        if document.get("namePrefix") or document.get("nameSuffix"):
            self._may_rename = True
        for entry in list_patch_entries(document):
            for selector in ("labelSelector", "annotationSelector"):
                for key in _KEY_IN_SELECTOR.findall(text_at(entry, "target", selector)):
                    self._selected_keys[key] = kustomization.shown
            for patch in _read_patches(kustomization, entry):
                self._may_rename |= patch.renames
                if patch.file != file:  # a patch does not depend on itself
                    self._patches.append((kustomization.shown, patch))

    def _find_user(self, resource: Resource, change: Change) -> str | None:
        if user := self._selected_keys.get(str(change.path[-1])):
            return user
        assert resource.origin
        # A patch sees the Template, Policy or SyncSet, and not the object in it.
        is_wrapped = resource.context.is_wrapped and bool(resource.origin.item)
        if is_wrapped:
            change = change._replace(path=(*resource.origin.item, *change.path))
        for user, patch in self._patches:
            target = patch.target._replace(name="") if self._may_rename else patch.target
            may_fit = is_wrapped or resource.partial or target.may_fit(resource)
            if may_fit and any(_is_affected(field, change) for field in patch.fields):
                return user
        return None


def _is_affected(field: Path, change: Change) -> bool:
    """Whether the patched field holds the changed one, or is the one whose value goes."""
    patched = _drop_positions(field)
    changed = _drop_positions(change.path)
    if len(patched) < len(changed):
        return changed[: len(patched)] == patched
    return change.old is not ABSENT and patched[: len(changed)] == changed


def _drop_positions(path: Path) -> Path:
    """An earlier patch can shift the items of a list."""
    return tuple(step for step in path if isinstance(step, str) and step != "-")


def _read_patches(kustomization: KustomizationFile, entry: Document) -> Iterator[_Patch]:
    if entry.get("options"):
        raise _NotFollowed("has a patch with `options`, which ocpcheck does not follow")
    path = text_at(entry, "path")
    file = kustomization.locate(path) if path else None
    text = text_at(entry, "patch") if file is None else read_text(file)
    if text is None:
        raise _NotFollowed("has a patch that cannot be read")
    target = PatchTarget.from_entry(entry)
    for parsed in parse_documents(text):
        patch = parsed.value
        if isinstance(patch, list):
            fields = list(_list_pointers(patch))
            if ("kind",) in fields:
                raise _NotFollowed("has a patch that changes a kind")
            renames = any(field == _NAME[: len(field)] for field in fields)
            yield _Patch(file, target or PatchTarget(), fields, renames)
        elif isinstance(patch, dict) and "items" not in patch:
            yield _Patch(file, target or PatchTarget.from_merge_patch(patch), _list_merged_fields(patch))
        elif parsed.error or patch is not None:
            raise _NotFollowed("has a patch that cannot be read")


def _list_pointers(json_patch: list[Any]) -> Iterator[Path]:
    for operation in json_patch:
        yield from_pointer(text_at(operation, "path"))
        if source := text_at(operation, "from"):
            yield from_pointer(source)


def _list_merged_fields(patch: Document) -> list[Path]:
    if patch.get("$patch") == "delete":
        return []  # the object goes, whatever it holds
    # A directive such as `$patch: replace` acts on the map that holds it.
    return [path[:-1] if str(path[-1]).startswith("$") else path for path in list_written_fields(patch)]
