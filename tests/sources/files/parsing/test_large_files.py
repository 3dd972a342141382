"""A file that is read in parts gives what it gives when it is read whole. Small parts stand in for size."""

import gzip
import json
import textwrap
from collections import defaultdict
from typing import NamedTuple

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_ocpcheck.documents import limits, splitting
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.repair import manifests
from kubectl_ocpcheck.sources.files.inputs import entries
from kubectl_ocpcheck.sources.files.source import find_lines
from tests.support.inputs import as_bytes, packed, read_sources
from tests.support.objects import config_map, listing, reference, thing
from tests.support.running import ocpcheck

OWNER = thing("apps/v1", "Deployment", "owner", "shop")
SCRIPT = {"data": {"run": "é\n- not an item\n---\nkind: Not\n{\n\n"}}
ITEMS = [
    OWNER,
    config_map("no-uid"),
    *(thing("v1", "ConfigMap", f"c{n}", "shop", reference(OWNER, name="wrong")) | SCRIPT for n in range(12)),
]


class Dumper(yaml.SafeDumper):
    """Writes as oc does: no aliases, and `|` for text of several lines."""

    def ignore_aliases(self, data):
        return True

    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def dumped(*documents):
    return yaml.dump_all(documents, Dumper=Dumper, allow_unicode=True)


