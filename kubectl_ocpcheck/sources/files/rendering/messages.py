"""Read the message of a failed build. The tools quote their input, which can hold a Secret's value."""

import os
import re
from collections.abc import Iterator
from typing import Any

from kubectl_ocpcheck.documents.on_disk import read_text
from kubectl_ocpcheck.documents.parse import parse_documents
from kubectl_ocpcheck.model.text import collapse_whitespace, shorten_message
from kubectl_ocpcheck.sources.files.rendering.builds import Build
from kubectl_ocpcheck.sources.files.rendering.references import NEEDS_PLUGIN

_OBSTACLES = {
    "external plugins disabled": NEEDS_PLUGIN,
    "must specify --enable-helm": NEEDS_PLUGIN,
    "but missing in charts/ directory": "lacks a dependency that `helm dependency build` would fetch",
    "library charts are not installable": "is a library",
}
_LONGEST_MESSAGE = 400
_HIDDEN = "..."
# Warnings, the way from our wrapper to the folder that failed, and guesses that follow the real cause.
_BEFORE_THE_CAUSE = re.compile(
    r"\A(?:.*(?:recursed accumulation of path|couldn't make target for path) '(?P<folder>[^\n]*?)'\"?: "
    r"|.*?^[Ee]rror: )(?:accumulating \w+: (?:accumulation err=')?)?",
    re.DOTALL | re.MULTILINE,
)
_MISSING_FILE = re.compile(r"evalsymlink failure on '(?P<path>[^'\n]+)' : lstat [^\n]+: no such file")
_AFTER_THE_CAUSE = re.compile(r"': must build at directory:.*|\s+Use --debug flag.*", re.DOTALL)
# After each of these a tool quotes its input. That runs to the end, but for a plugin's settings.
_QUOTED_SETTINGS = re.compile(r" with config: `\n.*\n`", re.DOTALL)
_QUOTED_INPUT = re.compile(
    r"(patch from |node contents:|literal source|for value |unknown anchor |iterate over |in object "
    r"|unmarshal !!\w+ |invalid map key:|env source files: \[[^\]]*\]: (?!security)"
    r"|map\[|\[patch: ).*",
    re.DOTALL,
)
_SECRET_KEY = re.compile(r"^(?:data|stringData|literals)$|(?:pass\w*|secret|token|key|credentials?)$", re.I)
_SHORTEST_SECRET = 4  # to hide a shorter value would hide ordinary words


def find_obstacle(stderr: str) -> str | None:
    """What the build needs and may not have. None if the files themselves are wrong."""
    return next((obstacle for sign, obstacle in _OBSTACLES.items() if sign in stderr), None)


def summarise_failure(stderr: str, build: Build) -> str:
    if missing := _MISSING_FILE.search(stderr):
        return f"{os.path.relpath(missing['path'])}: no such file or directory"
    start = _BEFORE_THE_CAUSE.match(stderr)
    cause = _AFTER_THE_CAUSE.sub("", stderr[start.end() :] if start else stderr)
    cause = _QUOTED_INPUT.sub(lambda quote: f"{quote[1].rstrip()} {_HIDDEN}", _QUOTED_SETTINGS.sub("", cause))
    for secret in sorted(_find_secrets(build), key=len, reverse=True):
        cause = re.sub(rf"(?<![\w/]){re.escape(secret)}(?!\w|\.ya?ml)", _HIDDEN, cause)
    cause = shorten_message(collapse_whitespace(cause).replace(f"{os.getcwd()}/", ""), _LONGEST_MESSAGE)
    if start and start["folder"] not in (None, build.folder):
        return f"in {os.path.relpath(start['folder'])}: {cause}"
    return cause


def _find_secrets(build: Build) -> set[str]:
    """A chart's `fail` and `required` can quote any value."""
    secrets: set[str] = set()
    for location in (*build.inputs, f"{build.folder}/values.yaml"):
        for document in parse_documents(read_text(location) or ""):
            secrets.update(_list_secrets(document.value, is_secret=False))
    return {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}


def _list_secrets(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _list_secrets(item, is_secret or _SECRET_KEY.search(str(key)) is not None)
    elif isinstance(value, list):
        for item in value:
            yield from _list_secrets(item, is_secret)
    elif is_secret and not isinstance(value, bool | None):
        yield str(value).strip()
