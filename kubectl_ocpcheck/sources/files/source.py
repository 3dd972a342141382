"""Read files, folders, archives and stdin into one snapshot for each cluster."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from kubectl_ocpcheck.documents.errors import BROKEN
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.fields import Path
from kubectl_ocpcheck.model.objects.discovery import Discovery
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.objects.resource import WHOLE_FILE, Origin
from kubectl_ocpcheck.model.objects.saved_lists import SERVED_TYPES_FILE
from kubectl_ocpcheck.model.objects.snapshot import Snapshot, SourceError, SourceType
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.model.results.finding import Unverified
from kubectl_ocpcheck.sources.files.dumps.absence import (
    mark_broken,
    mark_proof,
    mark_saved_lists,
    mark_unverified,
)
from kubectl_ocpcheck.sources.files.dumps.copies import drop_conflicting_copies
from kubectl_ocpcheck.sources.files.dumps.damage import (
    find_unread_inputs,
    report_damaged_files,
    report_partial_lists,
    report_unread_inputs,
)
from kubectl_ocpcheck.sources.files.dumps.drain_log import read_drain_errors
from kubectl_ocpcheck.sources.files.dumps.errors import (
    build_source_errors,
    explain_no_objects,
    is_no_manifest,
    select_errors,
)
from kubectl_ocpcheck.sources.files.dumps.grouping import group_by_cluster, group_by_dump
from kubectl_ocpcheck.sources.files.dumps.insights import find_nested_insights, rebuild_config_maps
from kubectl_ocpcheck.sources.files.dumps.missing import report_missing_files
from kubectl_ocpcheck.sources.files.dumps.monitoring import join_etcd_info, join_saved_alerts
from kubectl_ocpcheck.sources.files.dumps.naming import name_sources
from kubectl_ocpcheck.sources.files.dumps.timestamps import (
    Timestamps,
    find_collection_time,
    find_newest_creation,
)
from kubectl_ocpcheck.sources.files.dumps.units import Unit, group_into_units, list_files, mark_collections
from kubectl_ocpcheck.sources.files.inputs.entries import STDIN, UNVERIFIED_INPUT, FileError, Skipped
from kubectl_ocpcheck.sources.files.inputs.exclusions import Exclusions
from kubectl_ocpcheck.sources.files.inputs.locations import count_common_folders, to_location
from kubectl_ocpcheck.sources.files.inputs.walk import walk_inputs
from kubectl_ocpcheck.sources.files.parsing.contents import Contents, FieldInFile
from kubectl_ocpcheck.sources.files.parsing.workers import read_all
from kubectl_ocpcheck.sources.files.repository.kustomize import mark_kustomized
from kubectl_ocpcheck.sources.files.repository.signs import find_signs
from kubectl_ocpcheck.sources.files.skipped import describe_skipped

_MIXED = "it holds the ClusterVersions of several clusters, which were checked as one; give each its own file"


class FileSource:
    """The snapshot of one cluster's files, and what is known of each file."""

    def __init__(self, snapshot: Snapshot, files: Sequence[Contents], notes: Sequence[str]) -> None:
        self.snapshot = snapshot
        self.notes = notes  # on what was skipped
        self.unverified = [
            Unverified(UNVERIFIED_INPUT, f"{file.shown}: {file.unverified}")
            for file in files
            if file.unverified
        ]
        self.files = {file.shown: file for file in files if file.resources or file.cluster.alerts}

    def read_drain_log(self, paths: Sequence[str]) -> None:
        """Fill in `Snapshot.drain_errors`. The input, which is `paths`, is walked again for that."""
        roots = {file.place.root for file in self.files.values() if file.place}
        self.snapshot.drain_errors = read_drain_errors(paths, sorted(roots))


