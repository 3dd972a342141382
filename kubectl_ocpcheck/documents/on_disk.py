"""Read what lies on the disk around a manifest, whether or not it was given with -f."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.decode import decode
from kubectl_ocpcheck.documents.errors import DocumentError
from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES
from kubectl_ocpcheck.documents.limits import MAX_WHOLE_BYTES
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import Document


class KustomizationFile(NamedTuple):
    """A kustomization or a Component."""

    path: str
    text: str
    document: Document | None  # None if it cannot be read

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def shown(self) -> str:
        return self.path.removeprefix(os.getcwd() + os.sep)

    def locate(self, path: str) -> str:
        """The real path of a file or folder that it names."""
        # The system refuses even to look for a name with a zero byte.
        return os.path.realpath(os.path.join(self.folder, path)) if path.isprintable() else ""


def find_git_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def read_text(path: str) -> str | None:
    """None if it cannot be read."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_WHOLE_BYTES:
            return None
        return decode(Path(path).read_bytes()).text
    except (OSError, DocumentError):
        return None


def read_documents(path: str) -> list[Any]:
    """The value of each document. A broken one is None, and a file that cannot be read has none."""
    return [document.value for document in parse_documents(read_text(path) or "")]


def read_kustomization(folder: str) -> KustomizationFile | None:
    paths = [os.path.join(folder, name) for name in KUSTOMIZATION_NAMES]
    path = next(filter(os.path.isfile, paths), None)
    if not folder or path is None:
        return None
    text = read_text(path)
    if text is None:
        return KustomizationFile(path, "", None)
    documents = parse_documents(text)
    if not documents:
        return KustomizationFile(path, text, {})
    value = documents[0].value
    return KustomizationFile(path, text, value if isinstance(value, dict) else None)
