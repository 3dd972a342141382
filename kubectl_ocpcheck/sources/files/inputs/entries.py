"""An input file, wherever it lies: which names count as one, and the limits on size."""

import re
import zlib
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from itertools import chain
from typing import NamedTuple

from kubectl_ocpcheck.documents import limits
from kubectl_ocpcheck.documents.errors import LIMIT, DocumentError
from kubectl_ocpcheck.model.fields import Path

MAX_FILE_BYTES = 1 << 30
LARGE_FILE_BYTES = 8 << 20  # a larger one is read in parts
CHUNK_BYTES = 1 << 18
MAX_DOCUMENT_BYTES = 8 << 30  # all the YAML and JSON in one archive
MAX_UNPACKED_BYTES = 100 << 30  # one archive, logs included
MAX_MEMBERS = 2_000_000
MAX_TIMESTAMP_BYTES = 1 << 20
MOST_FOLDER_LEVELS = 200  # deeper folders are not looked at, since an archive can name any depth

STDIN = "<stdin>"  # how `-f -` is shown
IMAGE_REFERENCES = "image-references"  # the file in which a part of the release payload lists its images
CHART = "Chart.yaml"
JINJA_SUFFIX = ".j2"
TIMESTAMP = "timestamp"  # the file in which oc notes when it collected a dump

UNREADABLE = "unreadable"
UNVERIFIED_INPUT = "passed-over"  # a code under `unverified`, which does not make the run incomplete

_DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
_ARCHIVE_SUFFIXES = (".tar", ".gz", ".tgz", ".xz", ".txz", ".bz2", ".tbz", ".tbz2", ".zip", ".zst")
# Emacs locks, macOS resource forks and Office locks keep the suffix of the file that they shadow.
_SHADOW_PREFIXES = (".#", "._", "~$")
FOLDERS_WITHOUT_OBJECTS = frozenset({".git", ".hg", ".svn", "__MACOSX"})
SKIPPED_FOLDERS = FOLDERS_WITHOUT_OBJECTS | {".history", ".terraform", ".tox", ".venv", "node_modules"}
# Such as `pod.yaml.bak` or `pods.json.gz`. A hidden one is an editor's.
_WRAPPED_DOCUMENT = re.compile(r"[^.].*\.(?:ya?ml|json)\.\w+", re.IGNORECASE)
# An archive that can hold many files, unlike `kubelet.log.gz`.
_ARCHIVE_OF_FILES = re.compile(r"[^.].*\.(?:tar(?:\.\w+)?|tgz|txz|tbz2?|zip)", re.IGNORECASE)


class Skipped(Enum):
    """A file or folder that is not opened. The value is its noun in a note."""

    FOLDER = "tool folder"
    ARCHIVE = "nested archive"
    WRAPPED = "wrapped YAML or JSON file"
    VENDOR = "vendored folder"
    EXCLUDED = "excluded path"
    SIGN = "sign"  # it holds no objects, but its name shows whose repository this is. No note counts it


class FileError(NamedTuple):
    """Why a file, or a part of it, cannot be read."""

    code: str
    reason: str
    line: int | None = 1  # if None, it is looked up from `document` and `path`
    document: int = 0
    path: Path = ()
    # True if the broken text was surely meant as an object. Otherwise the file's place decides.
    certain: bool = True
    untyped: bool = False  # the document parses, and only lacks its apiVersion or its kind
    foreign: bool = False  # the document has none of the keys that tell a manifest


