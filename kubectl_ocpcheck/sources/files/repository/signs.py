"""Find the files that show whether a repository builds the platform, or deploys to clusters."""

import os

from kubectl_ocpcheck.model.objects.snapshot import RepositorySigns
from kubectl_ocpcheck.sources.files.inputs.entries import CHART, IMAGE_REFERENCES, JINJA_SUFFIX, Skipped
from kubectl_ocpcheck.sources.files.parsing.contents import Contents


def find_signs(files: list[Contents]) -> RepositorySigns:
    """`files` include those that were not opened."""
    files = [file for file in files if file.skipped is not Skipped.EXCLUDED]
    return RepositorySigns(
        has_image_references=any(file.file_name == IMAGE_REFERENCES for file in files),
        has_deployment_files=any(map(_is_for_deployment, files)),
    )


def _is_for_deployment(file: Contents) -> bool:
    if file.manifests.kustomizations or file.file_name == CHART or file.file_name.endswith(JINJA_SUFFIX):
        return True
    # A file that is given alone, as by a Git hook, still belongs to its kustomization or chart.
    if any(resource.context.kustomizations for resource in file.resources):
        return True
    chart, in_templates, _ = file.location.rpartition("/templates/")
    return file.plain and bool(in_templates) and os.path.isfile(f"{chart}/{CHART}")
