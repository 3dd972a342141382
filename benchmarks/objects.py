"""Documents for the live cluster, about as large as those that operators and Helm write."""

import json
from typing import Any

Document = dict[str, Any]

RELEASE = "4.18.5"
_CONFIG = "config.openshift.io/v1"


def root(api_version: str, kind: str, name: str, namespace: str | None, **body: Any) -> Document:
    """An object that someone applied, so it carries a copy of itself."""
    metadata = _metadata(name, namespace, app=name)
    document = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}
    metadata["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json.dumps(document)
    return document


def child(owner: Document, api_version: str, kind: str, suffix: str, **body: Any) -> Document:
    """An object that a controller made for `owner`, which is as the server stored it."""
    theirs = owner["metadata"]
    metadata = _metadata(f"{theirs['name']}-{suffix}", theirs.get("namespace"), app=theirs["labels"]["app"])
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": theirs["name"],
        "uid": theirs["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    metadata["ownerReferences"] = [reference]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def _metadata(name: str, namespace: str | None, app: str) -> Document:
    labels = {"app": app, "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/version": "2.7.1"}
    annotations = {"meta.helm.sh/release-name": app, "example.com/description": f"{name}, a part of {app}"}
    scope = {"namespace": namespace} if namespace else {}
    return {"name": name, **scope, "labels": labels, "annotations": annotations}


def pod_spec(app: str) -> Document:
    container = {
        "name": "server",
        "image": f"registry.example.com/shop/{app}@sha256:{'5e' * 32}",
        "args": ["--config=/etc/server/config.yaml", "--listen=:8443"],
        "env": [{"name": "LOG_LEVEL", "value": "info"}, {"name": "APP", "value": app}],
        "ports": [{"name": "https", "containerPort": 8443}],
        "resources": {"requests": {"cpu": "10m", "memory": "50Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/server"}],
    }
    return {"containers": [container], "volumes": [{"name": "config", "configMap": {"name": app}}]}


def workload_spec(app: str) -> Document:
    template = {"metadata": {"labels": {"app": app}}, "spec": pod_spec(app)}
    return {"replicas": 2, "selector": {"matchLabels": {"app": app}}, "template": template}


def settings(app: str) -> dict[str, str]:
    return {"config.yaml": "".join(f"option{number}: a value for {app}\n" for number in range(30))}


def custom_body(name: str) -> Document:
    spec = {"managementState": "Managed", "replicas": 2, "settings": settings(name)}
    return {"spec": spec, "status": {"conditions": _conditions(Available="True", Degraded="False")}}


def platform() -> list[Document]:
    """What `upgradeable` reads, for a cluster that is ready to upgrade."""
    history = {"desired": {"version": RELEASE}, "history": [{"state": "Completed", "version": RELEASE}]}
    version = {**history, "conditions": _conditions(Failing="False", Progressing="False")}
    infrastructure = {"controlPlaneTopology": "HighlyAvailable", "platformStatus": {"type": "None"}}
    operator = {"conditions": _conditions(Available="True", Degraded="False", Upgradeable="True")}
    operators = ["cloud-credential", *(f"operator-{number}" for number in range(32))]
    pool = {"conditions": _conditions(Updated="True", Degraded="False")}
    node = {"nodeInfo": {"kubeletVersion": "v1.31.6"}}
    pools = "machineconfiguration.openshift.io/v1", "MachineConfigPool"
    return [
        root(_CONFIG, "ClusterVersion", "version", None, spec={"clusterID": "benchmark"}, status=version),
        root(_CONFIG, "Infrastructure", "cluster", None, status=infrastructure),
        root(_CONFIG, "FeatureGate", "cluster", None, spec={}),
        root("operator.openshift.io/v1", "CloudCredential", "cluster", None, spec={}),
        *(root(_CONFIG, "ClusterOperator", name, None, status=operator) for name in operators),
        *(root(*pools, name, None, status=pool) for name in ("master", "worker")),
        *(root("v1", "Node", f"node-{number}", None, status=node) for number in range(60)),
    ]


def _conditions(**states: str) -> list[Document]:
    common = {"reason": "AsExpected", "lastTransitionTime": "2025-01-01T00:00:00Z"}
    return [{"type": name, "status": state, **common} for name, state in states.items()]
