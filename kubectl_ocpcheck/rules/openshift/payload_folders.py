"""Tell the folders of manifests that go into a release from all others."""

import posixpath
from collections import defaultdict

from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import Snapshot
from kubectl_ocpcheck.rules.openshift.inclusion import has_profile
from kubectl_ocpcheck.rules.openshift.known_keys import CREATE_ONLY_KEY

_LEAST_SHARE_WITH_A_PROFILE = 0.75
# A release lists its images in this file. It looks like an ImageStream, and is never applied.
_IMAGE_LIST = "image-references"


def get_file(manifest: Resource) -> str:
    return manifest.origin.file if manifest.origin else ""


def find_payload_folders(snapshot: Snapshot) -> list[list[Resource]]:
    """The whole manifests of each such folder, in the order of their files. Subfolders count on their own."""
    folders: dict[object, list[Resource]] = defaultdict(list)
    for resource in snapshot:
        if _could_be_applied(resource):
            # Each build has its own copy of a base.
            folders[posixpath.dirname(get_file(resource)), resource.context.built_by].append(resource)
    return [
        sorted(manifests, key=_get_position)
        for manifests in folders.values()
        if _most_have_a_profile(manifests)
    ]


def _most_have_a_profile(manifests: list[Resource]) -> bool:
    with_profile = [each for each in manifests if has_profile(each)]
    return len(with_profile) >= _LEAST_SHARE_WITH_A_PROFILE * len(manifests)


def _could_be_applied(resource: Resource) -> bool:
    if resource.stored or resource.partial or resource.context.is_wrapped:
        return False
    if resource.context.is_kustomized and CREATE_ONLY_KEY in resource.annotations:
        # An administrator's copy of the cluster's configuration, with the marks that it came with.
        return False
    is_collected = resource.origin is not None and bool(resource.origin.collection)
    return not is_collected and posixpath.basename(get_file(resource)) != _IMAGE_LIST


def _get_position(manifest: Resource) -> tuple[str, int]:
    return get_file(manifest), manifest.origin.document if manifest.origin else 0
