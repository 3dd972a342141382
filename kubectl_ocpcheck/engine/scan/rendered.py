"""Lead each finding on a rendered object back to the manifest or patch that has the fault."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kubectl_ocpcheck.model.fields import Path, list_at, text_at, value_at
from kubectl_ocpcheck.model.objects.resource import Origin, Resource
from kubectl_ocpcheck.model.results.finding import Finding, RenderDetails, Rule
from kubectl_ocpcheck.sources.files.source import FileSource


class Tracer:
    """Holds the check of the unrendered files. A twin is its finding of the same fault."""

    def __init__(self, sources: Sequence[FileSource], findings: Iterable[Finding]) -> None:
        self._manifests = {each.origin: each for source in sources for each in source.snapshot}
        self._by_origin: dict[Origin | None, list[Finding]] = defaultdict(list)
        self._in_patches: dict[Rule, list[Finding]] = defaultdict(list)
        for finding in findings:
            self._by_origin[finding.resource.origin].append(finding)
            if finding.resource.partial:
                self._in_patches[finding.rule].append(finding)

    def trace(self, finding: Finding) -> Finding:
        """It keeps a repair only if its twin has the same one."""
        manifest = self._manifests.get(finding.resource.origin)
        field = _to_source_field(finding, manifest)
        if twin := self._find_twin(finding, field) or self._find_twin_in_patch(finding, manifest):
            return _take_from_twin(finding, twin)
        if manifest and not _has_same_value(finding, manifest, field):
            manifest = None
        details = RenderDetails(manifest, field, is_only_in_builds=True)
        return replace(finding, repair=None, run=finding.run._replace(rendering=details))

    def _find_twin(self, finding: Finding, field: Path) -> Finding | None:
        candidates = self._by_origin[finding.resource.origin]
        return next((each for each in candidates if _is_twin(each, finding, field)), None)

    def _find_twin_in_patch(self, finding: Finding, manifest: Resource | None) -> Finding | None:
        built = finding.resource
        names = (built.name, manifest.name if manifest else None)
        for twin in self._in_patches[finding.rule]:
            patch = twin.resource
            is_applied = not patch.context.kustomizations.isdisjoint(built.context.kustomizations)
            is_for_it = patch.kind == built.kind and patch.name in names
            if is_applied and is_for_it and _is_twin(twin, finding, finding.field or ()):
                return twin
        return None


def _is_twin(candidate: Finding, finding: Finding, field: Path) -> bool:
    return (candidate.rule, candidate.field or (), candidate.found) == (finding.rule, field, finding.found)


def _take_from_twin(finding: Finding, twin: Finding) -> Finding:
    finding = replace(
        finding,
        resource=replace(finding.resource, origin=twin.resource.origin),
        run=finding.run._replace(rendering=RenderDetails(twin.resource, twin.field or ())),
    )
    if not finding.repair or not twin.repair:
        return replace(finding, repair=None, next_step=twin.next_step or finding.next_step)
    if twin.repair.edits != finding.repair.edits:
        return finding.without_repair("the rendered object needs another one than its file")
    return replace(finding, repair=replace(twin.repair, risk=twin.repair.risk or finding.repair.risk))


def _to_source_field(finding: Finding, manifest: Resource | None) -> Path:
    """A patch that adds a container or a volume moves the others, so those go by their names."""
    field = finding.field or ()
    if manifest is None:
        return field
    result: Path = ()
    for depth, step in enumerate(field, start=1):
        name = text_at(finding.resource.body, *field[:depth], "name")
        names = [text_at(each, "name") for each in list_at(manifest.body, *result)]
        if isinstance(step, str) or not name or any(map(manifest.is_unknown, names)):
            result = (*result, step)
        elif name in names:
            result = (*result, names.index(name))
        else:
            break
    return result


def _has_same_value(finding: Finding, manifest: Resource, field: Path) -> bool:
    """Whether the manifest writes the very value that is at fault."""
    value = value_at(manifest.to_document(), *field)
    return value is not None and value == value_at(finding.resource.to_document(), *finding.field or ())
