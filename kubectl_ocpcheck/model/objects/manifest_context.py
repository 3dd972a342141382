"""How a manifest is written, where it says less than the object that a cluster will get."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from kubectl_ocpcheck.model.fields import ANY_KEY, Path

# What lists or wraps a manifest: a kustomization, an ACM Policy, an OpenShift Template or a Hive SyncSet.
AppliedBy = Literal["kustomization", "policy", "template", "syncset"]
BuildTool = Literal["kustomize", "helm"]

# A template action, a Jinja statement, or a variable such as `${NAME}` or kustomize's `$(NAME)`.
# A bare `$NAME` counts only in the last word, since scripts and prose have dollar signs too.
_PLACEHOLDER = re.compile(r"\{\{|\{%[-+]?\s*[a-z]{2}|\$\{|\$\([A-Z_]|\$(?=[A-Za-z_][\w.$/-]{0,253}+\Z)")

# What a person, `sed` or `printf` is to replace: `<level>`, `%s` or `__NAME__`.
# Go prints `<nil>` and `<no value>` where it had nothing to fill in, so those are faults.
_FILL_IN = re.compile(r"<(?!nil>|no value>)[A-Za-z][\w .-]{0,63}>|%[sdv]\b|__[A-Z][A-Z0-9_]{0,63}__")
_WORD = re.compile(r"[\w.,+/:-]*")


def is_fill_in_placeholder(value: Any) -> bool:
    """Whether it is one word with a placeholder, such as `<level>` or `v1.%d`, and not prose or HTML."""
    if not isinstance(value, str):
        return False
    rest, placeholders = _FILL_IN.subn("", value)
    return placeholders > 0 and _WORD.fullmatch(rest) is not None


def has_placeholder(value: Any) -> bool:
    """Whether it is text in which a tool is still to fill something in."""
    return isinstance(value, str) and _PLACEHOLDER.search(value) is not None


def cut_at_placeholder(text: str) -> str:
    """The text before its first placeholder."""
    return _PLACEHOLDER.split(text, maxsplit=1)[0]


class TemplatedPath(NamedTuple):
    """A place where a template may write more than the manifest shows."""

    path: Path
    shown: frozenset[str | int] = frozenset()  # the keys or positions there that the manifest spells out

    def covers(self, field: Path) -> bool:
        if not _is_within(field, self.path):
            return False
        depth = len(self.path)
        return len(field) == depth or field[depth] not in self.shown


class BuiltBy(NamedTuple):
    """The kustomization or chart whose output holds an object."""

    tool: BuildTool
    folder: str  # as shown to the user


class ManifestContext(NamedTuple):
    """What the files say of a manifest, besides its fields."""

    partial: bool = False  # a kustomize patch, an object in a Policy, or one with no name
    applied_by: AppliedBy | None = None
    conditional: bool = False  # a template writes the whole object only in some cases
    has_branches: bool = False  # it shows every branch of a template, so two fields may never meet
    nameless: bool = False  # it is named for its file
    templated_paths: tuple[TemplatedPath, ...] = ()
    supplied: frozenset[Path] = frozenset()  # fields that a kustomization or its wrapper writes into it
    kustomizations: frozenset[str] = frozenset()  # the locations of those that build it
    built_by: BuiltBy | None = None  # set if it was rendered, and not read from its file

    @property
    def is_kustomized(self) -> bool:
        return self.applied_by == "kustomization"

    @property
    def is_wrapped(self) -> bool:
        return self.applied_by in ("policy", "template", "syncset")

    def may_hide(self, field: Path) -> bool:
        """See `Resource.may_hide`."""
        if self.partial or any(path.covers(field) for path in self.templated_paths):
            return True
        asks_for_any_entry = field[-1:] == (ANY_KEY,)
        if asks_for_any_entry and any(_is_within(path, field[:-1]) for path in self.supplied):
            return True
        return any(_is_within(field, path) for path in self.supplied)


def _is_within(field: Path, outer: Path) -> bool:
    return field[: len(outer)] == outer


# Of a stored object, and of a manifest that is applied just as it is written.
PLAIN = ManifestContext()


class Repeat(NamedTuple):
    """A key that one mapping has more than once, so that kubectl drops a value."""

    path: Path
    dropped: tuple[Path, ...]  # the labels and annotations that lose a value
    by_merge: bool = False  # a later `<<` brings the key again


class Written(NamedTuple):
    """The repeated keys of one manifest, and how it spells the values that have no quotes."""

    repeats: tuple[Repeat, ...]
    not_text: Mapping[Path, str]  # what kubectl reads as a number, a boolean or null, such as `1.10`
    text: frozenset[Path]  # what kubectl reads as text, and our parser may not, such as `12:30`
