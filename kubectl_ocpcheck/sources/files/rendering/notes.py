"""Say what was built, what failed, and what was left unrendered."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from kubectl_ocpcheck.model.text import format_count, format_list
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.rendering.builds import Build
from kubectl_ocpcheck.sources.files.rendering.programs import Outcome

_NOUNS = {"kustomize": "kustomization", "helm": "chart"}
_MOST_NAMES = 2


def describe_failures(outcomes: list[Outcome]) -> Iterator[tuple[Build, str]]:
    """A fault of a base fails all its overlays, and is said once."""
    failed: dict[str, list[Build]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.error:
            failed[outcome.error].append(outcome.build)
    for error, (first, *others) in failed.items():
        names = format_list((each.shown for each in others), _MOST_NAMES)
        yield first, f"{error}. The same holds for {names}" if others else error


def describe_builds(outcomes: list[Outcome]) -> list[str]:
    succeeded = [each for each in outcomes if each.succeeded]
    counts = Counter(_NOUNS[each.build.tool] for each in succeeded)
    built = " and ".join(format_count(count, noun) for noun, count in counts.items())
    notes = [f"Built {built or 'no kustomization or chart'}."]

    hindered: dict[tuple[str, str], list[str]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.obstacle:
            hindered[_NOUNS[outcome.build.tool], outcome.obstacle].append(outcome.build.shown)
    for (noun, obstacle), folders in hindered.items():
        subject = "it" if len(folders) == 1 else "each"
        names = format_list(folders, _MOST_NAMES)
        notes.append(
            f"Read {format_count(len(folders), noun)} unrendered, since {subject} {obstacle} ({names})."
        )
    return notes


def describe_unused_templates(
    outcomes: list[Outcome], files: dict[str, Contents], built_files: dict[str, Contents]
) -> Iterator[str]:
    charts = [each.build for each in outcomes if each.succeeded and each.build.tool == "helm"]
    templates = sorted(location for chart in charts for location in chart.needs.files)
    unused = [files[each].file_name for each in templates if _wrote_less(files[each], built_files[each])]
    if unused:
        yield (
            f"Did not check the objects that Helm left out of {format_count(len(unused), 'template')} "
            f"({format_list(unused, _MOST_NAMES)}). A run without --render checks them."
        )


def _wrote_less(template: Contents, output: Contents) -> bool:
    if not output.resources:
        return bool(template.resources or template.errors or template.manifests.unrendered)
    return bool(
        Counter(each.kind for each in template.resources) - Counter(each.kind for each in output.resources)
    )
