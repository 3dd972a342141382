"""Follow what a kustomization refers to. kustomize has no flag that keeps it from fetching a URL."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.kustomize_patches import list_patch_entries
from kubectl_ocpcheck.documents.on_disk import KustomizationFile, read_kustomization, read_text
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import Document, list_at, text_at

NEEDS_REMOTE = "needs a remote file"
NEEDS_PLUGIN = "needs a plugin of kustomize"

_RESOURCE_FIELDS = ("resources", "bases", "components")
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
# These hold text for objects. A URL in any other field counts as one that would be fetched.
_DATA_FIELDS = frozenset({"annotations", "commonAnnotations", "literals", "patch", "sourceValue", "value"})
_URL = re.compile(r"(?:[^=\n]*=)?https?://", re.IGNORECASE)  # a generator's file can be KEY=URL
_GIT_REPOSITORY = re.compile(r"git::|gh:|[\w+.-]+://|[\w.-]+@|github\.com[/:]", re.IGNORECASE)


class Needs(NamedTuple):
    """What the build of one kustomization reads."""

    folders: frozenset[str]  # those with a kustomization, its own too
    files: frozenset[str]
    obstacle: str | None
    error: str | None


class _Folder(NamedTuple):
    """A folder that a kustomization lists."""

    location: str
    holds_plugins: bool = False  # it is listed as generators or transformers, so its resources are such


@dataclass
class _Listing:
    """What one kustomization names itself."""

    folders: list[_Folder] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    obstacle: str | None = None
    error: str | None = None
    is_component: bool = False


class References:
    """Reads each kustomization once."""

    def __init__(self) -> None:
        self._listings: dict[_Folder, _Listing] = {}

    def is_component(self, folder: str) -> bool:
        return self._read(_Folder(folder)).is_component

    def follow(self, start: str) -> Needs:
        reached: dict[_Folder, _Listing] = {}
        waiting = [_Folder(start)]
        while waiting:
            folder = waiting.pop()
            if folder not in reached:
                reached[folder] = self._read(folder)
                waiting += reached[folder].folders
        listings = reached.values()
        return Needs(
            folders=frozenset(folder.location for folder in reached),
            files=frozenset(file for listing in listings for file in listing.files),
            obstacle=next((listing.obstacle for listing in listings if listing.obstacle), None),
            error=next((listing.error for listing in listings if listing.error), None),
        )

    def _read(self, folder: _Folder) -> _Listing:
        if folder not in self._listings:
            kustomization = read_kustomization(folder.location)
            self._listings[folder] = _list(kustomization, folder) if kustomization else _Listing()
        return self._listings[folder]


def _list(kustomization: KustomizationFile, folder: _Folder) -> _Listing:
    listing = _Listing(files=[os.path.realpath(kustomization.path)])
    document = kustomization.document
    if document is None:
        listing.error = _describe_unreadable(kustomization.path)
        return listing
    listing.is_component = document.get("kind") == "Component"
    if folder.holds_plugins and document.keys() - {"apiVersion", "kind", "resources"}:
        listing.obstacle = NEEDS_PLUGIN  # a patch could give one of them a URL
    _add_settings(listing, kustomization, document)
    for entry in _list_entries(document, _RESOURCE_FIELDS):
        _add_entry(listing, kustomization, entry, is_plugin=folder.holds_plugins)
    for entry in _list_entries(document, _PLUGIN_FIELDS):
        if ": " in entry or entry.lstrip().startswith("{"):
            _add_plugins(listing, kustomization, entry, kustomization.path)
        else:
            _add_entry(listing, kustomization, entry, is_plugin=True)
    return listing


def _list_entries(document: Document, fields: tuple[str, ...]) -> Iterator[str]:
    """kustomize takes a field's name in any case."""
    for key, entries in document.items():
        if str(key).casefold() in fields:
            yield from (entry for entry in list_at(entries) if isinstance(entry, str))


def _add_entry(listing: _Listing, kustomization: KustomizationFile, entry: str, is_plugin: bool) -> None:
    location = kustomization.locate(entry)
    if os.path.isfile(location):
        listing.files.append(location)
        if is_plugin:
            _add_plugins(listing, kustomization, read_text(location), location)
    elif _GIT_REPOSITORY.match(entry):
        listing.obstacle = NEEDS_REMOTE
    else:
        listing.folders.append(_Folder(location, holds_plugins=is_plugin))


def _add_plugins(listing: _Listing, kustomization: KustomizationFile, text: str | None, path: str) -> None:
    documents = parse_documents(text or "")
    if text is None or any(document.error for document in documents):
        listing.error = _describe_unreadable(path)
        return
    for document in documents:
        _add_settings(listing, kustomization, document.value)


def _add_settings(listing: _Listing, kustomization: KustomizationFile, settings: Any) -> None:
    """`settings` are those of a kustomization or of a plugin."""
    if _has_url(settings):
        listing.obstacle = NEEDS_REMOTE
    for patch in (settings, *list_patch_entries(settings), *list_patch_entries(settings, ("paths",))):
        location = kustomization.locate(text_at(patch, "path"))
        if os.path.isfile(location):
            listing.files.append(location)


def _has_url(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_has_url(item) for key, item in value.items() if key not in _DATA_FIELDS)
    if isinstance(value, list):
        return any(map(_has_url, value))
    return isinstance(value, str) and _URL.match(value) is not None


def _describe_unreadable(path: str) -> str:
    return f"{os.path.relpath(path)} cannot be read as YAML"
