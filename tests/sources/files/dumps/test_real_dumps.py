import tarfile

import pytest

from kubectl_ocpcheck.model.objects.kinds import CLUSTER_VERSION_KEY, DEPLOYMENT, NODE, GroupKind
from kubectl_ocpcheck.sources.files.source import find_lines
from tests.support.inputs import read, read_sources
from tests.support.programs import outside_data

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "type", "objects"),
    [
        ("must-gather-kubeletconfig.tar.gz", "must-gather", 34),
        ("insights-4.18-gcp.tar.gz", "insights", 109),
        ("hosted-control-plane.tar.gz", "files", 217),
        ("manifests", "files", 169),
    ],
)
def test_real_input_is_read_without_errors(name, type, objects):
    snapshot = read(outside_data("corpus", name))
    assert (snapshot.type, len(snapshot), snapshot.errors) == (type, objects, [])


def test_a_current_must_gather():
    snapshot = read(outside_data("corpus", "must-gather-4.18-gcp.tar.xz"))
    assert (len(snapshot), snapshot.errors) == (11788, [])
    assert snapshot.explain_unverified(DEPLOYMENT, "openshift-ingress") is None
    assert snapshot.explain_unverified(NODE) == "not-collected"
    assert snapshot.discovery.serves(GroupKind("apps", "Nothing")) is False
    assert snapshot.discovery.get(GroupKind("monitoring.coreos.com", "AlertmanagerConfig")).namespaced


def test_two_clusters_are_two_sources_with_true_lines():
    paths = [outside_data("corpus", f"must-gather-4.8-{platform}.tar.xz") for platform in ("aws", "vsphere")]
    aws, vsphere = read_sources(*paths)
    assert [aws.snapshot.name, vsphere.snapshot.name] == [path.name for path in paths]
    assert aws.snapshot.get(CLUSTER_VERSION_KEY).uid != vsphere.snapshot.get(CLUSTER_VERSION_KEY).uid

    sample = list(aws.snapshot)[::20]
    lines = find_lines([aws], [(item.origin, ("metadata", "uid")) for item in sample])
    with tarfile.open(paths[0]) as archive:
        texts = {
            f"{paths[0]}/{member.name.removeprefix('./')}": archive.extractfile(member).read()
            for member in archive
            if member.isfile()
        }
    for item, line in zip(sample, lines, strict=True):
        assert item.uid.encode() in texts[item.origin.file].split(b"\n")[line - 1]
