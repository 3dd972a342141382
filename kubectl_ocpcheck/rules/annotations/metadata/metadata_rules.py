"""Check the labels and annotations of every manifest, and of the stored objects that people write."""

from collections.abc import Iterator

from kubectl_ocpcheck.model.objects.facts import Facts
from kubectl_ocpcheck.model.objects.kinds import CONFIG_MAP, CSV
from kubectl_ocpcheck.model.objects.queries import EVERY_ANNOTATION, ResourceQuery
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import Snapshot
from kubectl_ocpcheck.model.results.finding import Finding
from kubectl_ocpcheck.rules.annotations.contracts.selectors import MANIFEST_SELECTOR_QUERY
from kubectl_ocpcheck.rules.annotations.metadata.conflicts import (
    CONFLICT,
    CONFLICT_QUERIES,
    check_allowlist,
    check_default_classes,
    check_route_key,
)
from kubectl_ocpcheck.rules.annotations.metadata.deprecated import DEPRECATED, check_deprecated
from kubectl_ocpcheck.rules.annotations.metadata.invalid import INVALID, check_type, check_value
from kubectl_ocpcheck.rules.annotations.metadata.misplaced import (
    MISPLACED,
    Misplacements,
    check_misplaced_maps,
)
from kubectl_ocpcheck.rules.annotations.metadata.misspelt import MISSPELT, check_spelling
from kubectl_ocpcheck.rules.annotations.metadata.places import (
    OPTIONAL_KINDS,
    PLACE_QUERIES,
    STORED_KINDS,
    Metadata,
    MetadataEntry,
)
from kubectl_ocpcheck.rules.annotations.metadata.pod_names import POD_NAME_QUERIES, check_pod_names
from kubectl_ocpcheck.rules.annotations.metadata.repairs import SelectedLabels
from kubectl_ocpcheck.rules.annotations.metadata.repeated import DUPLICATE, check_repeats
from kubectl_ocpcheck.rules.openshift.known_keys import (
    CAPABILITY_KEY,
    FEATURE_SET_KEY,
    KnownKey,
    find_known_key,
    guess_known_key,
)
from kubectl_ocpcheck.rules.openshift.olm import is_copied_csv
from kubectl_ocpcheck.rules.openshift.payload_folders import find_payload_folders
from kubectl_ocpcheck.rules.openshift.payload_namespaces import PAYLOAD_QUERIES, PayloadNamespaces
from kubectl_ocpcheck.rules.rule_group import Options, RuleGroup, Statement, list_failed_reads


def check(snapshot: Snapshot, options: Options) -> Iterator[Statement]:
    payload = PayloadNamespaces(snapshot)
    entry_checks = _EntryChecks(snapshot, payload)
    selected = SelectedLabels(snapshot)
    for resource in snapshot:
        if not _is_checked(snapshot, resource):
            continue
        metadata = Metadata(resource)
        findings = [*check_misplaced_maps(metadata), *check_repeats(metadata)]
        misplaced_paths = {finding.field for finding in findings if finding.rule is MISPLACED}
        for entry in metadata.entries():
            if entry.path in misplaced_paths:
                continue
            finding = entry_checks.find_fault(metadata, entry)
            if finding:
                findings.append(finding)
        yield from (payload.downgrade_in_payload(selected.protect(finding)) for finding in findings)
    yield from check_default_classes(snapshot)
    for kind in OPTIONAL_KINDS:
        yield from list_failed_reads(snapshot, kind, "its labels and annotations")


def _is_checked(snapshot: Snapshot, resource: Resource) -> bool:
    if not resource.stored:
        return True
    if resource.kind not in STORED_KINDS or resource.terminating:
        return False
    if resource.kind == CONFIG_MAP:
        return not snapshot.live  # a cluster can have very many, so it is not asked for them
    return resource.kind != CSV or not is_copied_csv(resource)


class _EntryChecks:
    """Checks single labels and annotations, by what the whole source shows."""

    def __init__(self, snapshot: Snapshot, payload: PayloadNamespaces) -> None:
        self._payload = payload
        self._misplacements = Misplacements(snapshot)
        self._in_payload_folders = {each for folder in find_payload_folders(snapshot) for each in folder}
        self._cluster_version = Facts.of(snapshot).version

    def find_fault(self, metadata: Metadata, entry: MetadataEntry) -> Finding | None:
        """The first fault of an entry."""
        meant = guess_known_key(entry.key)
        key = find_known_key(entry.key) or meant
        if key is None or (key.only_in_manifests and metadata.resource.stored):
            return check_type(metadata, entry, key=None)
        if meant:
            return check_spelling(metadata, entry, meant) or check_type(metadata, entry, key=None)
        if entry.place not in metadata.find_valid_places(key, entry.place.holder):
            misplaced = self._misplacements.check_entry(metadata, entry, key)
            return misplaced or check_type(metadata, entry, key=None)
        if metadata.resource in self._in_payload_folders and key.name in (FEATURE_SET_KEY, CAPABILITY_KEY):
            return check_type(metadata, entry, key)  # `payload-not-applied` reports a name that is not known
        return (
            check_type(metadata, entry, key)
            or check_value(metadata, entry, key)
            or check_pod_names(metadata, entry)
            or check_route_key(metadata, entry)
            or check_allowlist(metadata, entry, self._cluster_version)
            or self._check_deprecated(metadata, entry, key)
        )

    def _check_deprecated(self, metadata: Metadata, entry: MetadataEntry, key: KnownKey) -> Finding | None:
        if self._payload.is_vendors(metadata.resource):
            return None
        return check_deprecated(metadata, entry, key, self._cluster_version)


RULE_GROUP = RuleGroup(
    command="annotations",
    rules=(MISPLACED, MISSPELT, INVALID, DUPLICATE, CONFLICT, DEPRECATED),
    queries=(
        *PLACE_QUERIES,
        MANIFEST_SELECTOR_QUERY,
        *(ResourceQuery(kind, fields=(EVERY_ANNOTATION,), optional=True) for kind in OPTIONAL_KINDS),
        *CONFLICT_QUERIES,
        *POD_NAME_QUERIES,
        *PAYLOAD_QUERIES,
    ),
    check=check,
)
