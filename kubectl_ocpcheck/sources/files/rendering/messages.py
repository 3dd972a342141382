"""Read the message of a failed build."""

import os
import re

from kubectl_ocpcheck.model.text import shorten_message
from kubectl_ocpcheck.sources.files.rendering.builds import Build
from kubectl_ocpcheck.sources.files.rendering.references import NEEDS_PLUGIN
from kubectl_ocpcheck.sources.files.rendering.secrets import HIDDEN, hide_values

_OBSTACLES = {
    "external plugins disabled": NEEDS_PLUGIN,
    "must specify --enable-helm": NEEDS_PLUGIN,
    "but missing in charts/ directory": "lacks a dependency that `helm dependency build` would fetch",
    "chart requires kubeVersion": "is for another Kubernetes version than this Helm assumes",
    "library charts are not installable": "is a library",
}
_LONGEST_MESSAGE = 400
_MISSING_FILE = re.compile(r"evalsymlink failure on '(?P<path>[^'\n]+)' : lstat [^\n]+: no such file")
# Warnings, the way from our wrapper to the folder that failed, and guesses that follow the real cause.
_BEFORE_THE_CAUSE = re.compile(
    r"\A(?:.*(?:recursed accumulation of path|couldn't make target for path) '(?P<folder>[^\n]*?)'\"?: "
    r"|.*?^[Ee]rror: )(?:accumulating \w+: (?:accumulation err=')?)?",
    re.DOTALL | re.MULTILINE,
)
_AFTER_THE_CAUSE = re.compile(r"': must build at directory:.*|\s+Use --debug flag.*", re.DOTALL)
# Each is followed by a quotation that is long, or from a file whose values `hide_values` cannot know.
_QUOTATIONS = (
    re.compile(r"(with config: )`\n.*\n`", re.DOTALL),
    re.compile(r"(map)\[.*\]", re.DOTALL),
    re.compile(
        r"(patch from |node contents:|literal source|for value |unknown anchor |in object |unmarshal !!\w+ "
        r"|invalid map key:|env source files: \[[^\]]*\]: (?!security)).*",
        re.DOTALL,
    ),
)


def find_obstacle(stderr: str) -> str | None:
    """What the build needs and may not have. None if the files themselves are wrong."""
    return next((obstacle for sign, obstacle in _OBSTACLES.items() if sign in stderr), None)


def summarise_failure(stderr: str, build: Build) -> str:
    if missing := _MISSING_FILE.search(stderr):
        path = os.path.relpath(missing["path"])
        # kustomize also looks for a file under a literal or a patch that it did not recognise.
        if "loading KV pairs" in stderr or ":" in path:
            path = hide_values(path, build)
        return f"{path}: no such file or directory"
    start = _BEFORE_THE_CAUSE.match(stderr)
    cause = _AFTER_THE_CAUSE.sub("", stderr[start.end() :] if start else stderr)
    for quotation in _QUOTATIONS:
        cause = quotation.sub(lambda found: f"{found[1].rstrip()} {HIDDEN}", cause)
    cause = shorten_message(hide_values(cause.replace(f"{os.getcwd()}/", ""), build), _LONGEST_MESSAGE)
    if start and start["folder"] not in (None, build.folder):
        return f"in {os.path.relpath(start['folder'])}: {cause}"
    return cause
