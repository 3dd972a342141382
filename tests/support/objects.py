"""Small builders for the documents that tests create or write to files."""

import yaml

from tests.support.programs import CHECKOUT

EXAMPLES = CHECKOUT / "examples"
TARGET = "target.workload.openshift.io/management"
TARGET_VALUE = '{"effect": "PreferredDuringScheduling"}'
ALLOWED = "workload.openshift.io/allowed"
PAYLOAD_MARK = {"include.release.openshift.io/self-managed-high-availability": "true"}


def example(*names):
    """The objects of the named files in examples/, or of all."""
    files = [EXAMPLES / f"{name}.yaml" for name in names] or sorted(EXAMPLES.glob("*.yaml"))
    return [document for file in files for document in yaml.safe_load_all(file.read_text())]


def document(api_version, kind, name, namespace=None, *, metadata=None, **fields):
    scope = {"namespace": namespace} if namespace else {}
    metadata = {"name": name, **scope, **(metadata or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def namespace(name, **metadata):
    return document("v1", "Namespace", name, metadata=metadata)


def config_map(name, namespace="shop", *references, **metadata):
    owners = {"ownerReferences": list(references)} if references else {}
    return document("v1", "ConfigMap", name, namespace, metadata={**owners, **metadata})


def deployment(name, namespace="shop", template_annotations=None, *, kind="Deployment", **metadata):
    annotations = {"annotations": template_annotations} if template_annotations else {}
    template = {
        "metadata": {"labels": {"app": name}, **annotations},
        "spec": {"containers": [{"name": "main", "image": "main:latest"}]},
    }
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return document("apps/v1", kind, name, namespace, metadata=metadata, spec=spec)


def reference(owner, **wrong):
    """An ownerReference to a stored object, with any fields replaced."""
    metadata = owner["metadata"]
    right = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"]}
    return {**right, "uid": metadata["uid"], **wrong}
