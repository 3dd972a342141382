"""Find copies of one object that disagree although they have one resourceVersion.

An API server never gives two such answers, so one copy was edited or damaged, and nothing tells which.
"""

from collections.abc import Iterable
from typing import Any

from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import INCOMPLETE_DUMP, Snapshot, SourceError, UnverifiedPart

_CODE = "conflicting-copies"


def drop_conflicting_copies(snapshot: Snapshot, resources: Iterable[Resource]) -> None:
    """Call this once the resources are in the snapshot, which keeps the newest copy of each."""
    for resource in resources:
        kept = snapshot.get(resource.key)
        if kept is None or kept is resource or not _are_in_conflict(kept, resource):
            continue
        snapshot.remove(kept.key)
        snapshot.mark_unknown(kept.key, INCOMPLETE_DUMP)
        files = " and ".join(each.origin.file for each in (kept, resource) if each.origin)
        message = f"two copies of {kept.key} differ at resourceVersion {kept.resource_version}, in {files}"
        snapshot.unverified_parts.append(UnverifiedPart(message, kept.kind, kept.namespace))
        advice = "neither was checked, so leave out the one that was changed"
        snapshot.errors.append(SourceError(_CODE, f"{message}; {advice}", kept.kind.kind, kept.namespace))


def _are_in_conflict(first: Resource, second: Resource) -> bool:
    if not first.uid or not first.resource_version or _get_version(first) != _get_version(second):
        return False
    if _get_metadata(first) != _get_metadata(second):
        return True
    return first.body != second.body and _normalise_body(first) != _normalise_body(second)


def _get_version(resource: Resource) -> tuple[str, str, str]:
    # The server converts an object to the apiVersion that was asked for.
    return resource.uid, resource.resource_version, resource.api_version


def _get_metadata(resource: Resource) -> tuple[object, ...]:
    return resource.labels, resource.annotations.kept, resource.references


def _normalise_body(resource: Resource) -> Any:
    return _drop_empty_values({**(resource.body or {}), "metadata": None})


def _drop_empty_values(value: Any) -> Any:
    """Clients differ in whether they write a field that is empty, zero or false."""
    if isinstance(value, list):
        return [_drop_empty_values(item) for item in value]
    if not isinstance(value, dict):
        return value
    pairs = ((key, _drop_empty_values(item)) for key, item in value.items())
    return {key: item for key, item in pairs if item}