YAML = dumped(listing(ITEMS))
JSON = json.dumps(listing(ITEMS), indent=4, ensure_ascii=False) + "\n"
UNTYPED = [{"metadata": item["metadata"]} for item in ITEMS[2:]]
EXPORTS = {
    "YAML": YAML,
    "JSON": JSON,
    "one line": json.dumps(listing(ITEMS)),
    "yq": f"# note\n---\napiVersion: v1\nitems:\n{textwrap.indent(dumped(ITEMS), '  ')}\n# end\nkind: List\n",
    "kind first": "apiVersion: v1\nkind: List\nitems:\n" + dumped(ITEMS),
    "typed list": json.dumps(OWNER) + "\n" + json.dumps(listing(UNTYPED, "ConfigMapList"), indent=1),
    "YAML lists": dumped(listing(ITEMS[:5]), listing([]), ITEMS[5], listing(ITEMS[6:])),
    "JSON lists": "\n".join(json.dumps(listing(some), indent=2) for some in (ITEMS[:5], [], ITEMS[5:])),
    "YAML stream": dumped(*ITEMS),
    "JSON lines": "".join(json.dumps(item) + "\n" for item in ITEMS),
    "one page": dumped(listing(ITEMS, **{"continue": "token"})),
    "PowerShell YAML": YAML.replace("\n", "\r\n").encode("utf-16"),
    "PowerShell JSON": JSON.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": YAML.encode("utf-16-be"),
    "UTF-8 with a mark": JSON.encode("utf-8-sig"),
    "Windows-1252": YAML.encode("cp1252"),
}
MIDDLE = YAML.index("    name: c3\n")
DAMAGED = {
    "YAML cut in an item": YAML[: YAML.index("    name: c9\n")],
    "YAML cut after a dash": YAML[: YAML.rindex("\n- apiVersion") + 2],
    "YAML cut in its kind": YAML[: YAML.rindex("ist")],
    "a message in YAML": YAML[:MIDDLE] + "error: connection lost\n" + YAML[MIDDLE:],
    "a tab in YAML": YAML[:MIDDLE] + "\t" + YAML[MIDDLE:],
    "JSON cut in an item": JSON[: len(JSON) * 3 // 4],
    "JSON cut after its items": JSON[: JSON.rindex('"kind"')],
    "JSON broken in its first item": JSON.replace('"owner",', '"owner" }{', 1),
    "JSON broken in the middle": JSON.replace('"c3",', '"c3" }{'),
    "a message after JSON": JSON + "error: connection lost\n",
    "a broken list among others": dumped(OWNER)
    + "---\n"
    + YAML[:MIDDLE]
    + "\t"
    + YAML[MIDDLE:]
    + "---\n"
    + YAML,
    "lists joined without a marker": YAML + dumped(listing(ITEMS[:2])),
    "zeros at the end": YAML[:MIDDLE] + "\0" * 300,
    "UTF-16 cut in a character": YAML.encode("utf-16")[:-301],
    "a broken line among others": EXPORTS["JSON lines"].replace('"c3",', '"c3" }{'),
}
SHARED = reference(OWNER, name="wrong")
OTHER_FORMS = {
    "aliases": yaml.safe_dump(
        listing([OWNER, *(thing("v1", "Pod", f"p{n}", "shop", SHARED) for n in range(20))])
    ),
    "array": json.dumps(ITEMS, indent=1),
    "no type": json.dumps({"items": ITEMS}),
    "a long item": json.dumps(listing([*ITEMS, config_map("long") | {"data": {"a": "b" * 9000}}])),
    "a dash in quotes": YAML.replace("  kind: ConfigMap\n", '  kind: ConfigMap\n  note: "a\n- b"\n'),
}


def in_parts(patch, may_read_whole=False):
    patch.setattr(entries, "LARGE_FILE_BYTES", 100)
    patch.setattr(entries, "CHUNK_BYTES", 256)
    patch.setattr(splitting, "PART_CHARACTERS", 700)
    patch.setattr(splitting, "LONGEST_ITEM", 1200)
    if not may_read_whole:
        patch.setattr(limits, "MAX_WHOLE_BYTES", 100)


def saved(folder, content):
    (folder / "export").write_bytes(as_bytes(content))
    return folder / "export"


class Outcome(NamedTuple):
    status: int
    stderr: str
    findings: list
    errors: list
    unverified: list
    objects: int


def checked(path, stdin=b"", command="owners"):
    run = ocpcheck(command, "-f", path, "-o", "json", stdin=stdin)
    report = defaultdict(list, run.report if run.stdout else {})
    objects = sum(source["objects"] for source in report["sources"])
    return Outcome(run.status, run.stderr, faults(report), report["errors"], report["unverified"], objects)


def faults(report):
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_same_report_in_parts(tmp_path, monkeypatch, name):
    path = saved(tmp_path, EXPORTS[name])
    whole = checked(path)
    assert len(whole.findings) == 12 and not whole.errors
    in_parts(monkeypatch)
    assert checked(path) == whole


def test_manifests_in_a_list_are_checked_as_they_are_written(tmp_path, monkeypatch):
    labelled = (
        "- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: late\n    labels:\n      live: yes\n"
    )
    path = saved(tmp_path, YAML.replace("kind: List", labelled + "kind: List"))
    whole = checked(path, command="all")
    assert "late" in [finding["object"]["name"] for finding in whole.findings]
    in_parts(monkeypatch)
    assert checked(path, command="all") == whole


def test_an_action_in_a_string_leaves_an_export_in_parts(tmp_path, monkeypatch):
    path = saved(tmp_path, YAML.replace("kind: Not", "{{ if .Firing }}"))
    in_parts(monkeypatch)
    assert len(checked(path).findings) == 12


def test_a_template_is_read_whole(tmp_path, monkeypatch):
    manifests = dumped(*(config_map(f"c{number}") for number in range(30)))
    path = saved(tmp_path, "{{- if .Values.on }}\n" + manifests + "{{- end }}\n")
    in_parts(monkeypatch, may_read_whole=True)
    outcome = checked(path)
    assert (outcome.objects, outcome.errors) == (30, [])


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_gives_the_same_error_in_parts(tmp_path, monkeypatch, name):
    path = saved(tmp_path, DAMAGED[name])
    whole = checked(path)
    assert "no object could be read" in whole.stderr or whole.errors
    in_parts(monkeypatch)
    assert checked(path) == whole


def test_a_broken_list_leaves_nothing_of_its_valid_items_behind(tmp_path, monkeypatch):
    def version(cluster):
        return thing("config.openshift.io/v1", "ClusterVersion", "version") | {"spec": {"clusterID": cluster}}

    broken = dumped(listing([version("one"), *ITEMS])).replace("    name: c9", "\tname: c9")
    path = saved(tmp_path, broken + "---\n" + dumped(listing([version("other"), *ITEMS])))
    whole = checked(path)
    assert [error["code"] for error in whole.errors] == ["broken-document"]
    in_parts(monkeypatch)
    assert checked(path) == whole


def test_a_long_list_that_is_appended_without_a_marker_is_named(tmp_path, monkeypatch):
    in_parts(monkeypatch)
    line = len(YAML.splitlines()) + 2
    assert f"export:{line}: `items` is given twice" in checked(saved(tmp_path, YAML * 2)).stderr


@pytest.mark.parametrize("name", OTHER_FORMS)
def test_another_form_is_read_whole_or_refused(tmp_path, monkeypatch, name):
    path = saved(tmp_path, OTHER_FORMS[name])
    whole = checked(path)
    in_parts(monkeypatch, may_read_whole=True)
    assert checked(path) == whole and whole.findings
    in_parts(monkeypatch)
    assert "not as `oc get` writes it" in checked(path).stderr


def test_a_pipe_ends_at_the_limit(monkeypatch):
    in_parts(monkeypatch)
    monkeypatch.setattr(entries, "MAX_FILE_BYTES", 2000)
    assert "GiB for one file" in checked("-", YAML).stderr


def test_a_file_that_was_read_in_parts_is_edited_unless_it_is_too_large(tmp_path, monkeypatch):
    path = saved(tmp_path, YAML)
    in_parts(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(manifests, "MAX_WHOLE_BYTES", 100)
        assert ocpcheck("owners", "-f", path, "--fix").stderr.count("too large to edit") == 12
    assert path.read_text() == YAML
    assert ocpcheck("owners", "-f", path, "--fix").status == 0
    assert path.read_text() == YAML.replace("name: wrong", "name: owner")


LAYOUTS = {
    "oc -o yaml": lambda document: yaml.dump(document, Dumper=Dumper, allow_unicode=True, sort_keys=False),
    "oc -o json": lambda document: json.dumps(document, indent=4, ensure_ascii=False) + "\n",
    "compact JSON": lambda document: json.dumps(document, separators=(",", ":")),
}
PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "tar.gz": lambda data: packed({"export.yaml": data}, "gz"),
    "zip": lambda data: packed({"export.yaml": data}, "zip"),
}
# Text that looks like the places at which a file is cut.
AWKWARD = [
    "- a",
    "---",
    "\n",
    "\n\n",
    "items:",
    "kind: List",
    "{",
    "}, ",
    "]",
    '"',
    "\\",
    "#",
    " ",
    "é",
    "🚀",
]


@st.composite
def exports(draw):
    """The bytes of a list of an owner and its children, and how many of those name it wrongly."""
    texts = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join)
    children = draw(st.lists(st.tuples(st.sampled_from(["wrong", "owner"]), texts), min_size=3, max_size=12))
    items = [
        thing("v1", "ConfigMap", f"c{number}", "shop", reference(OWNER, name=name)) | {"data": {"a": text}}
        for number, (name, text) in enumerate(children)
    ]
    items.insert(draw(st.integers(0, len(items))), OWNER)
    fields = {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}
    document = {key: fields[key] for key in draw(st.permutations(list(fields)))}
    text = LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](document)
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return data, sum(name == "wrong" for name, _ in children)


