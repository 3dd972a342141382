"""Find keys that are each valid, and cannot hold together."""

from collections import defaultdict
from collections.abc import Iterator

from kubectl_ocpcheck.model.fields import text_at, value_at
from kubectl_ocpcheck.model.objects.kinds import ROUTE, SNAPSHOT_CLASS, STORAGE_CLASS
from kubectl_ocpcheck.model.objects.queries import ResourceQuery
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import Snapshot
from kubectl_ocpcheck.model.results.finding import Finding, Rule
from kubectl_ocpcheck.model.text import format_list, oc
from kubectl_ocpcheck.model.version import Version
from kubectl_ocpcheck.rules.annotations.metadata.places import Metadata, MetadataEntry
from kubectl_ocpcheck.rules.openshift.known_keys import DEFAULT_SNAPSHOT_CLASS_KEY, DEFAULT_STORAGE_CLASS_KEYS
from kubectl_ocpcheck.rules.openshift.payload_namespaces import INFO_NOTE
from kubectl_ocpcheck.rules.openshift.router import (
    ALLOWLIST_KEY,
    FIRST_RELEASE_WITH_ALLOWLIST,
    ROUTER_KEYS,
    WHITELIST_KEY,
    TlsMode,
)

CONFLICT = Rule(
    name="metadata-conflict",
    severity="warning",
    summary="Two default classes, or a Route annotation that the router ignores",
    why="Of several default StorageClasses the newest wins, so a PVC can get another kind of volume than "
    "before. With two default VolumeSnapshotClasses for one driver, a snapshot that names no class fails. "
    "Only stored classes are compared, since manifests may be for different clusters. "
    "The router cannot read the HTTP of a passthrough Route, and a Route without TLS has no HSTS header. "
    "Before 4.18 it does not read `ip_allowlist`.",
    remedy="Keep one default class. On a Route, follow the next step of the finding.",
    severity_note=INFO_NOTE,
)

_TERMINATION = ("spec", "tls", "termination")
_INSECURE_POLICY = ("spec", "tls", "insecureEdgeTerminationPolicy")
CONFLICT_QUERIES = (
    # The rest of `spec.tls` can hold a private key.
    ResourceQuery(ROUTE, fields=(".".join(_TERMINATION), ".".join(_INSECURE_POLICY)), optional=True),
    ResourceQuery(STORAGE_CLASS, annotations=DEFAULT_STORAGE_CLASS_KEYS, optional=True),
    ResourceQuery(
        SNAPSHOT_CLASS, fields=("driver",), annotations=(DEFAULT_SNAPSHOT_CLASS_KEY,), optional=True
    ),
)
_ROUTES_IN_WORDS: dict[TlsMode, str] = {
    "plain": "a Route without TLS",
    "passthrough": "a passthrough Route",
    "allows-http": "a Route with insecureEdgeTerminationPolicy: Allow",
}


def check_route_key(metadata: Metadata, entry: MetadataEntry) -> Finding | None:
    key = ROUTER_KEYS.get(entry.key)
    if key is None or metadata.kind != ROUTE or not entry.value:
        return None
    mode = _read_tls_mode(metadata.resource)
    if mode is None or mode not in key.ignored_by:
        return None
    return Finding(
        rule=CONFLICT,
        resource=metadata.resource,
        message=f"The router ignores {entry.key} on {_ROUTES_IN_WORDS[mode]}.",
        field=entry.path,
        next_step="Remove the annotation. If you need its effect, change `spec.tls`.",
    )


def check_allowlist(metadata: Metadata, entry: MetadataEntry, version: Version | None) -> Finding | None:
    """A manifest may be for a later cluster than one beside it, so only a stored Route is checked."""
    if entry.key != ALLOWLIST_KEY or not entry.value or not metadata.resource.stored:
        return None
    if not version or version.release >= FIRST_RELEASE_WITH_ALLOWLIST:
        return None
    if metadata.at(entry.place).get(WHITELIST_KEY):
        return None
    return Finding(
        rule=CONFLICT,
        resource=metadata.resource,
        message=f"The router of {version} does not read {ALLOWLIST_KEY}, and lets everyone in.",
        field=entry.path,
        next_step=f"Until the cluster runs 4.18, give the same addresses in {WHITELIST_KEY} too.",
    )


def _read_tls_mode(route: Resource) -> TlsMode | None:
    """None where a template or an overlay decides it."""
    if route.context.has_branches:
        return None
    tls = value_at(route.body, "spec", "tls")
    termination = text_at(route.body, *_TERMINATION)
    if route.may_hide(_TERMINATION) or route.is_unknown(tls) or route.is_unknown(termination):
        return None
    if not termination:
        return "plain" if tls is None else None
    if termination.lower() == "passthrough":
        return "passthrough"
    allows_http = text_at(route.body, *_INSECURE_POLICY) == "Allow" and not route.may_hide(_INSECURE_POLICY)
    return "allows-http" if allows_http else "terminates"


def check_default_classes(snapshot: Snapshot) -> Iterator[Finding]:
    storage_classes = [each for each in snapshot.of_kind(STORAGE_CLASS) if _list_default_keys(each)]
    if len(storage_classes) > 1:
        yield _report_defaults(storage_classes, "A PVC that names no class gets the newest of them.")

    by_driver = defaultdict(list)
    for snapshot_class in snapshot.of_kind(SNAPSHOT_CLASS):
        if _list_default_keys(snapshot_class):
            by_driver[text_at(snapshot_class.body, "driver")].append(snapshot_class)
    for driver, snapshot_classes in by_driver.items():
        if len(snapshot_classes) > 1:
            yield _report_defaults(snapshot_classes, f"A snapshot by {driver} that names no class fails.")


def _list_default_keys(resource: Resource) -> list[str]:
    """The annotations that make a stored class the default."""
    if not resource.stored or resource.terminating:
        return []
    keys = DEFAULT_STORAGE_CLASS_KEYS if resource.kind == STORAGE_CLASS else (DEFAULT_SNAPSHOT_CLASS_KEY,)
    return [key for key in keys if resource.annotations.get(key) == "true"]


def _report_defaults(classes: list[Resource], effect: str) -> Finding:
    first, *others = sorted(classes, key=lambda each: each.name)
    keys = dict.fromkeys(key for each in classes for key in _list_default_keys(each))
    command = oc(
        "annotate", first.kind.kind.lower(), "NAME", *(f"{key}=false" for key in keys), "--overwrite"
    )
    return Finding(
        rule=CONFLICT,
        resource=first,
        message=f"It is a default class, and so is {format_list([each.name for each in others])}. {effect}",
        field=("metadata", "annotations", _list_default_keys(first)[0]),
        next_step=f"Choose the default, and for the NAME of each other class run: {command}",
    )
