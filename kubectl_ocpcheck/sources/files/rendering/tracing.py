"""Read the objects that a build wrote, and place each where its source file defines it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from kubectl_ocpcheck.documents.on_disk import read_text
from kubectl_ocpcheck.documents.parse import parse_documents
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


def read_output(output: Output, build: Build, files: Mapping[str, Contents], mask: FieldMask) -> Contents:
    """Its objects and errors, under the name and the location of the file that it came from."""
    data = output.text.encode(errors="surrogateescape")
    contents = read_contents(InputFile("output.yaml", "output.yaml", len(data), data), mask)
    source = files[output.source] if output.source else _guess_source(contents, build, files)
    for resource in contents.resources:
        manifest = _find_manifest(resource, source.resources)
        resource.origin = manifest.origin if manifest else _find_generator(resource, source)
        resource.uid = ""  # it was pasted from an export, and no cluster has stored this object
        context = resource.context._replace(built_by=BuiltBy(build.tool, build.shown))
        if manifest and manifest.context.applied_by == "policy":  # a PolicyGenerator wraps the result
            context = context._replace(applied_by="policy", partial=True)
        elif build.tool == "kustomize" and not context.applied_by:
            context = context._replace(applied_by="kustomization")
        resource.context = context
    return replace(contents, shown=source.shown, location=source.location)


def _guess_source(output: Contents, build: Build, files: Mapping[str, Contents]) -> Contents:
    inputs = [files[location] for location in build.inputs if location in files]
    holders = {each: file for file in inputs for each in file.resources if not each.partial}
    manifest = _find_manifest(output.resources[0], holders) if output.resources else None
    return holders[manifest] if manifest else build.file


def _find_manifest(built: Resource, candidates: Iterable[Resource]) -> Resource | None:
    """The tools name only the file, and may have changed the name and the namespace."""
    manifests = [each for each in candidates if each.kind == built.kind]
    ranks = [_rank_likeness(each, built) for each in manifests]
    if not ranks or ranks.count(max(ranks)) > 1:
        return None
    return manifests[ranks.index(max(ranks))]


def _rank_likeness(manifest: Resource, built: Resource) -> tuple[int, bool]:
    parts = [] if manifest.context.nameless else _ACTION.split(manifest.name)
    letters = sum(map(len, parts)) if all(part in built.name for part in parts) else -1
    return letters, manifest.namespace == built.namespace


def _find_generator(built: Resource, source: Contents) -> Origin:
    if source.manifests.kustomizations and built.kind in _GENERATORS:
        field = _GENERATORS[built.kind]
        for document in parse_documents(read_text(source.location) or "")[:1]:
            names = [text_at(entry, "name") for entry in list_at(document.value, field)]
            if fitting := [name for name in names if name in built.name]:
                return Origin(source.shown, 0, (field, names.index(max(fitting, key=len))))
    return Origin(source.shown, WHOLE_FILE)