def find_lines(sources: Sequence[FileSource], wanted: Sequence[tuple[Origin, Path]]) -> list[int | None]:
    """For each object and path in it, the line of that field, or of its nearest parent that exists."""
    files = {shown: file for source in sources for shown, file in source.files.items()}
    by_file: dict[str, dict[int, FieldInFile]] = defaultdict(dict)  # and by position in `wanted`
    for position, (origin, path) in enumerate(wanted):
        if origin.file in files and origin.document != WHOLE_FILE:
            by_file[origin.file][position] = FieldInFile(origin.document, (*origin.item, *path))
    lines: list[int | None] = [None] * len(wanted)
    for file, fields in by_file.items():
        found = files[file].lines(list(fields.values()))
        for position, line in zip(fields, found, strict=True):
            lines[position] = line
    return lines


def read_files(
    paths: Sequence[str], mask: FieldMask, progress: Progress, exclusions: Exclusions | None = None
) -> list[FileSource]:
    """Read everything given with -f, where "-" is stdin. The order of files does not matter."""
    try:
        everything = read_inputs(paths, mask, progress, exclusions)
        return require_objects(build_sources(everything, paths, mask), everything, paths)
    except MemoryError:
        raise OcpcheckError(
            "the input needs more memory than this process may use; raise the limit, or give a part of it"
        ) from None


def read_inputs(
    paths: Sequence[str], mask: FieldMask, progress: Progress, exclusions: Exclusions | None
) -> list[Contents]:
    """What each file holds, and a stand-in for each thing that is skipped."""
    return _sort_and_deduplicate(read_all(walk_inputs(paths, exclusions or Exclusions()), mask, progress))


def require_objects(
    sources: list[FileSource], everything: list[Contents], paths: Sequence[str]
) -> list[FileSource]:
    """The sources that have something to report."""
    if not any(len(source.snapshot) for source in sources):
        errors = [error for source in sources for error in source.snapshot.errors]
        unopened = [file for file in everything if file.skipped]
        raise OcpcheckError(explain_no_objects(paths, _list_opened(everything), unopened, errors))
    return [source for source in sources if len(source.snapshot) or source.snapshot.errors]


def _list_opened(everything: list[Contents]) -> list[Contents]:
    return [file for file in everything if not file.cluster.is_timestamp and not file.skipped]


def _sort_and_deduplicate(files: Iterable[Contents]) -> list[Contents]:
    """A tar archive can hold one name twice. The same copy stays, whatever the order of reading."""
    ranked = sorted(files, key=lambda file: (file.shown, len(file.resources), file.compressed or b""))
    last_by_name = {file.shown: file for file in ranked}
    return list(last_by_name.values())


def build_sources(everything: list[Contents], paths: Sequence[str], mask: FieldMask) -> list[FileSource]:
    timestamps = Timestamps([file for file in everything if file.cluster.is_timestamp])
    unopened = [file for file in everything if file.skipped]
    units = group_into_units(_list_opened(everything))
    for nested in find_nested_insights(units):
        units.remove(nested)
        unopened = [*unopened, _to_unopened(nested)]
    for file in list_files([unit for unit in units if unit.dump]):
        file.refuse_nameless()
    mark_kustomized(list_files([unit for unit in units if not unit.dump]), mask)
    mark_collections(units, [to_location(path) for path in paths], timestamps.is_in)
    groups = []
    for cluster in group_by_cluster(units):
        groups += [group for group in group_by_dump(cluster, timestamps) if group]

    unread = find_unread_inputs(units)
    sources = []
    for name, group, its_unopened in zip(
        name_sources(groups, paths), groups, _share_out(unopened, groups), strict=True
    ):
        snapshot = _build_snapshot(name, group, mask)
        snapshot.repository = find_signs(list_files(unit for unit in group if not unit.dump) + its_unopened)
        snapshot.collected_at = find_collection_time(group, timestamps)
        snapshot.as_of = snapshot.collected_at or find_newest_creation(group)
        snapshot.unverified_parts[:0] = report_unread_inputs(group, unread)
        sources.append(FileSource(snapshot, list_files(group), describe_skipped(group, its_unopened)))
    return sources


