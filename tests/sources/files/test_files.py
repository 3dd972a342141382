import contextlib
import json
import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.objects.kinds import CONFIG_MAP, GroupKind
from kubectl_ocpcheck.model.objects.queries import ResourceQuery
from kubectl_ocpcheck.sources.files.inputs import entries
from kubectl_ocpcheck.sources.files.source import find_lines
from tests.support.inputs import names, read, read_sources, write_tree
from tests.support.objects import listing, manifest, stored

A, B = manifest("a"), manifest("b")
STREAM = yaml.safe_dump_all([A, B])
RAW_LIST = listing([{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}], "ConfigMapList")
FORMS = {
    "stream.yml": STREAM,
    "UPPER.YAML": STREAM,
    "bom.yaml": STREAM.encode("utf-8-sig"),
    "powershell.yaml": STREAM.replace("\n", "\r\n").encode("utf-16"),
    "ansi.yaml": b"# \x93quoted\x94\n" + STREAM.encode(),
    "list.yaml": listing([A, B]),
    "lists.yaml": listing([listing([A]), listing(None), B]),
    "raw.json": json.dumps(RAW_LIST),
    "array.json": json.dumps([A, B]),
    "stream.jsonl": f"{json.dumps(A)}\n{json.dumps(B)}\n",
    "items.json": json.dumps({"items": [A, B]}),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_objects(tmp_path, name):
    snapshot = read(write_tree(tmp_path, {name: FORMS[name]}))
    assert [(item.kind, item.name) for item in snapshot] == [(CONFIG_MAP, "a"), (CONFIG_MAP, "b")]
    assert (snapshot.errors, snapshot.type, snapshot.name) == ([], "files", tmp_path.name)
    assert {(item.origin.file, item.origin.editable) for item in snapshot} == {(str(tmp_path / name), True)}
    assert snapshot.explain_unverified(CONFIG_MAP) == "not-collected"


def test_needs_decide_only_which_bodies_are_kept(tmp_path):
    write_tree(tmp_path, {"a.yaml": {**A, "data": {"k": "v"}}, "b.yaml": {**B, "data": {"k": "v"}}})
    a, b = read(tmp_path, queries=[ResourceQuery(CONFIG_MAP, ("data",), name="a")])
    assert (a.body["data"], b.body) == ({"k": "v"}, None)


def test_other_files_of_a_repository_are_ignored(tmp_path):
    broken = "apiVersion: v1\nkind: [\n"
    files = {
        "a.yaml": A,
        "empty.yaml": "",
        "kustomization.yaml": {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"},
        "Chart.yaml": {"apiVersion": "v2", "name": "chart", "version": "1.0.0"},
        "values.yaml": "image: {{ broken }}",
        "package.json": '{"name": "x"}',
        "tsconfig.json": '{"a": 1 // comment\n "b"}',
        "kubeconfig.yaml": {"apiVersion": "v1", "kind": "Config", "users": []},
        "kubelet.yaml": {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"},
        "install-config.yaml": {"apiVersion": "v1", "baseDomain": "x", "metadata": {"name": "c"}},
        "plan.json": '{"apiVersion": "ocpcheck/v1", "kind": "Plan", "items": [{}]}',
        "playbook.yml": [{"hosts": "all"}],
        **dict.fromkeys([".a.yaml.swp", "a.yaml~", ".#a.yaml", "._a.yaml", ".git/a.yaml", "pod.log"], broken),
    }
    snapshot = read(write_tree(tmp_path, files))
    assert (names(snapshot), snapshot.errors) == (["a"], [])


def test_the_objects_in_a_stored_template_are_not_objects(tmp_path):
    template = {**manifest("t", "Template", "template.openshift.io/v1", uid="1"), "objects": [A]}
    assert names(read(write_tree(tmp_path, {"t.yaml": template}))) == ["t"]


def test_a_custom_kind_may_end_in_list(tmp_path):
    allowed = {**manifest("allowed", "AllowList", "example.com/v1"), "items": ["x"]}
    assert names(read(write_tree(tmp_path, {"a.yaml": allowed}))) == ["allowed"]


def test_a_crd_is_catalogued(tmp_path):
    spec = {"group": "x.io", "scope": "Cluster", "names": {"kind": "X"}, "versions": [{"name": "v1"}]}
    crd = {**manifest("xs.x.io", "CustomResourceDefinition", "apiextensions.k8s.io/v1"), "spec": spec}
    assert read(write_tree(tmp_path, {"crd.yaml": crd})).discovery.serves(GroupKind("x.io", "X"), "v1")


HEAD = "apiVersion: v1\nkind: Secret\n"
UNREADABLE = [
    ("apiVersion: v1\nmetadata: {name: x}\n", 1, "no kind"),
    ("# note\nkind: Pod\nmetadata: {name: x}\n", 2, "no apiVersion"),
    ("apiVersion: apps/v1\nkind: deployment\nmetadata: {name: x}\n", 1, "write Deployment"),
    ("apiVersion: v1\nkind: Pod.\nmetadata: {name: x}\n", 1, "no kind can have"),
    ("apiVersion: apps/v1\nmetadata: {}\n", 1, "no kind"),
    (HEAD + "metadata: [hunter2]\n", 1, "not a mapping"),
    (HEAD + "data: {a: hunter2}\nmetadata: {resourceVersion: '7'}\n", 1, "no metadata.name"),
    (HEAD + "data: hunter2: x\n", 3, "not valid YAML"),
    ("kind: Pod\nunclosed: [hunter2\n", 2, "not valid YAML"),
    ("apiVersion: v1\nitems:\n- 7\nkind: List\n", 3, "not a Kubernetes object"),
    ("apiVersion: v1\nitems: 7\nkind: List\n", 2, "not a sequence"),
    ("apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n", 3, "cut short"),
    (HEAD + "metadata:\n  name: {{ .hunter2 }}\n labels: {}\n", 5, "in this template, not valid YAML"),
    ("apiVersion: template.openshift.io/v1\nkind: template\nmetadata: {name: x}\n", 1, "write Template"),
    ("NAME    READY   STATUS\npod-a   1/1     Running\n", 1, "table from `oc get`"),
    ("Name:         a\nNamespace:    b\nLabels:       <none>\n", 1, "`oc describe`"),
    ("pod/a\npod/b\n", 1, "-o name"),
    ('{"apiVersion": "v1", "kind": "Status", "metadata": {}, "code": 403}', 1, "status reply"),
]


@pytest.mark.parametrize(("text", "line", "words"), UNREADABLE)
def test_what_cannot_be_read_is_named_and_the_rest_is_read(tmp_path, text, line, words):
    snapshot = read(write_tree(tmp_path, {"a.yaml": A, "bad.yaml": text}))
    (error,) = snapshot.errors
    assert names(snapshot) == ["a"]
    assert error.message.startswith(f"{tmp_path}/bad.yaml:{line}: ")
    assert words in error.message
    assert "hunter2" not in error.message
    with pytest.raises(OcpcheckError, match=words):
        read(tmp_path / "bad.yaml")


def test_a_mistyped_field_of_metadata_is_named_and_the_object_kept(tmp_path):
    snapshot = read(write_tree(tmp_path, {"a.yaml": manifest("a", ownerReferences={"kind": "Pod"})}))
    assert names(snapshot) == ["a"]
    assert "a.yaml:5: metadata.ownerReferences is not a list" in snapshot.errors[0].message


def test_braces_in_an_alert_are_no_template(tmp_path):
    rule = {**manifest("r", annotations={"a": "{{ $labels.x }}"}), "spec": {"summary": "{{ $value }}"}}
    assert read(write_tree(tmp_path, {"rule.yaml": rule})).errors == []


def test_the_errors_of_one_file_are_cut_off(tmp_path):
    errors = read(write_tree(tmp_path, {"a.yaml": listing([A, *range(100)])})).errors
    assert len(errors) == 21
    assert "80 more errors" in errors[-1].message


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "empty folder"),
        ({"a.yaml": "# nothing\n"}, "it is empty"),
        ({"a.yaml": listing(None)}, "no items"),
        ({"a.yaml": {"a": 1}}, "nothing in it has apiVersion"),
        ({"dump.tar.gz": b"", "README.md": ""}, "name the archive with -f: .*dump.tar.gz"),
    ],
)
def test_input_without_objects_says_what_it_is(tmp_path, files, words):
    with pytest.raises(OcpcheckError, match=words):
        read(write_tree(tmp_path, files))