class InputFile(NamedTuple):
    """A file that is to be read: one on disk, a member of an archive, or stdin."""

    shown: str  # as the user would write it
    location: str  # where it really lies; see `locations`
    size: int = 0
    data: bytes | None = None  # None for a plain file, which is read when its turn comes
    named: bool = False  # the user gave this very file
    error: FileError | None = None
    is_timestamp: bool = False  # an archive's TIMESTAMP file, which holds no documents
    skipped: Skipped | None = None  # it only stands for something that is not opened
    compressed_chunks: tuple[bytes, ...] = ()  # a large file from a stream has these, and empty `data`

    def failed(self, code: str, reason: str) -> "InputFile":
        return self._replace(size=0, data=b"", error=FileError(code, reason))

    def fill_from(self, read: Callable[[int], bytes]) -> "InputFile":
        """The file with all that a stream gives. Raises DocumentError."""
        chunks = iter(partial(read, CHUNK_BYTES), b"")
        start = []
        size = 0
        for chunk in chunks:
            start.append(chunk)
            size += len(chunk)
            if size > LARGE_FILE_BYTES:
                return self._fill_compressed(chain(start, chunks))
        return self._replace(size=size, data=b"".join(start))

    def _fill_compressed(self, chunks: Iterator[bytes]) -> "InputFile":
        compressed = []
        size = 0
        for chunk in chunks:
            compressed.append(zlib.compress(chunk, level=1))
            size += len(chunk)
            if size > MAX_FILE_BYTES:
                raise build_size_error()
        return self._replace(size=size, data=b"", compressed_chunks=tuple(compressed))

    def read(self) -> bytes:
        """All its bytes at once. Raises DocumentError."""
        if self.size > limits.MAX_WHOLE_BYTES:
            raise build_whole_size_error()
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        """Its bytes, which for a large file come a few at a time. Raises DocumentError."""
        if self.error:
            raise DocumentError(self.error.code, self.error.reason)
        if self.size > MAX_FILE_BYTES:
            raise build_size_error()
        if self.compressed_chunks:
            yield from map(zlib.decompress, self.compressed_chunks)
        elif self.data is not None:
            yield self.data
        else:
            yield from self._read_chunks_from_disk()

    def _read_chunks_from_disk(self) -> Iterator[bytes]:
        try:
            with open(self.shown, "rb", buffering=0) as file:
                if self.size <= LARGE_FILE_BYTES:
                    yield file.read()
                else:
                    yield from iter(partial(file.read, CHUNK_BYTES), b"")
        except OSError as error:
            raise DocumentError(UNREADABLE, describe_os_error(error)) from None


def build_size_error() -> DocumentError:
    reason = f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GiB for one file"
    return DocumentError(LIMIT, f"{reason}; split it, for instance by namespace")


def build_whole_size_error() -> DocumentError:
    reason = f"it is larger than the limit of {limits.MAX_WHOLE_BYTES >> 20} MiB"
    return DocumentError(LIMIT, f"{reason} for a file that is not as `oc get` writes it; split it")


def describe_os_error(error: OSError) -> str:
    advice = "get the right to read it" if isinstance(error, PermissionError) else "repair it"
    return f"cannot be read ({error.strerror or 'input error'}); {advice}, or leave it out"


def to_shown_name(path: str) -> str:
    return STDIN if path == "-" else path


def is_document_name(name: str) -> bool:
    return name.lower().endswith(_DOCUMENT_SUFFIXES) and not name.startswith(_SHADOW_PREFIXES)


def is_jinja_name(name: str) -> bool:
    return name.lower().endswith((".yaml.j2", ".yml.j2")) and not name.startswith(_SHADOW_PREFIXES)


def classify_skipped(name: str) -> Skipped | None:
    """What a file that is not read counts as. None if it is of no interest."""
    if _ARCHIVE_OF_FILES.fullmatch(name):
        return Skipped.ARCHIVE
    if _WRAPPED_DOCUMENT.fullmatch(name):
        return Skipped.WRAPPED
    if name == IMAGE_REFERENCES or name.endswith(JINJA_SUFFIX):
        return Skipped.SIGN
    return None


def may_hold_objects(name: str) -> bool:
    return is_document_name(name) or classify_skipped(name) not in (None, Skipped.SIGN)


def is_archive_name(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES) and not name.startswith(_SHADOW_PREFIXES)
