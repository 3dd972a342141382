"""Find the `.ocpcheck.yaml` of a repository."""

import os
from collections.abc import Sequence
from pathlib import Path

from kubectl_ocpcheck.documents.on_disk import find_git_root
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.sources.files.dumps.units import detect_dump_on_disk
from kubectl_ocpcheck.sources.files.inputs.entries import is_archive_name

_NAME = ".ocpcheck.yaml"


def find_config(paths: Sequence[str]) -> str | None:
    """The one for what -f names. A must-gather is someone else's, so it never chooses its own checks."""
    inputs = [Path(os.path.realpath(path)) for path in paths if path != "-" and os.path.exists(path)]
    configs = sorted({config for each in inputs if (config := _search_upwards(each))})
    if not configs or any(map(_is_dump, inputs)):
        return None
    shown = [os.path.relpath(config) for config in configs]
    if len(shown) > 1:
        raise OcpcheckError(f"{shown[0]} and {shown[1]} both apply; choose one with --config")
    return shown[0]


def _search_upwards(start: Path) -> Path | None:
    own_folder = start if os.path.isdir(start) else start.parent
    git_root = find_git_root(own_folder)
    for folder in (own_folder, *own_folder.parents):
        config = folder / _NAME
        # Anyone can put a file in a shared folder such as /tmp.
        if os.path.isfile(config) and (git_root or folder == own_folder or _is_users(config)):
            return config
        if folder == git_root:
            break
    return None


def _is_users(file: Path) -> bool:
    return file.lstat().st_uid == os.getuid()


def _is_dump(path: Path) -> bool:
    """Whether it is an archive, lies in a dump, or holds the images of a must-gather."""
    if not os.path.isdir(path) and is_archive_name(path.name):
        return True
    images = path.glob("*/") if os.path.isfile(path / "timestamp") else ()
    return any(detect_dump_on_disk(str(folder)) for folder in (path, *path.parents, *images))
