"""Find the kustomizations and charts of the input that are to be built."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES
from kubectl_ocpcheck.model.objects.manifest_context import BuildTool
from kubectl_ocpcheck.sources.files.inputs.entries import CHART
from kubectl_ocpcheck.sources.files.inputs.locations import get_parent
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.rendering.references import References

_IN_AN_ARCHIVE = "is in an archive"
# The folder of a template's chart, or of a subchart's parent, comes before these.
_TEMPLATES = re.compile(r"(?=(?:/charts/[^/]+)*/templates/)")
_SUBCHART = re.compile(rf"/charts/[^/]+/{re.escape(CHART)}$")


class Build(NamedTuple):
    """One run of kustomize or Helm."""

    tool: BuildTool
    file: Contents  # the kustomization, or Chart.yaml
    inputs: frozenset[str] = frozenset()  # the locations of the files whose place its output takes
    obstacle: str | None = None  # why it is read unrendered; the words follow "it"
    error: str | None = None  # why the tool must not be run on it

    @property
    def folder(self) -> str:
        return get_parent(self.file.location)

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
    kustomizations = [
        file for file in files if file.file_name in KUSTOMIZATION_NAMES and file.location not in in_charts
    ]
    builds = list(_find_kustomize_builds([file for file in kustomizations if file.plain]))
    builds += [Build("kustomize", file, obstacle=_IN_AN_ARCHIVE) for file in kustomizations if not file.plain]
    for folder, file in charts.items():
        if _SUBCHART.sub("", file.location) not in charts:
            obstacle = None if file.plain else _IN_AN_ARCHIVE
            builds.append(Build("helm", file, frozenset(templates[folder]), obstacle))
    return builds


def plan_kustomize_build(file: Contents, references: References) -> Build:
    needs = references.follow(get_parent(file.location))
    return Build("kustomize", file, needs.files, needs.obstacle, needs.error)


def _find_kustomize_builds(kustomizations: list[Contents]) -> Iterator[Build]:
    references = References()
    by_folder = {get_parent(file.location): file for file in kustomizations}
    # A Component is only a part of the kustomizations that list it.
    reached = {
        folder: references.follow(folder).folders
        for folder in by_folder
        if not references.is_component(folder)
    }
    listed = set()
    for folder, others in reached.items():
        # Those that list each other are all built, so that kustomize reports the cycle.
        listed |= {other for other in others if folder not in reached.get(other, ())}
    for folder in reached:
        if folder not in listed:
            yield plan_kustomize_build(by_folder[folder], references)
