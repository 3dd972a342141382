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

_NEEDS_REMOTE = "needs a remote file"
NEEDS_PLUGIN = "needs a plugin of kustomize"

_RESOURCE_FIELDS = ("resources", "bases", "components")
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
# These hold text for objects. A URL in any other field counts as one that would be fetched.
_DATA_FIELDS = frozenset({"annotations", "commonAnnotations", "literals", "patch", "sourceValue", "value"})
_URL = re.compile(r"https?://", re.IGNORECASE)
_GIT_REPOSITORY = re.compile(r"git::|gh:|[\w+.-]+://|[\w.-]+@.*[/:]|github\.com[/:]", re.IGNORECASE)
# Any other field of a kustomization could write a URL into the plugins that it lists.
_HARMLESS_FIELDS = {"apiVersion", "kind", "metadata", "resources", "namespace", "namePrefix", "nameSuffix"}


@dataclass
class Needs:
    """What one kustomization reads, or a whole build. Files and folders are locations."""

    files: set[str] = field(default_factory=set)  # the output takes their place
    folders: set["Folder"] = field(default_factory=set)
    prefixes: set[str] = field(default_factory=set)  # these two are added to names
    suffixes: set[str] = field(default_factory=set)
    obstacle: str | None = None  # why it is read unrendered; the words follow "it"
    unreadable: str | None = None  # a file that may hold a URL, for all we can tell

    def add(self, other: "Needs") -> None:
        self.files |= other.files
        self.folders |= other.folders
        self.prefixes |= other.prefixes
        self.suffixes |= other.suffixes
        self.obstacle = self.obstacle or other.obstacle
        self.unreadable = self.unreadable or other.unreadable


class Folder(NamedTuple):
    """A folder that a kustomization lists."""

    location: str
    holds_plugins: bool = False  # it is listed as generators or transformers, so its resources are such


class References:
    """Reads each kustomization once."""

    def __init__(self) -> None:
        self._needs: dict[Folder, Needs] = {}

    def follow(self, start: str) -> Needs:
        total = Needs(folders={Folder(start)})
        followed: set[Folder] = set()
        while waiting := total.folders - followed:
            for folder in sorted(waiting):
                if folder not in self._needs:
                    self._needs[folder] = _read_needs(folder)
                total.add(self._needs[folder])
            followed |= waiting
        return total


def _read_needs(folder: Folder) -> Needs:
    kustomization = read_kustomization(folder.location)
    if kustomization is None:
        return Needs()
    needs = Needs(files={os.path.realpath(kustomization.path)})
    document = kustomization.document
    if document is None:
        needs.unreadable = kustomization.path
        return needs
    needs.prefixes.add(text_at(document, "namePrefix"))
    needs.suffixes.add(text_at(document, "nameSuffix"))
    if folder.holds_plugins and document.keys() - _HARMLESS_FIELDS:
        needs.obstacle = "patches the settings of its plugins"
    _add_settings(needs, kustomization, document)
    for entry in _list_entries(document, _RESOURCE_FIELDS):
        _add_entry(needs, kustomization, entry, is_plugin=folder.holds_plugins)
    for entry in _list_entries(document, _PLUGIN_FIELDS):
        if ": " in entry or "\n" in entry or entry.lstrip().startswith("{"):
            _add_plugins(needs, kustomization, entry, kustomization.path)
        else:
            _add_entry(needs, kustomization, entry, is_plugin=True)
    return needs


def _list_entries(document: Document, fields: tuple[str, ...]) -> Iterator[str]:
    """kustomize takes a field's name in any case."""
    for key, entries in document.items():
        if str(key).casefold() in fields:
            yield from (entry for entry in list_at(entries) if isinstance(entry, str))


def _add_entry(needs: Needs, kustomization: KustomizationFile, entry: str, is_plugin: bool) -> None:
    location = kustomization.locate(entry)
    if os.path.isfile(location):
        needs.files.add(location)
        if is_plugin:
            _add_plugins(needs, kustomization, read_text(location), location)
    elif _GIT_REPOSITORY.match(entry):
        needs.obstacle = _NEEDS_REMOTE
    else:
        needs.folders.add(Folder(location, holds_plugins=is_plugin))


def _add_plugins(needs: Needs, kustomization: KustomizationFile, text: str | None, path: str) -> None:
    documents = parse_documents(text or "")
    if text is None or any(document.error for document in documents):
        needs.unreadable = path
        return
    for document in documents:
        _add_settings(needs, kustomization, document.value)


def _add_settings(needs: Needs, kustomization: KustomizationFile, settings: Any) -> None:
    """`settings` are those of a kustomization or of a plugin."""
    if _has_url(settings):
        needs.obstacle = _NEEDS_REMOTE
    for patch in (settings, *list_patch_entries(settings), *list_patch_entries(settings, ("paths",))):
        location = kustomization.locate(text_at(patch, "path"))
        if os.path.isfile(location):
            needs.files.add(location)


def _has_url(value: Any, field: str = "") -> bool:
    if isinstance(value, dict):
        return any(_has_url(item, str(key)) for key, item in value.items() if key not in _DATA_FIELDS)
    if isinstance(value, list):
        return any(_has_url(item, field) for item in value)
    if not isinstance(value, str):
        return False
    is_key_and_url = field.casefold() == "files" and _URL.match(value.partition("=")[2])
    return bool(is_key_and_url or _URL.match(value))