def test_a_missing_path_ends_the_run(tmp_path):
    with pytest.raises(OcpcheckError, match="gone: no such file or folder"):
        read(write_tree(tmp_path, {"a.yaml": A}), tmp_path / "gone")


def test_a_named_file_is_read_whatever_its_name(tmp_path):
    write_tree(tmp_path, {"a.txt": A, "b.yaml": B})
    assert names(read(tmp_path, tmp_path / "a.txt")) == ["a", "b"]


def test_a_pipe_is_read_once_and_still_has_lines():
    reading, writing = os.pipe()
    os.write(writing, STREAM.encode())
    os.close(writing)
    (source,) = read_sources(f"/dev/fd/{reading}")
    os.close(reading)
    assert find_lines([source], [(item.origin, ("metadata", "name")) for item in source.snapshot]) == [4, 9]
    assert not any(item.origin.editable for item in source.snapshot)


def test_links_and_repeats_count_once(tmp_path):
    write_tree(tmp_path, {"real/z.yaml": A})
    (tmp_path / "a.yaml").symlink_to("real/z.yaml")
    (tmp_path / "real/loop").symlink_to("..")
    (tmp_path / "self").symlink_to("self")
    (only,) = read(tmp_path, tmp_path / "real", f"{tmp_path}/./real/")
    assert only.origin.file == f"{tmp_path}/real/z.yaml"


