"""The keys of Routes, classes, bundles and pods: their values, conflicts and successors."""

import pytest
import yaml

from tests.rules import builders as b
from tests.rules.scanning import Input, only, rules_in, safety, scan
from tests.support.inputs import write_tree
from tests.support.objects import PAYLOAD_MARK, changed, deployment, document, namespace, stored
from tests.support.running import ocpcheck

HAPROXY = "haproxy.router.openshift.io/"
DEFAULT = "storageclass.kubernetes.io/is-default-class"
ALPHA = "service.alpha.openshift.io/serving-cert-secret-name"
BETA = "service.beta.openshift.io/serving-cert-secret-name"
CONTAINER = "kubectl.kubernetes.io/default-container"
VOLUMES = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
EDGE = {"termination": "edge"}


def annotated(api_version, kind, name, annotations, namespace="shop", **fields):
    return document(api_version, kind, name, namespace, metadata={"annotations": annotations}, **fields)


def route(annotations, tls=EDGE):
    return annotated("route.openshift.io/v1", "Route", "web", annotations, spec={"tls": tls} if tls else {})


def csv(annotations):
    return annotated("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "app.v1", annotations)


def new_value(finding):
    return finding.repair and finding.repair.changes[0].new


@pytest.mark.parametrize(
    "key, value",
    [
        ("timeout", "30000"),
        ("timeout", "30d"),
        ("timeout", ""),
        ("timeout", "${TIMEOUT}"),
        ("disable_cookies", "T"),
        ("disable_cookies", "no"),
        ("ip_allowlist", "192.0.2.7/24\n2001:db8::1"),
        ("hsts_header", 'PRELOAD ; max-age = "0";includesubdomains'),
    ],
)
def test_a_value_that_the_router_takes_passes(key, value):
    assert rules_in(scan("metadata-", route({HAPROXY + key: value}))) == []


@pytest.mark.parametrize(
    "key, value, meant",
    [
        ("timeout", "1m30s", None),
        ("timeout", "0s", None),
        ("timeout", "30 S", "30s"),
        ("timeout", "1 0s", None),
        ("balance", "RoundRobin", "roundrobin"),
        ("disable_cookies", "yes", "true"),
        ("rate-limit-connections.rate-tcp", "10/s", None),
        ("rewrite-target", "api", None),
        ("hsts_header", "includeSubDomains", None),
        ("hsts_header", "max-age=1,preload", None),
    ],
)
def test_a_value_that_the_router_ignores_is_repaired_only_where_the_intent_is_plain(key, value, meant):
    finding = only(scan("metadata-", route({HAPROXY + key: value})))
    assert (finding.rule.name, new_value(finding)) == ("metadata-invalid", meant)


@pytest.mark.parametrize(
    "value, effect, meant",
    [
        ("192.0.2.1,192.0.2.2", "lets everyone in", "192.0.2.1 192.0.2.2"),
        ("192.0.2.1\n", "lets everyone in", "192.0.2.1"),
        ("192.0.2.0/255.255.255.0", "lets everyone in", None),
        ("192.0.2.1 office", "drops office", None),
    ],
)
def test_a_broken_allowlist_says_who_gets_in_and_its_repair_is_unsafe(value, effect, meant):
    finding = only(scan("metadata-", route({HAPROXY + "ip_allowlist": value})))
    assert effect in finding.message
    assert (new_value(finding), safety(finding)) == (meant, meant and "unsafe")


def test_a_key_under_the_routers_other_prefix_is_misspelt():
    finding = only(scan("metadata-", route({HAPROXY + "cookie_name": "session"})))
    assert (finding.rule.name, finding.expected) == ("metadata-misspelt", "router.openshift.io/cookie_name")


@pytest.mark.parametrize(
    "tls, is_ignored",
    [
        (None, True),
        ({"termination": "passthrough"}, True),
        ({**EDGE, "insecureEdgeTerminationPolicy": "Allow"}, True),
        ({**EDGE, "insecureEdgeTerminationPolicy": "Redirect"}, False),
        ({"termination": "${TERMINATION}"}, False),
    ],
)
def test_a_key_conflicts_with_the_tls_that_ignores_it(tls, is_ignored):
    report = scan("metadata-", route({"router.openshift.io/cookie-same-site": "Lax"}, tls))
    assert rules_in(report) == ["metadata-conflict"] * is_ignored


def test_a_route_whose_overlay_adds_tls_has_no_conflict(tmp_path):
    patch = {"target": {"kind": "Route"}, "patch": "- {op: add, path: /spec/tls, value: {termination: edge}}"}
    files = {
        "route.yaml": yaml.safe_dump(route({HAPROXY + "hsts_header": "max-age=1"}, tls=None)),
        "kustomization.yaml": yaml.safe_dump({"resources": ["route.yaml"], "patches": [patch]}),
    }
    write_tree(tmp_path, files)
    assert ocpcheck("annotations", "-f", tmp_path, "-o", "json").report["findings"] == []


def test_a_diff_does_not_show_a_routes_private_key(tmp_path):
    text = "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata:\n  name: web\n"
    text += f"  annotations: {{{HAPROXY}balance: Source}}\n"
    text += 'spec: {tls: {termination: edge, key: "-----BEGIN PRIVATE KEY-----\\nhunter2"}}\n'
    (tmp_path / "route.yaml").write_text(text)
    result = ocpcheck("annotations", "-f", tmp_path, "--diff")
    assert "source" in result.stdout and "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize("drivers, conflicts", [("ab", 0), ("aab", 1), ("aaabb", 2)])
def test_each_driver_has_one_default_snapshot_class(drivers, conflicts):
    default = {"snapshot.storage.kubernetes.io/is-default-class": "true"}
    classes = [
        annotated("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass", f"c{n}", default, None, driver=driver)
        for n, driver in enumerate(drivers)
    ]
    assert rules_in(scan("metadata-", *map(stored, classes))) == ["metadata-conflict"] * conflicts
    assert rules_in(scan("metadata-", *classes)) == []


@pytest.mark.parametrize("value", ["", ">=1.2.0 <1.4.0-rc.1", ">= 1.9.x || 2.x", "!1.0.0", "<4.18.0-0"])
def test_a_range_that_olm_parses_passes(value):
    assert rules_in(scan("metadata-", csv({"olm.skipRange": value}))) == []


@pytest.mark.parametrize(
    "value, meant", [(">=v1.2.0 <v1.4.0", ">=1.2.0 <1.4.0"), (">=4.1 <4.2", None), (">=1.0.0, <2.0.0", None)]
)
def test_a_range_that_olm_ignores_is_reported(value, meant):
    finding = only(scan("metadata-", csv({"olm.skipRange": value})))
    assert (finding.rule.name, new_value(finding)) == ("metadata-invalid", meant)


def test_the_default_container_is_held_to_those_of_a_pod_unless_a_template_hides_them():
    pod = annotated("v1", "Pod", "web", {CONTAINER: "Main"}, spec={"containers": [{"name": "main"}]})
    assert new_value(only(scan("metadata-", pod))) == "main"
    hidden = changed(pod, "spec.containers", [{"name": "${NAME}"}])
    assert rules_in(scan("metadata-", hidden)) == []


@pytest.mark.parametrize(
    "listed, is_fault", [("a,b", False), ("a,b,spare", False), ("a", False), ("a, b", True), ("a,c", True)]
)
def test_a_spare_volume_name_is_a_fault_only_while_a_local_volume_is_left_out(listed, is_fault):
    volumes = [
        {"name": "a", "emptyDir": {}},
        {"name": "b", "hostPath": {"path": "/b"}},
        {"name": "memory", "emptyDir": {"medium": "Memory"}},
    ]
    workload = changed(deployment("web", "shop", {VOLUMES: listed}), "spec.template.spec.volumes", volumes)
    for each in (workload, stored(workload)):
        assert rules_in(scan("metadata-", each)) == ["metadata-invalid"] * is_fault


def test_a_deprecated_key_is_renamed_unless_its_successor_is_there():
    service = annotated("v1", "Service", "web", {ALPHA: "tls"})
    finding = only(Input.of_text(yaml.safe_dump(service)).report("metadata-"))
    assert (finding.severity, safety(finding)) == ("info", "safe")
    assert finding.repair.applied_to(service)["metadata"]["annotations"] == {BETA: "tls"}
    assert rules_in(scan("metadata-", annotated("v1", "Service", "web", {ALPHA: "tls", BETA: "tls"}))) == []


def test_a_stored_deprecated_key_is_reported_only_outside_the_payload():
    service = stored(annotated("v1", "Service", "web", {ALPHA: "tls"}))
    assert safety(only(scan("metadata-", service))) == "unsafe"
    assert rules_in(scan("metadata-", service, stored(namespace("shop", annotations=PAYLOAD_MARK)))) == []


@pytest.mark.parametrize("version, rules", [("4.17.9", []), ("4.18.1", ["metadata-deprecated"])])
def test_the_allowlist_is_advised_only_where_the_router_reads_it(version, rules):
    old = stored(route({HAPROXY + "ip_whitelist": "192.0.2.1"}))
    assert rules_in(scan("metadata-", old, b.cluster_version(version))) == rules


def test_an_allowlist_that_the_router_is_too_old_to_read_is_reported():
    new = {HAPROXY + "ip_allowlist": "192.0.2.1"}
    both = new | {HAPROXY + "ip_whitelist": "192.0.2.1"}
    assert (
        "lets everyone in" in only(scan("metadata-", stored(route(new)), b.cluster_version("4.17.9"))).message
    )
    for quiet, version in (
        (stored(route(new)), "4.18.1"),
        (stored(route(both)), "4.17.9"),
        (route(new), "4.17.9"),
    ):
        assert rules_in(scan("metadata-", quiet, b.cluster_version(version))) == []


def test_infrastructure_features_has_no_rename_and_passes_beside_any_successor():
    old = {"operators.openshift.io/infrastructure-features": '["disconnected"]'}
    assert only(scan("metadata-", csv(old))).repair is None
    both = csv({**old, "features.operators.openshift.io/disconnected": "true"})
    assert rules_in(scan("metadata-", both)) == []


def test_the_service_cas_error_is_quoted_once_with_the_step_that_makes_it_retry():
    error = "service.beta.openshift.io/serving-cert-generation-error"
    service = stored(annotated("v1", "Service", "web", {BETA: "tls", error: "quota", f"{error}-num": "10"}))
    finding = only(scan("serving-cert-", service))
    assert finding.message.endswith("quota") and f"{error}-num-" in finding.next_step


@pytest.mark.parametrize(
    "faulty",
    [
        route({"router.openshift.io/timeout": "60"}),
        route({HAPROXY + "rate-limit-connections": "yes"}),
        annotated("storage.k8s.io/v1", "StorageClass", "fast", {DEFAULT: "True"}, None),
    ],
)
def test_a_repair_that_turns_on_a_time_a_limit_or_a_default_is_unsafe(faulty):
    assert safety(only(scan("metadata-", faulty))) == "unsafe"


@pytest.mark.parametrize("container, can_rename", [("main", True), ("gone", False)])
def test_the_logs_container_is_renamed_only_if_it_exists(container, can_rename):
    workload = deployment("web", "shop", {"kubectl.kubernetes.io/default-logs-container": container})
    assert bool(only(scan("metadata-", workload)).repair) == can_rename


@pytest.mark.parametrize("container, is_fault", [("istio-proxy", False), ("maim", True)])
def test_the_default_container_may_be_an_injected_sidecar(container, is_fault):
    workload = deployment("web", "shop", {CONTAINER: container, "sidecar.istio.io/inject": "true"})
    assert rules_in(scan("metadata-", workload)) == ["metadata-invalid"] * is_fault


def test_fields_of_a_chart_that_may_never_meet_are_no_fault(tmp_path):
    def conditional(line):
        return f"{{{{- if .Values.on }}}}\n{line}\n{{{{- end }}}}\n"

    web = yaml.safe_dump(route({HAPROXY + "disable_cookies": "true"}, {"termination": "passthrough"}))
    pod = yaml.safe_dump(document("v1", "Pod", "agent", "shop", spec={"hostPID": True}))
    restricted = namespace("shop", labels={"pod-security.kubernetes.io/enforce": "restricted"})
    files = {"route.yaml": web, "pod.yaml": pod, "namespace.yaml": yaml.safe_dump(restricted)}
    write_tree(tmp_path, files)
    assert len(ocpcheck("annotations", "-f", tmp_path, "-o", "json").findings) == 2
    for name, line in (("route.yaml", "    termination: passthrough"), ("pod.yaml", "  hostPID: true")):
        (tmp_path / name).write_text(files[name].replace(line + "\n", conditional(line)))
    assert ocpcheck("annotations", "-f", tmp_path, "-o", "json").findings == []
