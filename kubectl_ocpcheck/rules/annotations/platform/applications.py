"""Whether two objects of one input surely end up side by side on a cluster."""

from pathlib import PurePosixPath

from kubectl_ocpcheck.model.objects.manifest_context import BuiltBy
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.rules.openshift.payload_folders import get_file

# A folder, a build, or the file and the position of an OpenShift Template or a SyncSet.
Application = PurePosixPath | BuiltBy | tuple[str, int]


def find_application(resource: Resource) -> Application | None:
    """A repository holds many applications and overlays, each of which may go to a namespace of its own.

    None for an object that is on a cluster already, and so beside all of them.
    """
    if resource.origin is None or resource.stored:
        return None
    if resource.context.applied_by in ("template", "syncset"):
        return resource.origin.file, resource.origin.document
    return resource.context.built_by or _get_path(resource).parent


def share_a_namespace(first: Resource, second: Resource) -> bool:
    """Whether two objects that name the same namespace, or none, surely end up in one."""
    ours, theirs = find_application(first), find_application(second)
    if ours is None or theirs is None or ours == theirs:
        return True
    if first.context.built_by and second.context.built_by:
        return False
    names_are_final = first.namespace and _has_final_names(first) and _has_final_names(second)
    # Files of one name, such as `aws/service.yaml` and `gcp/service.yaml`, are for different clusters.
    return bool(names_are_final) and _get_path(first).name != _get_path(second).name


def _has_final_names(resource: Resource) -> bool:
    context = resource.context
    return not context.applied_by or (context.is_kustomized and context.built_by is not None)


def _get_path(resource: Resource) -> PurePosixPath:
    return PurePosixPath(get_file(resource))
