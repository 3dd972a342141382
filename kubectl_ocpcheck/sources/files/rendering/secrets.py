"""Hide the values that a tool quotes from its input, since any of them can be a secret."""

import os
import re
from collections.abc import Iterator
from glob import escape, glob
from typing import Any

from kubectl_ocpcheck.documents.on_disk import read_documents
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.fields import text_at
from kubectl_ocpcheck.sources.files.rendering.builds import Build

HIDDEN = "..."

_WORD = re.compile(r"[^\W_]{4,}")  # to hide a shorter one would garble the tool's own words
_KINDS_WITH_SECRETS = ("", "Secret", "List", "Kustomization", "Component")
_SECRET_FIELDS = ("data", "stringData", "literals")
# These name an object, a field or a file, which is what a message is about.
_NAMING_FIELDS = frozenset(
    {"apiVersion", "kind", "name", "namespace", "op", "path", "behavior", "fieldPath", "fieldPaths", "target"}
    | {"resources", "bases", "components", "configMapGenerator"}
)
_FILE_NAME = re.compile(r"[\w./-]+")


def hide_values(message: str, build: Build) -> str:
    """Word by word, since the tools also quote parts of a value, and escape the characters between them."""
    values = set(_list_chart_values(build) if build.tool == "helm" else _list_kustomize_values(build))
    words = {word for value in values for word in _WORD.findall(value)} - {"Values"}
    for location in (build.file.location, *build.needs.files):
        words.difference_update(_WORD.findall(location))
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= 4 and not _WORD.fullmatch(value):
            message = message.replace(value, HIDDEN)
    return _WORD.sub(lambda word: HIDDEN if word[0] in words else word[0], message)


def _list_chart_values(build: Build) -> Iterator[str]:
    for path in glob(os.path.join(escape(build.folder), "**", "values.yaml"), recursive=True):
        yield from _list_scalars(read_documents(path))


def _list_kustomize_values(build: Build) -> Iterator[str]:
    for location in build.needs.files:
        for document in read_documents(location):
            is_plugin = text_at(document, "apiVersion") == "builtin"
            if is_plugin or text_at(document, "kind") in _KINDS_WITH_SECRETS:
                yield from _list_settings(document)


def _list_settings(value: Any, field: str = "") -> Iterator[str]:
    """The values of a Secret, a kustomization or a patch, and of the patches and plugins written inside."""
    if field in _SECRET_FIELDS:
        yield from _list_scalars(value)
    elif isinstance(value, dict):
        for key in value.keys() - _NAMING_FIELDS:
            yield from _list_settings(value[key], key)
    elif isinstance(value, list):
        for item in value:
            yield from _list_settings(item, field)
    elif field == "value" or not isinstance(value, str):
        yield from _list_scalars(value)
    elif ": " in value or value.lstrip().startswith(("{", "[")):
        for document in parse_documents(value):
            is_nested = isinstance(document.value, dict | list)
            yield from _list_settings(document.value) if is_nested else [value]
    elif not _FILE_NAME.fullmatch(value):
        yield value.partition("=")[2] or value  # a literal, written under `files` by mistake


def _list_scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _list_scalars(item)
    elif not isinstance(value, bool | None):
        yield str(value).strip()
