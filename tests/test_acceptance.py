"""The outside cases and real dumps, through the installed command."""

import re
import sys
import tarfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
import yaml

from kubectl_ocpcheck.model.fields import from_pointer
from kubectl_ocpcheck.sources.files.rendering.references import References
from tests.rules.lines import lines_along
from tests.support.contracts import TEAM, contract, contracts_flag
from tests.support.programs import outside_data, program
from tests.support.running import ocpcheck, run

pytestmark = pytest.mark.slow

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@pytest.mark.parametrize(
    "suite",
    ["", "trust", "health", "route", "metadata", "owners", "defaults", "diagnose", "drains"],
    ids=lambda suite: suite or "released",
)
def test_every_case_passes(suite):
    result = run(sys.executable, outside_data("accept"), "--suite", suite)
    assert result.status == 0 and re.fullmatch(r"[1-9]\d* passed, 0 failed\n", result.stdout), result.stdout


def test_the_cases_of_repositories_pass():
    program("kustomize")
    program("helm")
    cases = tomllib.loads(outside_data("cases", "repositories", "expected.toml").read_text())
    # This case wants a waived finding left out, and the JSON report promises to keep it, as `waived`.
    names = cases.keys() - {"defaults", "waiver-for-one-folder"}
    result = run(sys.executable, outside_data("accept"), "--suite", "repositories", *names)
    assert (result.status, result.stdout) == (0, f"{len(names)} passed, 0 failed\n")


def test_every_upstream_fix_would_have_been_asked_for():
    result = run(sys.executable, outside_data("recall"))
    assert result.status == 0 and re.fullmatch(r"[1-9]\d* passed, 0 failed\n", result.stdout), result.stdout


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def fields_of(data):
    """By PyYAML alone. A template's actions are left out, or become plain words."""
    without_lines = re.sub(rb"(?m)^ *{{.*}} *$", b"", data)
    documents = yaml.load_all(re.sub(rb"{{.*?}}", b"action", without_lines), yaml.BaseLoader)
    return {(path[1:], path[0], value) for path, value in leaves(list(documents))}


def keys_named_by(finding):
    """The labels and annotations that a finding's patch sets or removes."""
    keys = set()
    for step in finding["repair"]["patch"]:
        if "value" in step:  # what is removed is tested for first
            keys.update(path[-1] for path, _ in leaves(step["value"], from_pointer(step["path"])))
    return keys


SAFELY_REPAIRED = {"proxy-container-unknown", "metadata-misplaced", "metadata-misspelt"}


@pytest.mark.parametrize("flags", [[], ["--unsafe-fixes"]], ids=["safe", "unsafe"])
def test_fix_changes_only_the_intended_keys_of_real_manifests(tmp_path, flags):
    folders = sorted(unpacked(outside_data("corpus", "fixes.tar.xz"), tmp_path).glob("*/before"))
    repaired_rules = set()
    for folder in folders:
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        report = ocpcheck("annotations", "-f", folder, "--fix", *flags, "--yes", "-o", "json").report
        repairable = [each for each in report["findings"] if each["repair"]]
        tried = [each for each in repairable if flags or each["repair"]["safety"] == "safe"]
        repaired = [each for each in tried if each["repair"]["status"] == "applied"]
        assert all("template action" in each["repair"]["reason"] for each in tried if each not in repaired)
        assert not report["errors"], folder
        repaired_rules.update(each["rule"] for each in repaired)
        for path, old in before.items():
            own = [each for each in repaired if each["location"]["file"] == str(path)]
            if not own:
                assert path.read_bytes() == old
                continue
            patched = {
                from_pointer(step["path"])
                for each in own
                for step in each["repair"]["patch"]
                if step["op"] != "test"
            }
            changed = {field for field, _, _ in fields_of(old) ^ fields_of(path.read_bytes())}
            assert {field[-1] for field in changed} == set().union(*map(keys_named_by, own)), path
            assert all(any(field[: len(start)] == start for start in patched) for field in changed), path
            assert all(field[-2] in ("labels", "annotations", "annotation") for field in changed), path
    assert repaired_rules > SAFELY_REPAIRED
    assert ("payload-not-applied" in repaired_rules) == bool(flags)


