"""Which objects the user asked about. It narrows what is reported, never how a fault is classified."""

from collections.abc import Iterator
from typing import NamedTuple

from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.kinds import NAMESPACE, GroupKind, Key, main_kind
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.model.selector import Selector
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.model.text import listed, suggestion
from kubectl_ocpcheck.model.well_known import usual_plural, well_known


class Filters(NamedTuple):
    """As the user wrote them."""

    namespaces: tuple[str, ...] = ()
    labels: Selector = Selector()
    kinds: tuple[str, ...] = ()
    objects: tuple[tuple[str, str], ...] = ()  # KIND/NAME; an empty name stands for all


class Selection:
    """Filters whose names for kinds have been looked up in one source."""

    def __init__(self, filters: Filters, snapshot: Snapshot) -> None:
        self.filters = filters
        self._snapshot = snapshot
        self._listed = {kind for word in filters.kinds for kind in _kinds_called(word, snapshot)}
        self._objects = [(_kinds_called(word, snapshot), name) for word, name in filters.objects]

    @property
    def kinds(self) -> set[GroupKind] | None:
        """The only kinds that can be selected, or None for any."""
        if self._objects:
            return {kind for kinds, _ in self._objects for kind in kinds}
        return self._listed if self.filters.kinds else None

    def has(self, resource: Resource) -> bool:
        filters, kind = self.filters, main_kind(resource.kind)
        namespace = resource.name if kind == NAMESPACE else resource.namespace
        return (
            (not filters.namespaces or namespace in filters.namespaces)
            and (not filters.kinds or kind in self._listed)
            and (
                not self._objects
                or any(kind in kinds and n in ("", resource.name) for kinds, n in self._objects)
            )
            and filters.labels.matches(resource.labels)
        )

    def unread_objects(self) -> Iterator[Key]:
        """Named objects that a cluster can be asked for, to tell a wrong name from a clean object."""
        for kinds, name in self._objects:
            for kind in kinds:
                api_type = self._snapshot.catalog.get(kind)
                namespaces = self.filters.namespaces if api_type and api_type.namespaced else (None,)
                keys = (Key(kind, namespace, name) for namespace in namespaces)
                yield from (key for key in keys if name and self._snapshot.lookup(key).unknown)

    def require_named_objects(self) -> None:
        namespaces = self.filters.namespaces
        for (word, name), (kinds, _) in zip(self.filters.objects, self._objects, strict=True):
            found = (each for each in self._snapshot if main_kind(each.kind) in kinds and each.name == name)
            if not name or any(not namespaces or each.namespace in (None, *namespaces) for each in found):
                continue
            if not self._snapshot.live or not self._snapshot.problems:
                where = f"namespace {listed(namespaces)} of " if namespaces else ""
                raise OcpcheckError(
                    f"{word}/{name} was not found in {where}{self._snapshot.name}; check the name"
                )

    def notes(self) -> Iterator[str]:
        if self.filters.namespaces:
            yield f"Only -n {listed(self.filters.namespaces)} is shown; cluster-scoped objects are hidden."

    def notes_on_objects(self) -> Iterator[str]:
        if self.filters != Filters() and not any(map(self.has, self._snapshot)):
            yield "No object that was read matches the selection."


def _kinds_called(word: str, snapshot: Snapshot) -> set[GroupKind]:
    """As oc reads it: kind, plural or short name, then an optional version and group."""
    name, dot, group = word.lower().partition(".")
    known = {
        api_type.kind: api_type for api_type in (*([] if snapshot.live else well_known()), *snapshot.catalog)
    }
    names: dict[GroupKind, set[str]] = {
        kind: {kind.kind.lower(), usual_plural(kind.kind)} for kind in (*known, *snapshot.kinds())
    }
    for kind, api_type in known.items():
        names[kind].update((api_type.plural, *api_type.short_names))
    groups = (group, group.partition(".")[2] if group[:1] == "v" and group[1:2].isdigit() else group)
    matches = [kind for kind in names if name in names[kind] and (not dot or kind.group in groups)]
    if not matches:
        hint = suggestion(name, {each for spellings in names.values() for each in spellings})
        raise OcpcheckError(
            f"{snapshot.name} has no resource type {word!r}.{hint or ' See `oc api-resources`.'}"
        )
    # Like oc, take one group for a bare name: the core group, or else the first that the server lists.
    chosen = [min(matches, key=lambda kind: bool(kind.group))] if snapshot.live else matches
    return {main_kind(kind) for kind in chosen}
