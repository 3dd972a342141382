"""--render, with the real Helm."""

import pytest
import yaml

from tests.sources.files.rendering.samples import (
    CERT,
    CHART,
    FAULTY_SERVICE,
    WEB,
    find_line,
    join_notes,
    list_places,
)
from tests.support.inputs import packed, under
from tests.support.objects import changed, namespace

SERVICE = f"""\
apiVersion: v1
kind: Service
metadata:
  name: {{name}}
  labels:
    {CERT}: tls
"""


def write_service(name):
    return SERVICE.replace("{name}", name)


def test_a_fault_in_the_values_points_to_the_template_and_has_no_repair(render, repository):
    template = (
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  labels: {{ toJson .Values.labels }}\n"
    )
    files = CHART | {"templates/web.yaml": template, "values.yaml": {"labels": {CERT: "tls"}}}
    result = render(files, "--fix")
    [finding] = result.report["findings"]
    assert finding["repair"] is None and "the chart's values" in finding["nextStep"]
    assert list_places(result) == [find_line(repository, "./templates/web.yaml", "labels")]


def test_fix_edits_the_right_one_of_two_templated_objects(render, repository):
    healthy = "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}-db\n---\n"
    files = CHART | {"templates/web.yaml": healthy + write_service("{{ .Release.Name }}-web")}
    result = render(files, "--fix")
    assert result.findings == ["metadata-misplaced Service/release-name-web"] and result.status == 0
    assert (repository / "templates/web.yaml").read_text().startswith(healthy)
    assert render({}).findings == []


def test_each_object_of_a_loop_has_its_finding(render):
    template = '{{ range list "a" "b" }}\n---\n' + write_service("{{ . }}") + "{{ end }}\n"
    result = render(CHART | {"templates/web.yaml": template})
    assert result.findings == [f"metadata-misplaced Service/{name}" for name in "ab"]


@pytest.mark.parametrize("before", ["", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n"])
def test_a_template_that_is_turned_off_is_counted(render, before):
    files = {
        "templates/off.yaml": before + "{{ if .Values.on }}\n" + write_service("off") + "{{ end }}\n",
        "templates/account.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}",
    }
    result = render(CHART | files)
    assert result.findings == []
    assert "Helm left out of 1 template (off.yaml)" in join_notes(result)


@pytest.mark.parametrize(
    "api", ["route.openshift.io/v1", "route.openshift.io/v1/Route", "monitoring.coreos.com/v1"]
)
def test_a_chart_is_rendered_for_openshift(render, api):
    template = f'{{{{ if .Capabilities.APIVersions.Has "{api}" }}}}\n' + write_service("web") + "{{ end }}\n"
    assert render(CHART | {"templates/web.yaml": template}).findings == ["metadata-misplaced Service/web"]


def test_objects_that_only_a_helper_writes_are_checked(render):
    files = {
        "templates/_helpers.tpl": '{{ define "web" }}\n' + write_service("web") + "{{ end }}",
        "templates/web.yaml": '{{ include "web" . }}\n',
    }
    assert list_places(render(CHART | files)) == [("./templates/web.yaml", 1)]


def test_subcharts_are_rendered_by_their_parent_alone(render):
    def build_subchart(name):
        chart = {"apiVersion": "v2", "name": name, "version": "1.0.0"}
        template = write_service('{{ required "a name" .Values.name }}')
        return under(name, {"Chart.yaml": chart, "templates/service.yaml": template})

    files = under("charts", build_subchart("db") | {"mq-1.0.0.tgz": packed(build_subchart("mq"), "gz")})
    result = render(CHART | files | {"values.yaml": {"db": {"name": "db"}, "mq": {"name": "mq"}}})
    assert list_places(result) == [("./charts/db/templates/service.yaml", 6), ("./Chart.yaml", 1)]
    assert result.report["errors"] == [] and "Built 1 chart." in join_notes(result)


def test_a_chart_that_fails_gives_its_message(render):
    files = {"templates/a.yaml": '{{ required "set the host" .Values.host }}', "b.yaml": FAULTY_SERVICE}
    [error] = render(CHART | files).report["errors"]
    assert error["code"] == "build" and "templates/a.yaml:1:3): set the host; correct" in error["message"]


def test_output_that_is_no_object_is_an_error_of_its_template(render):
    files = {"templates/a.yaml": "kind: Service\nmetadata: {name: {{ .Release.Name }} }\n"}
    [error] = render(CHART | files | {"b.yaml": yaml.safe_dump(FAULTY_SERVICE)}).report["errors"]
    assert error["message"].startswith("./templates/a.yaml:1: once it is rendered, ")


def test_a_subchart_is_found_under_its_alias(render):
    parent = CHART["Chart.yaml"] | {"dependencies": [{"name": "shop", "version": "0.1.0", "alias": "front"}]}
    files = under("charts/any", CHART | {"templates/web.yaml": write_service("web")}) | {"Chart.yaml": parent}
    assert list_places(render(files)) == [("./charts/any/templates/web.yaml", 6)]


def test_objects_that_helpers_name_go_by_their_order(render):
    template = write_service("{{ .Values.a }}") + "---\n" + write_service("{{ .Values.b }}")
    result = render(CHART | {"templates/web.yaml": template, "values.yaml": {"a": "second", "b": "first"}})
    assert list_places(result) == [("./templates/web.yaml", 13), ("./templates/web.yaml", 6)]


def test_a_plain_namespace_holds_for_the_workloads_of_a_chart(render):
    web = changed(WEB, "spec.template.spec.hostNetwork", True)
    shop = namespace("shop", labels={"pod-security.kubernetes.io/enforce": "baseline"})
    result = render(under("chart", CHART | {"templates/web.yaml": web}) | {"namespace.yaml": shop})
    assert result.findings == ["pod-security-refuses Deployment/shop/web"]
