"""--render and -k, with the real kustomize."""

import pytest
import yaml

from tests.sources.files.rendering.samples import (
    CERT,
    FAULTY_SERVICE,
    FAULTY_WEB,
    SCC,
    WEB,
    build_base,
    build_overlay,
    find_line,
    join_notes,
    list_places,
    patch_annotations,
)
from tests.support.contracts import TEAM, contract, contracts_flag
from tests.support.inputs import packed, under, write_tree
from tests.support.objects import deployment, document, namespace
from tests.support.programs import program
from tests.support.running import ocpcheck_process, run

MISPLACED = ["metadata-misplaced Deployment/shop/web"]
PATCHED = build_base(WEB) | build_overlay("prod", patches=patch_annotations({SCC: "restricted-v2"}))
ENFORCE = "pod-security.kubernetes.io/enforce"


def test_a_fault_that_a_patch_brings_names_the_build_and_has_no_repair(render):
    assert render(PATCHED, given=("-f", ".")).findings == []
    result = render(PATCHED | build_overlay("dev"))
    [finding] = result.report["findings"]
    assert result.findings == MISPLACED and finding["location"]["file"] == "./base/objects.yaml"
    assert finding["repair"] is None and "the build of ./prod," in finding["nextStep"]
    assert "Built 2 kustomizations." in join_notes(result)


@pytest.mark.parametrize("name", ["kustomize", "oc", "kubectl"])
def test_any_one_of_the_programs_will_do(render, tmp_path, name):
    (tmp_path / name).symlink_to(program(name))
    assert render(PATCHED, env={"PATH": tmp_path}).findings == MISPLACED


def test_a_fault_of_a_base_is_given_once_on_its_line_whatever_overlays_call_it(render, repository):
    files = build_base(deployment("web-db", "shop"), FAULTY_WEB, deployment("we", "shop"))
    for name in ("dev", "prod"):
        files |= build_overlay(name, namespace=name, namePrefix=f"{name}-")
    result = render(files)
    assert result.findings == ["metadata-misplaced Deployment/dev/dev-web"]
    assert list_places(result) == [find_line(repository, "./base/objects.yaml", SCC)]
    assert render({}, "-n", "prod").findings == ["metadata-misplaced Deployment/prod/prod-web"]


def test_objects_that_cannot_be_told_apart_in_their_file_keep_their_own_findings(render):
    renames = [
        {"target": {"name": old}, "patch": f"- {{op: replace, path: /metadata/name, value: {new}}}"}
        for old, new in (("one", "a"), ("two", "b"))
    ]
    faulty = [deployment(name, "shop", annotations={SCC: "x"}) for name in ("one", "two")]
    result = render(build_base(*faulty) | build_overlay("prod", patches=renames))
    assert result.findings == [f"metadata-misplaced Deployment/shop/{name}" for name in "ab"]
    assert [each["repair"] for each in result.report["findings"]] == [None, None]


def test_a_generated_object_points_to_its_generator(render, repository):
    options = {"annotations": {"config.openshift.io/inject-trusted-cabundle": "true"}}
    generators = [{"name": "one"}, {"name": "two"}]
    result = render({"kustomization.yaml": {"configMapGenerator": generators, "generatorOptions": options}})
    assert list_places(result) == [
        find_line(repository, "./kustomization.yaml", f"name: {name}") for name in ("one", "two")
    ]


def test_fix_edits_the_base_once_and_the_overlays_still_build(render, repository):
    files = build_base(FAULTY_SERVICE)
    for name in ("dev", "prod"):
        files |= build_overlay(name, namespace=name, nameSuffix="-x", commonAnnotations={"team": "a"})
    result = render(files, "--fix")
    assert [each["repair"]["status"] for each in result.report["findings"]] == ["applied"]
    built = yaml.safe_load(run("kustomize", "build", repository / "prod").stdout)
    assert built["metadata"]["annotations"] == {CERT: "web-tls", "team": "a"}
    assert result.status == 0 and render({}).findings == []


def test_fix_leaves_a_base_that_another_overlay_completes(render, repository, tmp_path):
    files = build_base(WEB) | build_overlay("dev") | build_overlay("prod", commonAnnotations={TEAM: "b"})
    flags = contracts_flag(tmp_path, contract("Deployment.apps", annotation=TEAM, value="b"))
    result = render(files, *flags, "--fix", "--unsafe-fixes", "--yes")
    [finding] = result.report["findings"]
    assert finding["repair"] is None and "the build of ./dev," in finding["nextStep"]
    assert (repository / "base/objects.yaml").read_text() == files["base/objects.yaml"]


def test_a_workload_is_held_to_the_namespace_of_its_own_build(render):
    web = deployment("web", "shop")
    web["spec"]["template"]["spec"]["hostNetwork"] = True
    files = build_base(web, namespace("shop"))
    for name, level in (("dev", "privileged"), ("prod", "baseline")):
        files |= build_overlay(name, labels=[{"pairs": {ENFORCE: level}}])
    result = render(files)
    assert result.findings == ["pod-security-refuses Deployment/shop/web"]
    assert "the build of ./prod," in result.report["findings"][0]["nextStep"]


def test_the_copies_that_overlays_make_do_not_collide(render):
    service = document("v1", "Service", "web", metadata={"annotations": {CERT: "tls"}, "namespace": "shop"})
    exported = document("v1", "ConfigMap", "c", metadata={"uid": "1", "resourceVersion": "1"})
    profile = {"include.release.openshift.io/self-managed-high-availability": "true"}
    files = build_base(service, exported)
    for name in ("dev", "prod"):
        files |= build_overlay(name, namePrefix=name, commonAnnotations=profile)
    files |= build_overlay("test", commonAnnotations=profile, labels=[{"pairs": {"a": "b"}}])
    files |= build_overlay("stage", commonAnnotations=profile)
    result = render(files)
    assert (result.findings, result.report["errors"]) == ([], [])


