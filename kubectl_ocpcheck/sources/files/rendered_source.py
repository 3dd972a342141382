"""Read a repository with the output of its kustomizations and charts in place of their files."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kubectl_ocpcheck.documents.on_disk import read_kustomization
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.inputs.entries import FileError, InputFile, Skipped
from kubectl_ocpcheck.sources.files.inputs.exclusions import Exclusions
from kubectl_ocpcheck.sources.files.inputs.locations import to_location, walk_outwards
from kubectl_ocpcheck.sources.files.parsing.contents import Contents, ManifestData, Rejected
from kubectl_ocpcheck.sources.files.parsing.reading import read_contents
from kubectl_ocpcheck.sources.files.rendering.builds import Build, find_builds
from kubectl_ocpcheck.sources.files.rendering.notes import (
    describe_builds,
    describe_failures,
    describe_unused_templates,
)
from kubectl_ocpcheck.sources.files.rendering.origins import read_outputs
from kubectl_ocpcheck.sources.files.rendering.programs import Outcome, run_builds
from kubectl_ocpcheck.sources.files.source import FileSource, build_sources, read_inputs, require_objects

_BUILD_FAILED = "build"


class RenderedInput(NamedTuple):
    """The same files, read in both ways."""

    rendered: list[FileSource]
    unrendered: list[FileSource]


def render_files(
    paths: Sequence[str], mask: FieldMask, progress: Progress, exclusions: Exclusions, timeout: float
) -> RenderedInput:
    """What --render reads."""
    files = read_inputs(paths, mask, progress, exclusions)
    builds = find_builds([file for file in files if not file.skipped])
    return _render(files, run_builds(builds, timeout, progress), paths, mask, exclusions)


def render_kustomization(
    folder: str, mask: FieldMask, progress: Progress, exclusions: Exclusions, timeout: float
) -> RenderedInput:
    """What -k reads."""
    kustomization = read_kustomization(folder)
    if kustomization is None:
        raise OcpcheckError(f"{folder} is no folder with a kustomization.yaml; name one, or use -f")
    file = _read_file(kustomization.path, mask)
    builds = find_builds([file])
    if not builds:
        raise OcpcheckError(
            f"{file.shown} cannot be built by itself; name an overlay that lists it, or use -f"
        )
    return _render([file], run_builds(builds, timeout, progress), [folder], mask, exclusions)


def _render(
    given: list[Contents],
    outcomes: list[Outcome],
    paths: Sequence[str],
    mask: FieldMask,
    exclusions: Exclusions,
) -> RenderedInput:
    files = _read_missing_inputs(given, outcomes, mask, exclusions)
    unopened = [file for file in given if file.skipped and file.location not in files]
    unrendered = build_sources([*files.values(), *unopened], paths, mask)

    built_files = _put_outputs_in_place(files, outcomes, mask)
    everything = [*built_files.values(), *unopened]
    notes = [*describe_builds(outcomes), *describe_unused_templates(outcomes, files, built_files)]
    has_outputs = any(file.resources or file.errors for file in everything)
    if not has_outputs and any(outcome.succeeded for outcome in outcomes):
        raise OcpcheckError(
            "the builds wrote no object; check the files unrendered, with -f and --render=false"
        )
    rendered = require_objects(build_sources(everything, paths, mask), everything, paths)
    for source in rendered:
        if source.snapshot.type == "files":
            source.notes = [*notes, *source.notes]
    return RenderedInput(rendered, unrendered)


def _read_missing_inputs(
    given: list[Contents], outcomes: list[Outcome], mask: FieldMask, exclusions: Exclusions
) -> dict[str, Contents]:
    """The files by location, with those of the builds that lie outside the input, as a base can."""
    files = {file.location: file for file in given if not file.skipped}
    excluded = {file.location for file in given if file.skipped is Skipped.EXCLUDED}
    for outcome in outcomes:
        for location in _list_inputs(outcome) - files.keys():
            is_left_out = exclusions.covers(location, given=outcome.build.folder)
            if not is_left_out and excluded.isdisjoint(walk_outwards(location)):
                files[location] = _read_file(_show_like(location, outcome.build), mask)
    return files


def _list_inputs(outcome: Outcome) -> set[str]:
    return outcome.build.needs.files | {output.source for output in outcome.outputs if output.source}


def _read_file(path: str, mask: FieldMask) -> Contents:
    return read_contents(InputFile(path, to_location(path), size=os.path.getsize(path)), mask)


def _show_like(location: str, build: Build) -> str:
    return location if os.path.isabs(build.shown) else os.path.relpath(location)


def _put_outputs_in_place(
    files: dict[str, Contents], outcomes: list[Outcome], mask: FieldMask
) -> dict[str, Contents]:
    """A file keeps its own objects as well if a build that needs it did not succeed."""
    built = {location for each in outcomes if each.succeeded for location in _list_inputs(each)}
    unbuilt = {location for each in outcomes if not each.succeeded for location in _list_inputs(each)}
    result = {
        location: _copy(file, with_objects=location in unbuilt or location not in built)
        for location, file in files.items()
    }
    for build, reason in describe_failures(outcomes):
        result[build.file.location].errors.append(FileError(_BUILD_FAILED, reason))
    for outcome in outcomes:
        for output in read_outputs(outcome.outputs, outcome.build, files, mask):
            _add_output(result[output.location], output)
    return result


def _copy(file: Contents, with_objects: bool) -> Contents:
    if with_objects:
        return replace(file, resources=list(file.resources), errors=list(file.errors))
    manifests = ManifestData(file.manifests.is_template, kustomizations=file.manifests.kustomizations)
    return replace(file, resources=[], errors=[], rejected=Rejected(), manifests=manifests)


def _add_output(file: Contents, output: Contents) -> None:
    file.resources += output.resources
    nested = Counter(file.manifests.nested_objects) + Counter(output.manifests.nested_objects)
    file.manifests = replace(file.manifests, nested_objects=nested)
    for error in output.errors:
        in_output = FileError(error.code, f"once it is rendered, {error.reason}")
        if in_output not in file.errors:
            file.errors.append(in_output)