def build_all(folder):
    """The fields of what each kustomization builds, for those that do so with no remote file."""
    references = References()
    folders = [file.parent for file in folder.rglob("kustomization.y*ml")]
    local = [each for each in folders if not references.follow(str(each)).obstacle]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda each: run("kustomize", "build", each), local)
    return {
        each: set(leaves(list(yaml.load_all(result.stdout, LOADER))))
        for each, result in zip(local, results, strict=True)
        if result.status == 0
    }


def test_real_kustomizations_build_as_before_but_for_the_repairs(tmp_path):
    """The contract is there because the catalog has few faults of its own."""
    folder = unpacked(outside_data("corpus", "repositories", "gitops-catalog.tar.xz"), tmp_path / "catalog")
    (folder / ".git").mkdir()
    kinds = "Namespace Service Subscription.operators.coreos.com Deployment.apps"
    flags = contracts_flag(tmp_path, contract(kinds, annotation=TEAM, value="a"))
    before = build_all(folder)
    fix = ("--fix", "--unsafe-fixes", "--yes", "-o", "json")
    findings = ocpcheck("annotations", "-f", folder, "--render", *flags, *fix).report["findings"]
    repaired = [each for each in findings if each["repair"]]
    assert len(repaired) > 100 and {each["repair"]["status"] for each in repaired} == {"applied"}
    after = build_all(folder)
    assert len(before) > 400 and before.keys() <= after.keys()
    changed = {path[-2:] for each in before for path, _ in before[each] ^ after[each]}
    assert changed == {("annotations", key) for each in repaired for key in keys_named_by(each)}


@pytest.mark.parametrize(
    ("name", "unpinned", "others"),
    [
        ("must-gather-4.18-gcp.tar.xz", 1, 11),
        ("must-gather-4.8-aws.tar.xz", 5, 4),
        ("must-gather-4.8-vsphere.tar.xz", 3, 4),
        ("must-gather-kubeletconfig.tar.gz", 0, 0),
    ],
)
def test_in_a_real_must_gather_only_pinning_is_more_than_info(name, unpinned, others):
    """These clusters hold nothing but the payload, which only its vendor can mend."""
    report = ocpcheck("annotations", "-f", outside_data("corpus", name), "-o", "json").report
    of_pinning = [each for each in report["findings"] if each["rule"].startswith("workload-")]
    severities = [each["severity"] for each in report["findings"] if each not in of_pinning]
    assert (len(of_pinning), severities, report["errors"]) == (unpinned, ["info"] * others, [])


def text_of(node, *path):
    for step in path:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for key, value in entries if key.value == step), None)
    return node and node.value


def objects_in(node):
    items = text_of(node, "items")
    return items if isinstance(items, list) else [node]


@cache
def objects_of_file(path):
    with open(path, "rb") as file:
        return [item for node in yaml.compose_all(file, LOADER) for item in objects_in(node)]


def unpacked(source, folder):
    """The source as files that the test can open by the names that findings give."""
    if not source.is_file():
        return source
    with tarfile.open(source) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "manifests",
        "must-gather-4.8-aws.tar.xz",
        "must-gather-4.8-vsphere.tar.xz",
        "must-gather-4.18-gcp.tar.xz",
        "insights-4.18-gcp.tar.gz",
        "upgrades/4.14.1-paused-worker-pool.tar.gz",
    ],
)
def test_each_line_holds_the_field_or_its_nearest_parent(name, tmp_path):
    source = unpacked(outside_data("corpus", name), tmp_path)
    findings = ocpcheck("all", "--all-workloads", "-f", source, "-o", "json").report["findings"]
    assert findings
    for finding in findings:
        location, field = finding["location"], from_pointer(finding["field"])
        namesakes = [
            node
            for node in objects_of_file(location["file"])
            # An Insights archive can leave the name to the file's path.
            if text_of(node, "metadata", "name") in (finding["object"]["name"], None)
        ]
        assert location["line"] in [lines_along(node, field)[-1] for node in namesakes], finding