def test_the_origin_annotation_is_not_checked(render, tmp_path):
    rule = contract("Deployment.apps", annotation="config.kubernetes.io/origin")
    result = render(PATCHED, *contracts_flag(tmp_path, rule), "--rules", "team")
    assert result.findings == ["team Deployment/shop/web"]


def test_other_files_and_unlisted_components_are_checked_as_they_lie(render):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    files = {
        "extra/kustomization.yaml": component | {"resources": ["service.yaml"]},
        "extra/service.yaml": FAULTY_SERVICE,
        "base/unlisted.yaml": FAULTY_WEB,
    }
    result = render(build_base(deployment("db", "shop")) | files)
    assert result.findings == [*MISPLACED, "metadata-misplaced Service/web"]
    assert "Built 1 kustomization." in join_notes(result)


def test_a_kustomization_and_a_resource_need_no_file_ending(render):
    result = render({"Kustomization": {"resources": ["web"]}, "web": FAULTY_WEB})
    assert result.findings == MISPLACED


def test_what_is_excluded_is_neither_built_nor_reported(render):
    files = build_base(WEB) | build_overlay("prod", labels=[{"pairs": {SCC: "a"}}])
    assert render(files).findings == MISPLACED
    files |= {"other.yaml": namespace("shop")}
    for excluded in ("prod", "base"):
        assert render(files, "--exclude", excluded).findings == []


@pytest.mark.parametrize("given", [("-k", "prod"), ("-f", "prod", "--render")])
def test_a_base_outside_the_input_is_followed(render, repository, given):
    files = build_base(FAULTY_WEB) | build_overlay("prod") | {"prod/unlisted.yaml": FAULTY_SERVICE}
    result = render(files, given=given)
    assert list_places(result)[-1] == find_line(repository, "base/objects.yaml", SCC)
    assert len(result.findings) == (1 if "-k" in given else 2)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (("-k", "."), "no folder with a kustomization.yaml"),
        (("-k", "https://example.com/a"), "no folder with a kustomization.yaml"),
        (("-k", "prod", "-f", "base"), "does not go with -f"),
        (("--render",), "add -f"),
    ],
)
def test_flags_that_name_nothing_to_build_are_refused(render, given, words):
    result = render(PATCHED, given=given)
    assert result.status == 2 and words in result.stderr


def test_the_config_asks_for_rendering_and_the_flag_overrules_it(render):
    files = PATCHED | {".ocpcheck.yaml": {"apiVersion": "ocpcheck/v1", "kind": "Config", "render": True}}
    assert render(files, given=("-f", ".")).findings == MISPLACED
    assert render(files, given=("-f", ".", "--render=false")).findings == []


def test_an_archive_is_read_unrendered(render):
    files = {"a.tar": packed(build_base(FAULTY_WEB))}
    result = render(files, given=("-f", "a.tar", "--render"))
    assert result.findings == MISPLACED and "is in an archive" in join_notes(result)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            build_overlay(
                "prod", resources=["../base", "gone.yaml"], secretGenerator=[{"literals": ["gone"]}]
            ),
            "gone.yaml: no such file",
        ),
        (build_overlay("prod", namspace="a"), 'unknown field "namspace"'),
        (build_overlay("prod") | {"base/kustomization.yaml": {"resources": ["../prod"]}}, "cycle detected"),
        ({"prod/kustomization.yaml": "resources: [../base\n"}, "cannot be read as YAML"),
    ],
)
def test_a_failed_build_is_an_error_and_its_files_are_still_checked(render, files, words):
    result = render(build_base(FAULTY_WEB) | files)
    errors = [each["message"] for each in result.report["errors"] if each["code"] == "build"]
    assert words in errors[-1] and errors[-1].startswith("./prod/kustomization.yaml:1: ")
    assert "ocpcheck-" not in errors[-1] and "recursed" not in errors[-1]
    assert result.findings == MISPLACED and result.status != 0


def test_a_broken_base_is_one_error_for_all_its_overlays(render):
    files = build_base(WEB, WEB) | build_overlay("dev") | build_overlay("prod")
    [error] = render(files).report["errors"]
    assert "failed: in base: " in error["message"] and error["message"].endswith("The same holds for ./prod")


@pytest.mark.parametrize("given", [("-k", "prod"), ("-f", "prod", "--render"), ("-f", ".", "--render")])
def test_a_base_that_the_config_excludes_is_left_out_however_it_is_reached(render, given):
    config = {".ocpcheck.yaml": {"apiVersion": "ocpcheck/v1", "kind": "Config", "exclude": ["base"]}}
    files = build_base(FAULTY_WEB) | build_overlay("prod", configMapGenerator=[{"name": "c"}])
    assert render(files | config, given=given).findings == []


def test_a_flux_object_under_the_name_of_a_kustomization_is_not_built(render):
    result = render({"kustomization.yaml": document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "a")})
    assert result.status == 0 and "Built no kustomization" in join_notes(result)


def test_a_folder_with_an_accent_builds_in_an_ascii_locale(repository):
    program("kustomize")
    write_tree(repository, under("Zoë", PATCHED))
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0}
    assert (
        ocpcheck_process("annotations", "-k", repository / "Zoë/prod", "-o", "json", env=env).findings
        == MISPLACED
    )
