"""Faults that overlays share or only seem to share, with waivers and baselines."""

import pytest
import yaml

from tests.sources.files.rendering.samples import (
    CERT,
    FAULTY_SERVICE,
    SCC,
    WEB,
    build_base,
    build_overlay,
    find_line,
    list_places,
    patch_annotations,
)
from tests.support.objects import changed, deployment, document, namespace

SERVICE = document("v1", "Service", "web", metadata={"labels": {"app": "web"}})


def build_overlays(*names, **fields):
    return {
        file: text for name in names for file, text in build_overlay(name, namespace=name, **fields).items()
    }


SHARED = build_base(FAULTY_SERVICE) | build_overlays("dev", "prod")


@pytest.fixture
def accept(render, tmp_path):
    """Record the findings of these files, and return the flags that accept them."""

    def accepted(files, flag):
        path = tmp_path / "accepted"
        if flag == "--waivers":
            render(files, "--write-waivers", path)
        else:
            path.write_text(render(files).stdout)
        return flag, path

    return accepted


@pytest.mark.parametrize("flag", ["--waivers", "--baseline"])
def test_an_accepted_fault_of_one_overlay_does_not_cover_another(render, accept, flag):
    patches = patch_annotations({SCC: "a"})
    flags = accept(build_base(WEB) | build_overlays("dev", patches=patches) | build_overlays("prod"), flag)
    assert render({}, *flags).status == 0
    assert render(build_overlays("prod", patches=patches), *flags).status == 1


@pytest.mark.parametrize("flag", ["--waivers", "--baseline"])
def test_an_accepted_fault_of_a_base_stays_so_under_a_new_overlay(render, accept, flag):
    result = render(build_overlays("alpha"), *accept(SHARED, flag))
    assert result.status == 0 and not result.report.get("resolved") and result.report["unverified"] == []


def test_a_waiver_for_one_overlay_leaves_the_other_and_stops_the_repair(render):
    waiver = {"rule": "metadata-misplaced", "object": "service/dev/web", "reason": "It is a sample"}
    waivers = {"w.yaml": {"apiVersion": "ocpcheck/v1", "kind": "Waivers", "waivers": [waiver]}}
    result = render(SHARED | waivers, "--waivers", "w.yaml")
    [finding] = result.report["findings"]
    assert (finding["object"]["namespace"], finding["waived"], finding["repair"]) == ("prod", False, None)


def test_a_fault_in_a_patch_file_is_reported_and_repaired_there(render, repository):
    files = build_base(SERVICE) | build_overlays("prod", patches=[{"path": "p.yaml"}])
    files["prod/p.yaml"] = FAULTY_SERVICE
    assert list_places(render(files)) == [find_line(repository, "./prod/p.yaml", CERT)]
    assert render({}, "--fix", "--unsafe-fixes", "--yes").status == 0 and render({}).findings == []


def test_a_sidecar_does_not_move_the_fault_of_another_container(render, repository):
    container = {"name": "main", "securityContext": {"privileged": True}}
    web = changed(WEB, "spec.template.spec.containers", [container])
    sidecar = {"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "proxy"}}
    patches = [{"target": {"kind": "Deployment"}, "patch": yaml.safe_dump([sidecar])}]
    shop = namespace("shop", labels={"pod-security.kubernetes.io/enforce": "baseline"})
    result = render(build_base(web, shop) | build_overlays("dev") | build_overlays("prod", patches=patches))
    assert list_places(result) == [find_line(repository, "./base/objects.yaml", "privileged")]


def test_a_prefix_that_holds_the_name_of_another_object_misleads_nothing(render, repository):
    files = build_base(WEB, deployment("api", annotations={SCC: "a"}))
    result = render(files | build_overlay("dev") | build_overlay("prod", namePrefix="webshop-"))
    assert list_places(result) == [find_line(repository, "./base/objects.yaml", SCC)]


def test_the_service_of_another_overlay_does_not_satisfy_a_monitor(render):
    selector = {"selector": {"matchLabels": {"app": "web"}}}
    monitor = document("monitoring.coreos.com/v1", "ServiceMonitor", "web", spec=selector)
    files = build_base(SERVICE, monitor) | build_overlay("dev", namespace="shop")
    result = render(files | build_overlay("prod", namespace="shop", labels=[{"pairs": {"app": "other"}}]))
    assert result.findings == ["monitor-selects-nothing ServiceMonitor/shop/web"]


def test_a_repeated_key_is_reported_although_kustomize_drops_it(render):
    text = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  annotations:\n    a: b\n    a: c\n"
    result = render(build_base() | {"base/objects.yaml": text})
    assert result.findings == ["metadata-duplicate Service/web"]
