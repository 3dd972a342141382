"""Find the kustomizations and charts of the input that are to be built."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES
from kubectl_ocpcheck.model.objects.manifest_context import BuildTool
from kubectl_ocpcheck.sources.files.inputs.entries import CHART
from kubectl_ocpcheck.sources.files.inputs.locations import get_parent, to_location
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.rendering.references import Folder, Needs, References

_IN_AN_ARCHIVE = "is in an archive"
# The folder of a template's chart, or of a subchart's parent, comes before these.
_TEMPLATES = re.compile(r"(?=(?:/charts/[^/]+)*/templates/)")
_SUBCHART = re.compile(rf"/charts/[^/]+/{re.escape(CHART)}$")


class Build(NamedTuple):
    """One run of kustomize or Helm."""

    tool: BuildTool
    file: Contents  # the kustomization, or Chart.yaml
    needs: Needs

    @property
    def folder(self) -> str:
        return _locate_folder(self.file)

    @property
    def shown(self) -> str:
        return get_parent(self.file.shown) or "."


def find_builds(files: list[Contents]) -> list[Build]:
    """The charts, and the kustomizations that no other one of these files lists."""
    charts = {get_parent(file.location): file for file in files if file.file_name == CHART}
    templates: dict[str, set[str]] = {folder: set() for folder in charts}
    for file in files:
        for match in _TEMPLATES.finditer(file.location):
            templates.get(file.location[: match.start()], set()).add(file.location)
    in_charts = set().union(*templates.values())
    # Flux has a kind of the same name, which users save under it too.
    kustomizations = [
        file
        for file in files
        if file.file_name in KUSTOMIZATION_NAMES and not file.resources and file.location not in in_charts
    ]
    builds = list(_find_kustomize_builds([file for file in kustomizations if file.plain]))
    builds += [
        Build("kustomize", file, Needs(obstacle=_IN_AN_ARCHIVE)) for file in kustomizations if not file.plain
    ]
    for folder, file in charts.items():
        if _SUBCHART.sub("", file.location) not in charts:
            obstacle = None if file.plain else _IN_AN_ARCHIVE
            builds.append(Build("helm", file, Needs(files=templates[folder], obstacle=obstacle)))
    return builds


def _find_kustomize_builds(kustomizations: list[Contents]) -> Iterator[Build]:
    references = References()
    builds = {}
    for file in kustomizations:
        # A Component is only a part of the kustomizations that list it.
        if not any(each.is_component for each in file.manifests.kustomizations):
            location = _locate_folder(file)
            builds[Folder(location)] = Build("kustomize", file, references.follow(location))
    listed = set()
    for folder, build in builds.items():
        for other in build.needs.folders:
            # Those that list each other are all built, so that kustomize reports the cycle.
            if other not in builds or folder not in builds[other].needs.folders:
                listed.add(other.location)
    return (build for folder, build in builds.items() if folder.location not in listed)


def _locate_folder(file: Contents) -> str:
    """Where it was found, even if the file is a link."""
    return to_location(os.path.dirname(file.shown))
