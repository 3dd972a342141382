"""A build fetches nothing, runs no plugin, ends in time, and gives no secret away."""

import json
import os
import socket
from contextlib import suppress

import pytest
import yaml

from tests.sources.files.rendering.samples import (
    CHART,
    FAULTY_SERVICE,
    FAULTY_WEB,
    build_base,
    build_overlay,
    join_notes,
)
from tests.support.inputs import as_bytes, under
from tests.support.objects import document
from tests.support.programs import SEARCH_PATH, program

MISPLACED = ["metadata-misplaced Deployment/shop/web"]
PATCHER = {"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "p"}, "path": "URL"}


@pytest.fixture
def url():
    """Of a server that must get no connection."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/org/repo/file.yaml"
        server.setblocking(False)
        with suppress(BlockingIOError):
            server.accept()
            pytest.fail("a build connected to the server")


def with_url(files, url):
    return {name: as_bytes(content).decode().replace("URL", url) for name, content in files.items()}


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


REMOTE = {
    "resource": build_overlay("prod", resources=["../base", "URL"]),
    "another case": build_overlay("prod", Components=["../more"]) | build_overlay("more", Bases=["URL"]),
    "git": build_overlay("prod", components=["git::URL"]),
    "ssh": build_overlay("prod", bases=["git@127.0.0.1:org/repo"]),
    "patch": build_overlay("prod", patches=[{"path": "URL"}]),
    "old patch": build_overlay("prod", patchesStrategicMerge=["URL"]),
    "generator's file": build_overlay("prod", configMapGenerator=[{"name": "c", "files": ["key=URL"]}]),
    "env file": build_overlay("prod", secretGenerator=[{"name": "c", "envs": ["URL"]}]),
    "openapi": build_overlay("prod", openapi={"path": "URL"}),
    "crds": build_overlay("prod", crds=["URL"]),
    "replacement": build_overlay("prod", replacements=[{"path": "URL"}]),
    "plugin's file": build_overlay("prod", transformers=["p.yaml"]) | {"prod/p.yaml": PATCHER},
    "inline plugin": build_overlay("prod", transformers=[yaml.safe_dump(PATCHER)]),
    "inline JSON": build_overlay("prod", transformers=[json.dumps(PATCHER, separators=(",", ":"))]),
    "folder of plugins": build_overlay("prod", transformers=["../plugins"])
    | {"plugins/kustomization.yaml": {"resources": ["p.yaml"]}, "plugins/p.yaml": PATCHER},
}


@pytest.mark.parametrize("name", REMOTE)
def test_a_kustomization_with_a_remote_file_is_read_unrendered(render, url, name):
    misspelt = document("v1", "Namespace", "shop", metadata={"labels": {"openshift.io/run-levl": "0"}})
    result = render(with_url(build_base(misspelt) | REMOTE[name], url), "--build-timeout=10s")
    assert "unrendered, since it needs a remote file (./prod)" in join_notes(result)
    assert (result.findings, result.report["errors"]) == (["metadata-misspelt Namespace/shop"], [])


def test_a_url_that_is_only_text_does_not_stop_the_build(render, url):
    generator = {"name": "c", "literals": ["api=URL"]}
    files = build_overlay("prod", commonAnnotations={"docs": "URL"}, configMapGenerator=[generator])
    assert "Built 1 kustomization." in join_notes(render(with_url(build_base(FAULTY_WEB) | files, url)))


def test_helm_fetches_neither_a_dependency_nor_a_schema(render, url):
    chart = CHART["Chart.yaml"]
    files = {
        "a/Chart.yaml": chart | {"dependencies": [{"name": "db", "version": "1.0.0", "repository": "URL"}]},
        "a/templates/web.yaml": FAULTY_WEB,
        "b/Chart.yaml": chart,
        "b/values.schema.json": '{"$ref": "URL"}',
        "b/templates/web.yaml": FAULTY_SERVICE,
    }
    result = render(with_url(files, url), "--build-timeout=10s")
    assert "Built 1 chart. Read 1 chart unrendered, since it lacks a dependency" in join_notes(result)
    assert (len(result.findings), result.report["errors"]) == (2, [])


def build_plugin(**metadata):
    plugin = document("example.com/v1", "Spy", "spy", metadata=metadata)
    return build_overlay("prod", generators=["spy.yaml"]) | {"prod/spy.yaml": plugin}


@pytest.mark.parametrize("name", ["kustomize", "kubectl"])
@pytest.mark.parametrize(
    "files",
    [
        build_plugin(),
        build_plugin(annotations={"config.kubernetes.io/function": "exec: {path: ./spy}"}),
        build_overlay("prod", helmCharts=[{"name": "shop"}]),
    ],
    ids=["plugin", "function", "helm"],
)
def test_no_plugin_runs_even_if_the_user_turns_them_on(render, repository, tmp_path, files, name):
    trace = tmp_path / "ran"
    for script in (repository / "prod/spy", tmp_path / "example.com/v1/spy/Spy", tmp_path / "bin/helm"):
        write_script(script, f": > {trace}")
    (tmp_path / "bin" / name).symlink_to(program(name))
    options = [{"name": flag, "default": "true"} for flag in ("enable-alpha-plugins", "enable-helm")]
    kuberc = document("kubectl.config.k8s.io/v1beta1", "Preference", "")
    del kuberc["metadata"]
    kuberc["defaults"] = [{"command": "kustomize", "options": options}]
    (tmp_path / "kuberc").write_text(yaml.safe_dump(kuberc))
    env = {"PATH": tmp_path / "bin", "KUSTOMIZE_PLUGIN_HOME": tmp_path, "KUBERC": tmp_path / "kuberc"}
    result = render(build_base(FAULTY_WEB) | files, env=env)
    assert not trace.exists() and "since it needs a plugin of kustomize" in join_notes(result)
    assert (result.findings, result.report["errors"]) == (MISPLACED, [])


@pytest.mark.parametrize(
    ("files", "words"), [(build_base(FAULTY_WEB), "install kustomize"), (CHART, "helm is not on PATH")]
)
def test_a_missing_program_is_named(render, tmp_path, files, words):
    result = render(files, env={"PATH": tmp_path})
    assert result.status == 2 and words in result.stderr


def test_a_build_that_does_not_end_is_stopped(render):
    endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"
    result = render(CHART | {"templates/a.yaml": endless, "b.yaml": FAULTY_WEB}, "--build-timeout=300ms")
    [error] = result.report["errors"]
    assert "did not end in 0.3s; raise --build-timeout" in error["message"] and result.findings == MISPLACED


def test_builds_run_side_by_side(render, tmp_path, mocker):
    """Each waits for the other to open the pipe, which no real build can be made to do."""
    mocker.patch("kubectl_ocpcheck.sources.files.rendering.programs.count_cores", return_value=2)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    meet = f"if mkdir {tmp_path}/first 2>/dev/null; then : > {pipe}; else : < {pipe}; fi"
    write_script(tmp_path / "bin/kustomize", f'{meet}; exec {program("kustomize")} "$@"')
    files = build_base(FAULTY_WEB) | build_overlay("dev") | build_overlay("prod")
    result = render(files, "--build-timeout=30s", env={"PATH": f"{tmp_path}/bin:{SEARCH_PATH}"})
    assert "Built 2 kustomizations." in join_notes(result)


SECRET = "hunter2"
COPY_PART = {
    "source": {"kind": "Secret", "fieldPath": "stringData.a", "options": {"delimiter": "-", "index": 4}},
    "targets": [{"select": {"kind": "Secret"}, "fieldPaths": ["type"]}],
}
WRONG_SHAPE = {**document("v1", "Secret", "s"), "stringData": [SECRET]}
QUOTING = {
    "literals": build_overlay("prod", secretGenerator=[{"name": "x", "literals": [f"a={SECRET}", "b"]}]),
    "env file": build_overlay("prod", secretGenerator=[{"name": "x", "envs": ["env"]}])
    | {"prod/env": b"a=\xff" + SECRET.encode()},
    "patch": build_overlay("prod", patches=[{"patch": f"value: {SECRET}"}]),
    "old patch": build_overlay(
        "prod", patchesStrategicMerge=[f"kind: Secret\nstringData: {{a: {SECRET}}}\n"]
    ),
    "patch on one line": build_overlay("prod", patchesStrategicMerge=[f"{{stringData: {{a: {SECRET}}}}}"]),
    "inline plugin": build_overlay("prod", generators=[f"kind: SecretGenerator\nliterals: [a={SECRET}]\n"]),
    "literal as a file": build_overlay("prod", secretGenerator=[{"name": "x", "files": [f"a={SECRET}"]}]),
    "tpl": CHART
    | {"values.yaml": {"a": f"db://u:{SECRET}@{{{{ .b.c }}}}"}, "templates/a.yaml": "{{ tpl .Values.a . }}"},
    "subchart": CHART
    | under("charts/db", CHART | {"values.yaml": {"a": SECRET}, "templates/a.yaml": "{{ fail .Values.a }}"}),
    "merge": build_overlay("prod", patches=[{"patch": yaml.safe_dump(WRONG_SHAPE)}]),
    "replacement": build_overlay("prod", replacements=[COPY_PART]),
    "alias": build_overlay("prod", resources=["a.yaml"]) | {"prod/a.yaml": f"password: *{SECRET}"},
    "range": CHART | {"values.yaml": {"a": SECRET}, "templates/a.yaml": "{{ range .Values.a }}{{ end }}"},
    "fail": CHART
    | {"values.yaml": {"db": {"password": SECRET}}, "templates/a.yaml": "{{ fail .Values.db.password }}"},
}


@pytest.mark.parametrize("name", QUOTING)
def test_the_message_of_a_failed_build_holds_no_secret(render, name):
    secret = document("v1", "Secret", "s", stringData={"a": SECRET if name == "replacement" else "b"})
    result = render(build_base(secret) | QUOTING[name])
    assert [each["code"] for each in result.report["errors"]].count("build") == 1
    assert SECRET not in result.stdout + result.stderr
