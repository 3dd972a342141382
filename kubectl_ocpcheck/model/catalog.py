"""Which types a cluster serves, as far as a source can tell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kubectl_ocpcheck.model.fields import Document, list_at, text_at, value_at
from kubectl_ocpcheck.model.kinds import GroupKind, join_api_version

# In `Catalog.failures`: the list of the named groups itself could not be read.
EVERY_GROUP = "*"
# These list a resource for each metric, so they are empty until one is defined.
_MAY_BE_EMPTY = ("custom.metrics.k8s.io", "external.metrics.k8s.io")


class ApiType(NamedTuple):
    kind: GroupKind
    plural: str
    namespaced: bool
    versions: tuple[str, ...]  # those served, the preferred one first
    verbs: frozenset[str] = frozenset({"delete", "get", "list", "patch", "watch"})
    short_names: tuple[str, ...] = ()

    @property
    def api_version(self) -> str:
        return join_api_version(self.kind.group, self.versions[0])

    def __str__(self) -> str:
        """The name that oc and RBAC use, such as `deployments.apps`."""
        return f"{self.plural}.{self.kind.group}" if self.kind.group else self.plural


class Catalog:
    def __init__(self) -> None:
        self._types: dict[GroupKind, ApiType] = {}
        self._lower_case: dict[GroupKind, GroupKind] = {}
        # Discovery was read for the core group (/api) and for the named groups (/apis).
        self.core_discovered = False
        self.groups_discovered = False
        # (group, version) pairs whose discovery failed, with the cause. Version "" is the whole group.
        self.failures: dict[tuple[str, str], str] = {}

    def __iter__(self) -> Iterator[ApiType]:
        return iter(self._types.values())

    def add(self, api_type: ApiType) -> None:
        """Add a type, or further versions of one that is known."""
        kind = api_type.kind
        known = self._types.get(kind)
        # Two resources can share a kind, as processedtemplates and templates do. The stored one counts.
        if known and (known.plural == api_type.plural or "list" not in api_type.verbs - known.verbs):
            api_type = known._replace(versions=tuple(dict.fromkeys(known.versions + api_type.versions)))
        self._types[kind] = api_type
        self._lower_case[GroupKind(kind.group, kind.kind.lower())] = kind

    def add_crd(self, crd: Document) -> None:
        spec = crd.get("spec")
        kind = GroupKind(text_at(spec, "group"), text_at(spec, "names", "kind"))
        entries = list_at(spec, "versions") or [{"name": text_at(spec, "version")}]
        scope = text_at(spec, "scope")
        if all(kind) and scope in ("Cluster", "Namespaced") and all(text_at(e, "name") for e in entries):
            served = tuple(entry["name"] for entry in entries if entry.get("served") is not False)
            plural, short_names = text_at(spec, "names", "plural"), _texts(spec, "names", "shortNames")
            self.add(ApiType(kind, plural, scope == "Namespaced", served, short_names=short_names))

    def add_aggregated_discovery(self, discovery: Document) -> None:
        """Add an APIGroupDiscoveryList, from a server or from a dump."""
        for item in list_at(discovery, "items"):
            group = text_at(item, "metadata", "name")
            if group:
                self.groups_discovered = True
            else:
                self.core_discovered = True
            for entry in list_at(item, "versions"):
                version = text_at(entry, "version")
                if text_at(entry, "freshness") == "Stale":
                    self.failures[group, version] = "its API server does not answer"
                    continue
                for resource in self._resources(group, version, entry):
                    self._add_discovered(group, version, resource)

    def add_resource_list(self, group: str, version: str, resource_list: Document) -> None:
        """Add an APIResourceList, which is how servers without aggregated discovery answer."""
        for resource in self._resources(group, version, resource_list):
            kind, plural = text_at(resource, "kind"), text_at(resource, "name")
            if kind and plural and "/" not in plural:
                namespaced = value_at(resource, "namespaced") is True
                verbs, short_names = frozenset(_texts(resource, "verbs")), _texts(resource, "shortNames")
                self.add(ApiType(GroupKind(group, kind), plural, namespaced, (version,), verbs, short_names))

    def _resources(self, group: str, version: str, answer: Any) -> list[Any]:
        resources = list_at(answer, "resources")
        if not resources and group not in _MAY_BE_EMPTY:
            self.failures[group, version] = "discovery gave an empty answer"
        return resources

    def _add_discovered(self, group: str, version: str, resource: Any) -> None:
        if kind := text_at(resource, "responseKind", "kind"):
            self.add(
                ApiType(
                    GroupKind(group, kind),
                    text_at(resource, "resource"),
                    value_at(resource, "scope") == "Namespaced",
                    (version,),
                    frozenset(_texts(resource, "verbs")),
                    _texts(resource, "shortNames"),
                )
            )

    def get(self, kind: GroupKind) -> ApiType | None:
        """The type of a kind, which may be written in lower case, as the garbage collector allows."""
        return self._types.get(self._lower_case.get(kind, kind))

    def serves(self, kind: GroupKind, version: str | None = None) -> bool | None:
        """Whether the kind is served, in that version or in any. None when the source cannot tell."""
        known = self.get(kind)
        if known and (version in known.versions if version else known.versions):
            return True
        for group, failed in self.failures:
            if group == kind.group and (not version or failed in ("", version)):
                return None
        discovered = self.groups_discovered if kind.group else self.core_discovered
        return False if known or discovered else None


def _texts(value: Any, *path: str) -> tuple[str, ...]:
    return tuple(item for item in list_at(value, *path) if isinstance(item, str))
