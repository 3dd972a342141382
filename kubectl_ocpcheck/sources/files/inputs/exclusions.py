"""The paths below a folder or in an archive that are not opened: tool folders, `vendor` and --exclude."""

import os
import re
from collections.abc import Sequence
from fnmatch import translate

from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES
from kubectl_ocpcheck.sources.files.inputs.entries import (
    SKIPPED_FOLDERS,
    Skipped,
    is_document_name,
    is_jinja_name,
)
from kubectl_ocpcheck.sources.files.inputs.layout import parse_dump_path
from kubectl_ocpcheck.sources.files.inputs.locations import is_within, to_location, walk_outwards


class Exclusions:
    """The globs of --exclude. They start at `folder`, or else at what -f names, and `*` crosses folders."""

    def __init__(self, globs: Sequence[str] = (), folder: str | None = None) -> None:
        self._folder = folder and to_location(folder)
        patterns = []
        for glob in globs:
            glob = glob.removeprefix("./").strip("/")
            # As in .gitignore, a leading `**/` stands for no folder too.
            patterns += [translate(glob), translate(glob.removeprefix("**/"))]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def excludes(self, path: str, location: str) -> bool:
        """`path` starts at what -f names."""
        if self._pattern is None:
            return False
        if self._folder:
            path = os.path.relpath(location, self._folder)
        return self._pattern.match(path) is not None

    def covers(self, location: str, given: str) -> bool:
        """Whether a config excludes a file outside the input. A folder around `given` does not count."""
        if not self._folder:
            return False
        paths = [each for each in walk_outwards(location) if not is_within(given, each)]
        return any(is_within(each, self._folder) and self.excludes("", each) for each in paths)

    def opens(self, name: str) -> bool:
        """Whether a file of that name is read."""
        return is_document_name(name) or is_jinja_name(name) or name in KUSTOMIZATION_NAMES

    def classify_folder(self, path: str, location: str) -> Skipped | None:
        """Why the folder is not opened. None if it is."""
        name = path.rpartition("/")[2]
        if name in SKIPPED_FOLDERS:
            return Skipped.FOLDER
        # In a dump, such a folder is a namespace or a pod of that name.
        if name == "vendor" and parse_dump_path(f"{location}/vendor.json") is None:
            return Skipped.VENDOR
        if self.excludes(path, location):
            return Skipped.EXCLUDED
        return None


class AnyEnding(Exclusions):
    """For input in which no file may be overlooked. Only logs and hidden files stay closed."""

    def opens(self, name: str) -> bool:
        return is_document_name(name) or not (name.startswith((".", "~$")) or name.endswith(".log"))
