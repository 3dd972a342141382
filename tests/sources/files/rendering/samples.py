"""Objects with one fault each, and the files around them."""

import yaml

from tests.support.objects import deployment, document

SCC = "openshift.io/required-scc"
CERT = "service.beta.openshift.io/serving-cert-secret-name"
WEB = deployment("web", "shop")
FAULTY_WEB = deployment("web", "shop", annotations={SCC: "restricted-v2"})
FAULTY_SERVICE = document("v1", "Service", "web", metadata={"labels": {CERT: "web-tls"}})
CHART = {"Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "0.1.0"}}


def build_base(*objects):
    return {
        "base/kustomization.yaml": {"resources": ["objects.yaml"]},
        "base/objects.yaml": yaml.safe_dump_all(objects),
    }


def build_overlay(name, **fields):
    return {f"{name}/kustomization.yaml": {"resources": ["../base"], **fields}}


def patch_annotations(annotations, kind="Deployment"):
    operation = {"op": "add", "path": "/metadata/annotations", "value": annotations}
    return [{"target": {"kind": kind}, "patch": yaml.safe_dump([operation])}]


def join_notes(result):
    return " ".join(result.report["sources"][0]["notes"])


def list_places(result):
    return [(each["location"]["file"], each["location"]["line"]) for each in result.report["findings"]]


def find_line(folder, file, text):
    """The file, and its only line with that text."""
    lines = (folder / file).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, start=1) if text in line]
    return file, number