def _to_unopened(nested: Unit) -> Contents:
    return Contents(nested.root, nested.root, named=False, place=None, plain=False, skipped=Skipped.ARCHIVE)


def _share_out(unopened: list[Contents], groups: list[list[Unit]]) -> list[list[Contents]]:
    """For each group, the unopened files and folders that lie nearest to it."""
    if len(groups) <= 1:
        return [unopened for _ in groups]
    shares: list[list[Contents]] = [[] for _ in groups]
    for file in unopened:
        nearness = [max(count_common_folders(file.location, unit.root) for unit in group) for group in groups]
        shares[nearness.index(max(nearness))].append(file)
    return shares


def _build_snapshot(name: str, units: list[Unit], mask: FieldMask) -> Snapshot:
    snapshot = Snapshot(name, _detect_source_type(units))
    # Of two equally old copies of an object the first stays. Insights has the poorer one, so it goes last.
    for unit in sorted(units, key=lambda unit: unit.dump == "insights"):
        _add_unit(snapshot, unit, mask)
    must_gathers = [unit for unit in units if unit.dump == "must-gather"]
    mark_proof(snapshot, list_files(must_gathers))
    mark_saved_lists(snapshot, list_files(units))
    snapshot.monitoring = join_saved_alerts(list_files(units))
    snapshot.etcd_info = join_etcd_info(list_files(units))
    dumps = [unit for unit in units if unit.dump]
    for dump in dumps:
        for part in report_damaged_files(dump, mask.kinds()):
            mark_unverified(snapshot, part)
    for part in report_missing_files(snapshot, dumps):
        mark_unverified(snapshot, part)
    snapshot.unverified_parts += report_partial_lists(snapshot, list_files(units))
    # Insights rewrites names and addresses in its copies.
    unaltered = list_files(unit for unit in units if unit.dump != "insights")
    drop_conflicting_copies(snapshot, (resource for file in unaltered for resource in file.resources))
    return snapshot


def _detect_source_type(units: list[Unit]) -> SourceType:
    dumps = {unit.dump for unit in units}
    if "must-gather" in dumps:
        return "must-gather"
    if "insights" in dumps:
        return "insights"
    return "files"


def _add_unit(snapshot: Snapshot, unit: Unit, mask: FieldMask) -> None:
    for file in unit.files:
        _add_file(snapshot, file, editable=file.plain and not unit.dump)
        if not unit.dump and is_no_manifest(file):
            continue
        errors = select_errors(file, unit.dump)
        if file.shown == STDIN and not file.spans and not errors:
            errors = [FileError(BROKEN, "it is empty; check the command that was to write it")]
        if not errors:
            continue
        snapshot.errors += build_source_errors(file, errors)
        if unit.dump != "must-gather":
            mark_broken(snapshot, file, errors[0].code, mask.kinds())
    if unit.dump == "insights":
        for config_map in rebuild_config_maps(unit.files, mask):
            if not snapshot.get(config_map.key):
                snapshot.put([config_map])


def _add_file(snapshot: Snapshot, file: Contents, editable: bool) -> None:
    for resource in file.resources:
        if origin := resource.origin:
            resource.origin = Origin(origin.file, origin.document, origin.item, editable, file.collection)
        snapshot.add(resource)
    _add_types(snapshot.discovery, file)
    cluster_uids = {cluster.uid for cluster in file.cluster.identities if cluster.uid}
    cluster_ids = {cluster.cluster_id for cluster in file.cluster.identities if cluster.cluster_id}
    if len(cluster_uids) > 1 or len(cluster_ids) > 1:
        snapshot.errors.append(SourceError("mixed-clusters", f"{file.shown}:1: {_MIXED}"))


def _add_types(discovery: Discovery, file: Contents) -> None:
    if file.file_name == SERVED_TYPES_FILE:
        discovery.add_saved_discovery(file.cluster.type_definitions)
        return
    for definition in file.cluster.type_definitions:
        if "items" in definition:
            discovery.add_aggregated_discovery(definition)
        else:
            discovery.add_crd(definition)
