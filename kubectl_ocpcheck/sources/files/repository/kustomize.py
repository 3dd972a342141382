"""Tell each manifest what the kustomizations and PolicyGenerators around it do with it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from kubectl_ocpcheck.documents.kustomize_patches import KUSTOMIZATION_NAMES, PatchTarget, list_written_fields
from kubectl_ocpcheck.model.objects.manifest_context import AppliedBy
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.sources.files.inputs.entries import InputFile
from kubectl_ocpcheck.sources.files.inputs.locations import get_parent, to_location
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.parsing.listings import ANY_METADATA, Addition, Kustomization
from kubectl_ocpcheck.sources.files.parsing.reading import read_contents

_Paths = Callable[[Kustomization], Iterable[str]]


def mark_kustomized(files: list[Contents], mask: FieldMask) -> None:
    """Set the ManifestContext of the manifests in these files, which lie in no must-gather."""
    tree = _KustomizeTree(files, mask)
    kustomization_files = tree.list_kustomizations()
    if not kustomization_files:
        return
    resources = {
        file.location: file
        for parent in kustomization_files
        for file in tree.find_named(parent, _get_resources)
    }
    _mark(resources.values(), "kustomization", partial=False)

    patches = [file for parent in kustomization_files for file in tree.find_named(parent, _list_patches)]
    patches += [file for file in files if _is_named_as_a_patch(file) and tree.is_kustomized(file)]
    for file in patches:
        if file.location not in resources:
            _mark([file], "kustomization", partial=True)
            # With a `target`, a patch needs no type of its own.
            file.errors = [error for error in file.errors if not error.untyped]

    for parent in kustomization_files:
        _mark(tree.find_policy_inputs(parent), "policy", partial=True)
        _mark_additions(tree, parent)
        _mark_builder(tree, parent)


def _get_resources(kustomization: Kustomization) -> Iterable[str]:
    return kustomization.resources


def _get_helpers(kustomization: Kustomization) -> Iterable[str]:
    return kustomization.helpers


def _list_parts(kustomization: Kustomization) -> Iterable[str]:
    return (*kustomization.resources, *kustomization.helpers)


def _list_patches(kustomization: Kustomization) -> Iterable[str]:
    return [patch.path for patch in kustomization.patch_files]


def _is_named_as_a_patch(file: Contents) -> bool:
    """Scaffolded projects keep patches that their kustomization lists only in a comment."""
    if "/" not in file.location:
        return False  # stdin
    folder, name = file.location.lower().split("/")[-2:]
    words = name.replace("_", "-").replace(".", "-").split("-")
    return folder == "patches" or "patch" in words


def _list_manifests(file: Contents) -> list[Resource]:
    """Those that kustomize has yet to work on."""
    return [each for each in file.resources if not each.stored and not each.context.built_by]


def _mark(files: Iterable[Contents], applied_by: AppliedBy, partial: bool) -> None:
    for file in files:
        for resource in _list_manifests(file):
            context = resource.context
            if context.applied_by in (None, "kustomization"):
                resource.context = context._replace(applied_by=applied_by, partial=context.partial or partial)


def _mark_additions(tree: "_KustomizeTree", parent: Contents) -> None:
    """A base does not lack what an overlay gives it."""
    additions = [
        addition for helper in tree.reach(parent, _get_helpers) for addition in tree.list_additions(helper)
    ]
    additions = [addition for addition in additions if addition.fields]
    if not additions:
        return
    parts = tree.reach(parent, _list_parts)
    renames = any(each.renames for file in parts for each in file.manifests.kustomizations)
    for file in parts:
        for resource in _list_manifests(file):
            for addition in additions:
                target = addition.target
                if renames and resource.name in target.name:
                    target = target._replace(name="")  # it may name the object with a prefix or a suffix
                if target.may_fit(resource):
                    resource.context = resource.context._replace(
                        supplied=resource.context.supplied | addition.fields
                    )


def _mark_builder(tree: "_KustomizeTree", parent: Contents) -> None:
    """A repair searches the disk for overlays, and outside Git it could miss one that was given."""
    for file in tree.reach(
        parent, lambda kustomization: (*_list_parts(kustomization), *_list_patches(kustomization))
    ):
        for resource in _list_manifests(file):
            builders = resource.context.kustomizations | {parent.location}
            resource.context = resource.context._replace(kustomizations=builders)


class _KustomizeTree:
    """The files of a repository by location, and the paths by which they name each other.

    A patch that is given alone is still a patch, so kustomizations that were not given are read too.
    """

    def __init__(self, files: list[Contents], mask: FieldMask) -> None:
        self._mask = mask
        self._files = {file.location: file for file in files}
        self._by_folder: dict[str, list[Contents]] = defaultdict(list)
        for file in files:
            self._by_folder[get_parent(file.location)].append(file)
        self._read_kustomizations_from_disk([file for file in files if file.plain and _has_manifests(file)])

    def list_kustomizations(self) -> list[Contents]:
        return [file for file in self._files.values() if file.manifests.kustomizations]

    def is_kustomized(self, file: Contents) -> bool:
        """Whether there is a kustomization in its folder, or in the one above."""
        folder = get_parent(file.location)
        return any(self._find_kustomizations(each) for each in (folder, get_parent(folder)))

    def find_named(self, parent: Contents, paths: _Paths) -> Iterator[Contents]:
        """A folder stands for its kustomization."""
        for location in _locate_all(parent, paths):
            if location in self._files:
                yield self._files[location]
            else:
                yield from self._find_kustomizations(location)

    def reach(self, parent: Contents, paths: _Paths) -> list[Contents]:
        """The file, those that it names, those that they name, and so on."""
        reached = {parent.location: parent}
        waiting = [parent]
        while waiting:
            for file in self.find_named(waiting.pop(), paths):
                if file.location not in reached:
                    reached[file.location] = file
                    waiting.append(file)
        return list(reached.values())

    def find_policy_inputs(self, generator: Contents) -> Iterator[Contents]:
        for location in _locate_all(generator, lambda kustomization: kustomization.policy_inputs):
            if location in self._files:
                yield self._files[location]
            elif kustomizations := self._find_kustomizations(location):
                yield from self.reach(kustomizations[0], _list_parts)
            else:
                yield from self._by_folder.get(location, ())

    def list_additions(self, parent: Contents) -> Iterator[Addition]:
        for kustomization in parent.manifests.kustomizations:
            yield from kustomization.additions
            for patch in kustomization.patch_files:
                if file := self._files.get(_locate(parent, patch.path)):
                    yield from _list_additions(file, patch.target)
            if not all(self._find_kustomizations(_locate(parent, path)) for path in kustomization.components):
                yield ANY_METADATA  # such as a remote component

    def _find_kustomizations(self, folder: str) -> list[Contents]:
        locations = [f"{folder}/{name}" for name in KUSTOMIZATION_NAMES]
        return [self._files[location] for location in locations if location in self._files]

    def _read_kustomizations_from_disk(self, manifests: list[Contents]) -> None:
        """kustomize takes a file only from its own folder or below, so those above the manifests will do."""
        for folder in sorted(_list_folders_above(manifests)):
            for name in KUSTOMIZATION_NAMES:
                self._read_from_disk(f"{folder}/{name}")
        for parent in self.list_kustomizations():
            if parent.plain:
                for location in (*_locate_all(parent, _get_helpers), *_locate_all(parent, _list_patches)):
                    self._read_from_disk(location)

    def _read_from_disk(self, location: str) -> None:
        if location not in self._files and os.path.isfile(location):
            file = InputFile(location, location, size=os.path.getsize(location))
            self._files[location] = read_contents(file, self._mask)


def _list_additions(patch_file: Contents, target: PatchTarget | None) -> Iterator[Addition]:
    if target:
        yield Addition(target, frozenset(patch_file.manifests.json_patch_fields))
    for patch in patch_file.resources:
        named = PatchTarget(patch.kind.kind, patch.name)
        yield Addition(target or named, frozenset(list_written_fields(patch.to_document())))


def _has_manifests(file: Contents) -> bool:
    return bool(file.errors) or any(not resource.stored for resource in file.resources)


def _list_folders_above(files: list[Contents]) -> set[str]:
    """Up to the root of the repository."""
    folders = set()
    for file in files:
        folder = get_parent(file.location)
        while folder and folder not in folders:
            folders.add(folder)
            if os.path.exists(f"{folder}/.git"):
                break
            folder = get_parent(folder)
    return folders


def _locate_all(parent: Contents, paths: _Paths) -> list[str]:
    return [
        _locate(parent, path)
        for kustomization in parent.manifests.kustomizations
        for path in paths(kustomization)
    ]


def _locate(parent: Contents, path: str) -> str:
    # The system refuses even to look for a name with a zero byte, so give a location that no file has.
    if not path.isprintable():
        return ""
    return to_location(os.path.join(get_parent(parent.location), path))
