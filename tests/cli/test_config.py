"""Where `.ocpcheck.yaml` is found, what it sets, and how its mistakes are named."""

import json
import os
from pathlib import Path

import jsonschema
import msgspec
import pytest
import yaml

from kubectl_ocpcheck.sources.files.config_search import find_config
from kubectl_ocpcheck.stored.config import build_json_schema, load_config
from tests.support.inputs import write_tree
from tests.support.objects import config_map, namespace, stored
from tests.support.programs import CHECKOUT
from tests.support.running import ocpcheck

HEAD = "apiVersion: ocpcheck/v1\nkind: Config\n"
SKIP = HEAD + "skipRules: [metadata-]\n"
INVALID = yaml.safe_dump(config_map("flag", labels={"on": True}))
MISSPELT = namespace("shop", annotations={"openshfit.io/node-selector": ""})
WARNS = yaml.safe_dump(MISSPELT)
DUMP = {"timestamp": "", "namespaces/shop/shop.yaml": yaml.safe_dump(stored(MISSPELT))}


def check(path, *flags, **options):
    return ocpcheck("annotations", "-f", path, "-o", "json", *flags, **options)


def files_with_findings(done):
    return sorted(Path(each["location"]["file"]).name for each in done.report["findings"])


def test_the_stored_sample_opens_whole_and_fits_the_published_schema():
    path = Path(__file__).parent / "stored_config_v1" / "config.yaml"
    document = yaml.safe_load(path.read_text())
    assert msgspec.to_builtins(load_config(str(path)).config).items() >= document.items()
    schema = json.loads((CHECKOUT / "docs" / "config.schema.json").read_text())
    assert schema == build_json_schema()
    jsonschema.validate(document, schema)


@pytest.mark.parametrize("cwd, path", [(".", "."), (".", "apps"), ("apps", "."), ("apps/samples", "..")])
def test_exclude_starts_at_the_config_and_the_report_names_it(tmp_path, cwd, path):
    files = {"apps/samples/sample.yaml": INVALID, "apps/real.yaml": INVALID}
    write_tree(tmp_path, {**files, ".ocpcheck.yaml": HEAD + "exclude: [apps/samples]\n"})
    done = check(path, cwd=tmp_path / cwd)
    assert (files_with_findings(done), done.report["errors"]) == (["real.yaml"], [])
    assert any(".ocpcheck.yaml" in note for note in done.report["sources"][0]["notes"])


def test_a_flag_replaces_only_its_own_key(tmp_path):
    config = HEAD + "failOn: warning\nexclude: [invalid.yaml]\nrules:\n# - owner-\n"
    write_tree(tmp_path, {".ocpcheck.yaml": config, "warns.yaml": WARNS, "invalid.yaml": INVALID})
    assert check(tmp_path).status == 1
    assert check(tmp_path, "--fail-on", "error").status == 0
    assert files_with_findings(check(tmp_path, "--exclude", "warns.yaml")) == ["invalid.yaml"]


def test_its_contracts_and_waivers_do_not_stop_a_command_that_runs_no_contracts(tmp_path):
    config = HEAD + f"contracts: [{CHECKOUT}/examples/contracts/teams.yaml]\nwaivers: waivers.yaml\n"
    waiver = {"rule": "*", "object": "*", "reason": "Known"}
    waivers = yaml.safe_dump({"apiVersion": "ocpcheck/v1", "kind": "Waivers", "waivers": [waiver]})
    write_tree(tmp_path, {".ocpcheck.yaml": config, "waivers.yaml": waivers, "a.yaml": INVALID})
    assert {each["waived"] for each in check(tmp_path).report["findings"]} == {True}
    assert ocpcheck("owners", "-f", tmp_path).status == 0


def test_the_search_ends_at_the_git_root(tmp_path):
    write_tree(tmp_path, {".ocpcheck.yaml": SKIP, "repo/a.yaml": INVALID})
    assert check(tmp_path / "repo").status == 0
    (tmp_path / "repo/.git").mkdir()
    assert check(tmp_path / "repo").status == 1


def test_outside_git_someone_elses_config_above_the_input_does_not_count(tmp_path, mocker):
    write_tree(tmp_path, {".ocpcheck.yaml": SKIP, "repo/a.yaml": INVALID})
    mocker.patch("os.getuid", return_value=os.getuid() + 1)
    assert find_config([str(tmp_path / "repo")]) is None
    assert find_config([str(tmp_path)])


def test_two_configs_are_an_error(tmp_path):
    write_tree(tmp_path, {f"{each}/.ocpcheck.yaml": SKIP for each in "ab"})
    done = check(tmp_path / "a", "-f", tmp_path / "b")
    assert done.status == 2 and "choose one with --config" in done.stderr


@pytest.mark.parametrize("image, given", [("", "."), ("", "namespaces/shop"), ("image/", ".")])
def test_a_must_gather_obeys_a_config_only_when_it_is_named(tmp_path, image, given):
    dump = {image + name: text for name, text in DUMP.items()}
    write_tree(tmp_path, {**dump, "timestamp": "", ".ocpcheck.yaml": SKIP})
    assert files_with_findings(check(tmp_path / given)) == ["shop.yaml"]
    assert files_with_findings(check(tmp_path / given, "--config", tmp_path / ".ocpcheck.yaml")) == []


def test_a_must_gather_deep_in_a_folder_is_not_checked_by_that_folders_config(tmp_path):
    write_tree(tmp_path, {**{f"case/1/{name}": text for name, text in DUMP.items()}, ".ocpcheck.yaml": SKIP})
    done = check(tmp_path)
    assert done.status == 2 and "--config" in done.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ("skiprules: [a]\n", ":3: a Config has no key 'skiprules'. Did you mean skipRules?"),
        ("server: https://127.0.0.1\n", ":3: a Config has no key 'server'."),
        ("failOn: warn\n", ":3: `failOn` is error, warning or never. Did you mean warning?"),
        ("exclude: test\n", ":3: a Config needs `exclude`, as a list"),
        ("exclude:\n- a\n- 1\n", ":5: this entry must be text"),
        ("exclude: [a]\nexclude: [b]\n", ":4: `exclude` is written twice"),
        ("rules:\n- metadata-invalid\n- metadata-mispelt\n", ":5: there is no rule 'metadata-mispelt'. Did"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    write_tree(tmp_path, {".ocpcheck.yaml": HEAD + text, "a.yaml": INVALID})
    done = check(tmp_path)
    assert done.status == 2 and f".ocpcheck.yaml{message}" in done.stderr, done.stderr


def test_a_config_saved_by_powershell_is_read(tmp_path):
    write_tree(tmp_path, {"a.yaml": INVALID})
    (tmp_path / ".ocpcheck.yaml").write_bytes(SKIP.replace("\n", "\r\n").encode("utf-16"))
    assert check(tmp_path).status == 0


def test_write_waivers_creates_the_file_that_the_config_names(tmp_path):
    write_tree(tmp_path, {".ocpcheck.yaml": HEAD + "waivers: waivers.yaml\n", "a.yaml": INVALID})
    assert check(".", cwd=tmp_path).status == 2
    assert check(".", "--write-waivers", "waivers.yaml", cwd=tmp_path).status == 0
    assert check(".", cwd=tmp_path).status == 0