def test_a_dead_link_and_a_pipe_in_a_folder_are_named(tmp_path):
    (write_tree(tmp_path, {"a.yaml": A}) / "dead.yaml").symlink_to("gone")
    os.mkfifo(tmp_path / "pipe.yaml")
    assert [error.code for error in read(tmp_path).errors] == ["unreadable", "unreadable"]


def test_a_file_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MAX_FILE_BYTES", 60)
    snapshot = read(write_tree(tmp_path, {"a.yaml": A, "big.yaml": STREAM}))
    assert (names(snapshot), [error.code for error in snapshot.errors]) == (["a"], ["limit"])


def test_lines_count_from_the_top_of_the_file(tmp_path):
    text = (
        "broken: [\n---\n" + yaml.safe_dump(listing([A, B])) + "---\n" + json.dumps(manifest("c"), indent=1)
    )
    (source,) = read_sources(write_tree(tmp_path, {"a.yaml": text}))
    _, b, c = (item.origin for item in source.snapshot)
    wanted = [(c, ()), (b, ()), (b, ("metadata", "name")), (b, ("metadata", "labels", "x")), (c, ("kind",))]
    assert find_lines([source], wanted) == [16, 9, 12, 11, 18]
    (tmp_path / "a.yaml").unlink()
    assert find_lines([source], wanted[:1]) == [None]


SAMPLE = listing([stored(manifest("a", labels={"x": "y"}, ownerReferences=[{"kind": "Pod", "uid": "u"}])), B])
SAMPLES = [yaml.safe_dump(SAMPLE).encode(), json.dumps(SAMPLE, indent=1).encode()]
SPLINTERS = st.sampled_from(
    [b"", b"\n", b"- ", b"[", b"{}", b"null", b"7", b"\xff", b"\n---\n", b"{{", b"&a "]
)


@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 12), SPLINTERS)))
def test_mutated_input_gives_objects_or_a_message(tmp_path_factory, data, edits):
    for start, length, splinter in edits[:3]:
        data = data[:start] + splinter + data[start + length :]
    folder = write_tree(tmp_path_factory.mktemp("mutated"), {"a.yaml": data})
    with contextlib.suppress(OcpcheckError):
        for source in read_sources(folder, queries=[ResourceQuery(CONFIG_MAP, ("metadata",))]):
            lines = find_lines([source], [(item.origin, ("metadata", "name")) for item in source.snapshot])
            assert all(1 <= line <= data.count(b"\n") + 1 for line in lines)
