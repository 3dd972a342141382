"""Split what a build wrote into its documents, each with the file that it came from."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from kubectl_ocpcheck.documents.on_disk import read_documents
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import list_at, text_at, value_at
from kubectl_ocpcheck.sources.files.inputs.entries import CHART
from kubectl_ocpcheck.sources.files.inputs.locations import to_location
from kubectl_ocpcheck.sources.files.rendering.builds import Build

_HELM_SOURCE = re.compile(r"^---\n# Source: [^/\n]+/(.+)\n", re.MULTILINE)
# kustomize always writes YAML in this one style, with sorted keys.
_ORIGIN = re.compile(
    r"^metadata:\n(?P<heading>  annotations:\n)(?P<before>(?:    .*\n|\n)*?)"
    r"    config\.kubernetes\.io/origin: \|\n(?P<origin>(?:      .*\n)+)",
    re.MULTILINE,
)


class Output(NamedTuple):
    """One document of a build."""

    source: str | None  # the location of a file; None if a patch replaced all annotations, with our own
    text: str


def split_helm_output(text: str, build: Build) -> Iterator[Output]:
    _, *pieces = _HELM_SOURCE.split(text)
    paths, documents = pieces[::2], pieces[1::2]
    sources = {path: _locate_source(*_enter_subcharts(build.folder, path), build) for path in set(paths)}
    for path, document in zip(paths, documents, strict=True):
        yield Output(sources[path], document)


def _enter_subcharts(folder: str, path: str) -> tuple[str, str]:
    """Helm writes a subchart's alias or name in the path, and its folder may be called anything."""
    while path.startswith("charts/"):
        _, alias, rest = path.split("/", 2)
        dependencies = list_at(_read_chart(folder), "dependencies")
        name = next(
            (text_at(each, "name") for each in dependencies if text_at(each, "alias") == alias), alias
        )
        subcharts = sorted(str(each) for each in Path(folder).glob("charts/*/"))
        found = next((each for each in subcharts if text_at(_read_chart(each), "name") == name), None)
        if found is None:
            break
        folder, path = found, rest
    return folder, path


def _read_chart(folder: str) -> Any:
    return value_at(read_documents(os.path.join(folder, CHART)), 0)


def split_kustomize_output(text: str, build: Build, wrapper_folder: str) -> Iterator[Output]:
    """Without the annotation that we asked for, which no cluster would get."""
    for document in filter(None, re.split(r"(?m)^---\n", text)):
        found = _ORIGIN.search(document)
        if not found:
            yield Output(None, document)
            continue
        [origin] = parse_documents(dedent(found["origin"]))
        rest = document[found.end() :]
        has_others = found["before"] or rest.startswith("    ")
        kept = document[: found.end("before") if has_others else found.start("heading")]
        path = text_at(origin.value, "path") or text_at(origin.value, "configuredIn")
        is_lost = text_at(origin.value, "configuredBy", "kind").endswith("Transformer")
        yield Output(None if is_lost else _locate_source(wrapper_folder, path, build), kept + rest)


def _locate_source(folder: str, path: str, build: Build) -> str:
    """The build's own file stands for a source that is not on the disk, as in a packed subchart."""
    # The tools write UTF-8 in any locale.
    location = to_location(os.path.join(folder, os.fsdecode(path.encode(errors="surrogateescape"))))
    return location if os.path.isfile(location) else build.file.location