@settings(max_examples=60)
@given(exports(), st.sampled_from(list(PACKINGS)), st.booleans(), st.integers(1, 1500))
def test_any_export_gives_the_same_report_in_parts(tmp_path_factory, export, packing, piped, part_characters):
    data, faulty = export
    data = PACKINGS[packing](data)
    path = "-" if piped else saved(tmp_path_factory.mktemp("export"), data)
    whole = checked(path, data)
    assert (len(whole.findings), whole.errors) == (faulty, [])
    with pytest.MonkeyPatch.context() as patch:
        in_parts(patch)
        patch.setattr(splitting, "PART_CHARACTERS", part_characters)
        assert checked(path, data) == whole


@pytest.mark.parametrize("name", ["YAML", "JSON", "one line", "PowerShell YAML"])
def test_an_export_that_is_cut_anywhere_is_incomplete(tmp_path, monkeypatch, name):
    data = as_bytes(EXPORTS[name])
    in_parts(monkeypatch, may_read_whole=True)
    # Only the list's own metadata comes after its kind.
    for length in range(50, len(data) - 80, len(data) // 150):
        assert objects_if_valid(saved(tmp_path, data[:length])) is None, length


def objects_if_valid(path):
    """Each object with its line. None if the run would be incomplete."""
    try:
        (source,) = read_sources(path)
    except OcpcheckError:
        return None
    if source.snapshot.errors:
        return None
    lines = find_lines([source], [(each.origin, ("metadata", "name")) for each in source.snapshot])
    return [
        (each.id, each.references, each.origin, line)
        for each, line in zip(source.snapshot, lines, strict=True)
    ]


@settings(max_examples=200)
@given(
    st.sampled_from(["YAML", "JSON", "yq", "one line", "YAML lists", "JSON lists"]),
    st.randoms(use_true_random=False).map(lambda random: random.randrange(10_000)),
    st.sampled_from([0, 1, 30, 900, 100_000]),
    st.sampled_from(["", "\n", "\n- ", "\n---\n", "\n{", '"', ",", "]", "\0", "\nitems:\n", " "]),
)
def test_what_passes_in_parts_passes_whole(tmp_path_factory, name, start, length, splinter):
    text = EXPORTS[name]
    start %= len(text)
    path = saved(tmp_path_factory.mktemp("mutated"), text[:start] + splinter + text[start + length :])
    whole = objects_if_valid(path)
    with pytest.MonkeyPatch.context() as patch:
        in_parts(patch, may_read_whole=True)
        assert objects_if_valid(path) in (None, whole)
