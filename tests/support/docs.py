"""Run the examples of the docs, with whichever ocpcheck is first on a PATH."""

import json
import re
import shutil

from tests.rules.examples.credentials import GREEDY_INGRESS, INGRESS, manual_cluster
from tests.rules.examples.health import operator
from tests.rules.examples.release import hosted_cluster
from tests.support.graph_data import write_graph_data
from tests.support.inputs import packed, write_tree
from tests.support.objects import EXAMPLES, config_map, document, example
from tests.support.programs import CHECKOUT, SEARCH_PATH
from tests.support.running import run

README = CHECKOUT / "README.md"
UPGRADE_GUIDE = CHECKOUT / "docs" / "guides" / "upgrade.md"
_RUNS_OCPCHECK = re.compile(r"(^|\| )((oc|kubectl) )?ocpcheck ")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    in_tables = re.findall(r"\| `(oc ocpcheck [a-z]+)`", page.read_text())
    return [*filter(_RUNS_OCPCHECK.search, lines), *in_tables]


def prepare_for_an_update(cluster, folder):
    """What the upgrade guide takes its reader to have. A degraded operator keeps any update from starting."""
    cluster.define(
        ("cloudcredential.openshift.io", "CredentialsRequest", "credentialsrequests", True, ["v1"]),
        ("hypershift.openshift.io", "HostedCluster", "hostedclusters", True, ["v1beta1"]),
    )
    cluster.load([*manual_cluster(declared=None), operator(Degraded="True"), hosted_cluster()])
    cluster.load([INGRESS, document("v1", "Secret", "ingress", "shop")])
    gates = {"ack-4.16-example-in-4.17": "Some APIs go away."}
    cluster.create({**config_map("admin-gates", "openshift-config-managed"), "data": gates})
    cluster.create(config_map("admin-acks", "openshift-config"))
    write_graph_data(folder / "graph-data")
    (waivers,) = blocks(UPGRADE_GUIDE, "yaml")
    write_tree(folder, {"waivers.yaml": waivers, "credentials-4.17/ingress.yaml": GREEDY_INGRESS})


def _equip_reader(cluster, folder, page):
    """What the pages take their reader to have: a faulty cluster, its dumps, and some manifests."""
    if page == UPGRADE_GUIDE:
        prepare_for_an_update(cluster, folder)
    else:
        cluster.load(example())
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"].append({**config["contexts"][0], "name": "prod-east"})
    dump = {path.name: path.read_bytes() for path in EXAMPLES.glob("*.yaml")}
    files = {
        "kubeconfig": json.dumps(config),
        "must-gather.tar.gz": packed(dump),
        "second-must-gather.tar.gz": packed(dump),
        "must-gather.tar.xz": packed(dump),
        "overlays/prod/kustomization.yaml": {"configMapGenerator": [{"name": "settings"}]},
    }
    write_tree(folder, files)
    for name in ("examples", "manifests", "inspect.local"):
        shutil.copytree(EXAMPLES, folder / name)
    shutil.copytree(CHECKOUT / "demo", folder / "demo")


def check_commands(page, cluster, folder, path=SEARCH_PATH):
    """Run a page's commands in order, in an empty folder."""
    _equip_reader(cluster, folder, page)
    assert commands(page)
    for command in commands(page):
        shortened = re.sub(r"--duration \w+", "--duration 1s", command)
        variables = {"HOME": folder, "PATH": path}
        done = _in_shell(shortened, kubeconfig=folder / "kubeconfig", cwd=folder, env=variables)
        assert done.status in (0, 1) and "No such file" not in done.stderr, (command, done.stderr)
        assert "unknown command" not in done.stderr, "oc did not find the plugin"


def check_shown_output(page, path=SEARCH_PATH):
    """Each `console` block is a command, and then what it prints in the checkout."""
    assert blocks(page, "console")
    for block in blocks(page, "console"):
        command, shown = block.removeprefix("$ ").split("\n", 1)
        assert _in_shell(command, cwd=CHECKOUT, env={"PATH": path, "COLUMNS": ""}).stdout == shown, (
            "run `make docs`"
        )


def _in_shell(command, **options):
    return run("bash", "-o", "pipefail", "-c", command, **options)
