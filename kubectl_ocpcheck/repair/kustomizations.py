"""Find on the disk the kustomizations that build a file, also those that were not given with -f."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES, list_patch_entries, list_paths
from kubectl_ocpcheck.documents.on_disk import KustomizationFile, find_git_root, read_kustomization
from kubectl_ocpcheck.model.fields import text_at

_SKIPPED_FOLDERS = (".git", ".terraform", ".tox", ".venv", "node_modules")
# Outside Git nothing marks the root, so the search goes only as far as `overlays/prod` beside `base`.
_DEPTH_OUTSIDE_GIT = 2


class KustomizationFinder:
    """Searches each repository once."""

    def __init__(self) -> None:
        self._searched: set[Path] = set()
        self._by_folder: dict[str, KustomizationFile | None] = {}
        self._users: dict[str, list[KustomizationFile]] = defaultdict(list)  # by the path that they name
        self._unreadable: list[KustomizationFile] = []

    def find_builders(self, file: str, given: Iterable[str]) -> list[KustomizationFile]:
        """Those that list the file, those that list them, and so on, with the components of each.

        `given` are kustomizations of the input, which may lie outside the file's repository.
        """
        for path in sorted(given):
            self._read(os.path.dirname(path))
        self._search_around(Path(file))
        builders: dict[str, KustomizationFile] = {}
        waiting = [file]
        while waiting:
            for user in self._find_users(waiting.pop()):
                if user.path not in builders:
                    builders[user.path] = user
                    waiting.append(user.folder)
        self._add_components(builders)
        return list(builders.values())

    def _find_users(self, path: str) -> Iterator[KustomizationFile]:
        yield from self._users.get(path, ())
        for each in self._unreadable:
            if Path(path).is_relative_to(each.folder) or os.path.basename(path) in each.text:
                yield each

    def _add_components(self, builders: dict[str, KustomizationFile]) -> None:
        waiting = list(builders.values())
        while waiting:
            parent = waiting.pop()
            for name in list_paths(parent.document or {}, "components"):
                folder = parent.locate(name)
                # A remote component acts on the objects too, and cannot be read.
                component = self._read(folder) or KustomizationFile(f"the component {name}", "", None)
                if component.path not in builders:
                    builders[component.path] = component
                    waiting.append(component)

    def _search_around(self, file: Path) -> None:
        if root := find_git_root(file.parent):
            self._search(root)
            return
        for folder in file.parents:
            if self._read(str(folder)):
                self._search(folder.parent, _DEPTH_OUTSIDE_GIT)

    def _search(self, root: Path, depth: int | None = None) -> None:
        if root in self._searched:
            return
        self._searched.add(root)
        for folder, subfolders, files in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS)
            if depth is not None and len(Path(folder).relative_to(root).parts) == depth:
                subfolders.clear()
            if any(name in files for name in KUSTOMIZATION_NAMES):
                self._read(folder)

    def _read(self, folder: str) -> KustomizationFile | None:
        if folder not in self._by_folder:
            self._by_folder[folder] = kustomization = read_kustomization(folder)
            if kustomization:
                self._index(kustomization)
        return self._by_folder[folder]

    def _index(self, kustomization: KustomizationFile) -> None:
        document = kustomization.document
        if document is None:
            self._unreadable.append(kustomization)
            return
        patch_files = [text_at(entry, "path") for entry in list_patch_entries(document)]
        for name in filter(None, (*list_paths(document, "resources", "bases", "components"), *patch_files)):
            self._users[kustomization.locate(name)].append(kustomization)
