"""Read the objects that a build wrote, and give each the Origin of its manifest.

The tools name only the file, and may have changed the object's name and namespace.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from kubectl_ocpcheck.documents.on_disk import read_documents
from kubectl_ocpcheck.model.fields import list_at, text_at
from kubectl_ocpcheck.model.objects.kinds import CONFIG_MAP, SECRET
from kubectl_ocpcheck.model.objects.manifest_context import BuiltBy
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.objects.resource import WHOLE_FILE, Origin, Resource
from kubectl_ocpcheck.sources.files.inputs.entries import InputFile
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.parsing.reading import read_contents
from kubectl_ocpcheck.sources.files.rendering.builds import Build
from kubectl_ocpcheck.sources.files.rendering.outputs import Output

_GENERATORS = {CONFIG_MAP: "configMapGenerator", SECRET: "secretGenerator"}
_ACTION = re.compile(r"\{\{.*\}\}", re.DOTALL)
_HASH_OF_A_GENERATOR = "(?:-[a-z0-9]{10})?"


def read_outputs(
    outputs: Sequence[Output], build: Build, files: Mapping[str, Contents], mask: FieldMask
) -> Iterator[Contents]:
    """What each document holds, with the location of the file that it came from."""
    by_source: dict[str, list[Contents]] = defaultdict(list)
    for output in outputs:
        if output.source is None or output.source in files:  # otherwise it is excluded
            data = output.text.encode(errors="surrogateescape")
            contents = read_contents(InputFile("output.yaml", "output.yaml", len(data), data), mask)
            by_source[output.source or _guess_source(contents, build, files)].append(contents)
    for location, documents in by_source.items():
        source = files[location]
        built = [resource for document in documents for resource in document.resources]
        for resource in built:
            manifest = _find_by_name(resource, source.resources, build)
            if manifest is None and build.tool == "helm":
                manifest = _find_by_order(resource, built, source.resources)
            resource.origin = manifest.origin if manifest else _find_generator(resource, source, build)
            _mark_as_built(resource, manifest, build)
        yield from (replace(document, location=location) for document in documents)


def _mark_as_built(resource: Resource, manifest: Resource | None, build: Build) -> None:
    resource.uid = ""  # it was pasted from an export, and no cluster has stored this object
    context = resource.context._replace(built_by=BuiltBy(build.tool, build.shown))
    if build.tool == "kustomize":
        context = context._replace(
            applied_by=context.applied_by or "kustomization", kustomizations=frozenset({build.file.location})
        )
        if manifest and manifest.written and resource.written:  # kustomize drops a repeated key in silence
            resource.written = resource.written._replace(repeats=manifest.written.repeats)
    if manifest and manifest.context.applied_by == "policy":  # a PolicyGenerator wraps the result
        context = context._replace(applied_by="policy", partial=True)
    resource.context = context


def _guess_source(output: Contents, build: Build, files: Mapping[str, Contents]) -> str:
    inputs = [files[location] for location in build.needs.files if location in files]
    locations = {each: file.location for file in inputs for each in file.resources if not each.partial}
    manifest = _find_by_name(output.resources[0], locations, build) if output.resources else None
    return locations[manifest] if manifest else build.file.location


def _find_by_name(built: Resource, candidates: Iterable[Resource], build: Build) -> Resource | None:
    manifests = [each for each in candidates if each.kind == built.kind]
    if len(manifests) > 1:
        manifests = [each for each in manifests if _may_become(each.name, built.name, build)]
    if len(manifests) > 1:
        manifests = [
            each for each in manifests if (each.name, each.namespace) == (built.name, built.namespace)
        ]
    return manifests[0] if len(manifests) == 1 else None


def _may_become(name: str, built_name: str, build: Build) -> bool:
    parts = _ACTION.split(name)
    if not all(part in built_name for part in parts):
        return False  # this spares compiling a pattern for each pair of a file's objects
    written = ".*".join(map(re.escape, parts))
    prefixes = "|".join(map(re.escape, build.needs.prefixes))
    suffixes = "|".join(map(re.escape, build.needs.suffixes))
    return bool(re.fullmatch(f"(?:{prefixes})*{written}(?:{suffixes})*{_HASH_OF_A_GENERATOR}", built_name))


def _find_by_order(resource: Resource, built: list[Resource], candidates: list[Resource]) -> Resource | None:
    """Helm keeps the order of the objects of one kind."""
    siblings = [each for each in built if each.kind == resource.kind]
    manifests = [each for each in candidates if each.kind == resource.kind]
    return manifests[siblings.index(resource)] if len(manifests) == len(siblings) else None


def _find_generator(built: Resource, source: Contents, build: Build) -> Origin:
    if source.manifests.kustomizations and built.kind in _GENERATORS:
        field = _GENERATORS[built.kind]
        for position, entry in enumerate(list_at(read_documents(source.location), 0, field)):
            if _may_become(text_at(entry, "name"), built.name, build):
                return Origin(source.shown, 0, (field, position))
    return Origin(source.shown, WHOLE_FILE)
