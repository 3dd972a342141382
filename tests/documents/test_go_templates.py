"""A Go template is read as the YAML around its actions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_ocpcheck.documents.authored import parse_authored
from kubectl_ocpcheck.documents.go_template.masking import Masked

UNKNOWN = "{{ ... }}"


def only_document(text):
    authored = parse_authored(text)
    (document,) = authored.documents
    assert document.error is None
    return document.value, authored.template.find_open_paths(document)


@pytest.mark.parametrize(
    "written",
    [
        "{{ .X }}",
        '{{ printf "%s: }}" .X | quote }}',
        "web-{{ .X }}:{{ .Y }}",
        '{{ if .X }}"a"{{ else }}"b"{{ end }}',
        "{{hub .X hub}}",
        "${NAME}",
        """{{ .X | replace '"' "" }}""",
        "{{ x | combine({'a': {'b': 1}}) | default('{}') }}",
        "{% if x %}a{% else %}b{% endif %}",
    ],
)
def test_a_value_keeps_its_actions_as_written(written):
    assert only_document(f"a: {written}\nb: [{{{{ .Z }}}}]\n") == ({"a": written, "b": ["{{ .Z }}"]}, set())


@pytest.mark.parametrize(
    ("text", "value", "open_paths"),
    [
        ("{{- if .X }}\na: 1\n{{- else }}\nb: 2\n{{- end }}\n", {"a": 1, "b": 2}, set()),
        ("{{/* it's\n a: note */}}\n{{ $x := dict\n 1 2 }}\na: 1\n", {"a": 1}, set()),
        ('{{ define "x" }}\n[\n{{ end }}\na: 1\n', {"a": 1}, set()),
        ("a: b\n  {{- if .X }}\nc: d\n  {{- end }}\n", {"a": "b", "c": "d"}, set()),
        ("a: 1\n\t{{ if .X }}\nb: 2\n\t{{ end }}\n", {"a": 1, "b": 2}, set()),
        ("a:\n  b:\n    {{- toYaml . | nindent 4 }}\n  c: 1\n", {"a": {"b": UNKNOWN, "c": 1}}, set()),
        ("a: {{- toYaml . | nindent 2 }}\n  b: 1\n", {"a": {"b": 1}}, {("a",)}),
        ("a:\n  b:\n    c: 1\n{{ toYaml . | indent 2 }}\n", {"a": {"b": {"c": 1}}}, {("a",)}),
        ('a:\n  b: 1\n{{ template "more" . }}\n', {"a": {"b": 1}}, {(), ("a",)}),
        ("a:\n  b: 1\n  {{ if .X }}c: 2{{ end }}\n", {"a": {"b": 1}}, {("a",)}),
        ('a: ["b"{{ range .X }}, "c"{{ end }}]\n', {"a": ["b"]}, {("a",)}),
        ("a:\n- {{ .X }}\n  b: 1\n", {"a": [{"b": 1}]}, {("a", 0)}),
        ("a: |\n      {{- if .X }}\n  b\n{{- end }}\nc: 1\n", {"a": UNKNOWN, "c": 1}, set()),
        ("a: |\n{{ .X | indent 2 }}\nb: 1\n", {"a": UNKNOWN, "b": 1}, set()),
        ("{% if x %}\na: 1\n{%- elif y -%}\nb: 2\n{% endif %}\n", {"a": 1, "b": 2}, set()),
        (
            "{# a\n note #}\n{% set x = {'a': 1} %}\n{% macro m() %}\n[\n{% endmacro %}\na: 1\n",
            {"a": 1},
            set(),
        ),
        ("a:\n  b: 1\n  {% include 'more.j2' %}\n", {"a": {"b": 1}}, {("a",)}),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_an_action_writes_into_is_open(text, value, open_paths, line_end):
    assert only_document(text.replace("\n", line_end)) == (value, open_paths)


def test_of_branches_that_clash_the_first_is_read_and_the_rest_counted():
    authored = parse_authored("{{ if .X }}\nkind: Role\n{{ else }}\nkind: ClusterRole\n{{ end }}\n")
    assert [document.value for document in authored.documents] == [{"kind": "Role"}]
    assert authored.left_to_actions == 1


@pytest.mark.parametrize("opening", ["{{ if .X }}", "{% for x in y %}"])
def test_a_conditional_with_no_end_is_an_error_at_its_line(opening):
    *_, last = parse_authored(f"a: 1\n{opening}\nb: 2\n").documents
    assert (last.code, last.line) == ("template", 2)


@pytest.mark.parametrize(
    "text",
    [
        "summary: '{{ $labels.pod }} is down'\n",
        "metadata: {uid: '1'}\ntext: |\n  {{ if .X }}\n  a\n  {{ end }}\n",
    ],
)
def test_an_alert_and_an_export_are_no_templates(text):
    assert parse_authored(text).template is None


def test_broken_yaml_beside_an_alert_keeps_its_own_error():
    (document,) = parse_authored("a: '{{ $labels.pod }}'\nb: c\nd: e\n\tf: g\n").documents
    assert "a tab" in document.error


def test_each_branch_has_a_name_of_its_own():
    text = "a\n{{ if .X }}\nb\n{{ with .Y }}\nc\n{{ end }}\n{{ else }}\nD\n{{ end }}\nz"
    outside, first, nested, second, after = (Masked(text).find_branch(text.index(mark)) for mark in "abcDz")
    assert outside == after == ()
    assert len(first) == len(second) == 1 and first != second
    assert nested[:1] == first and len(nested) == 2


PIECES = ["{{ if .X }}", "{{- else }}", "{{ end -}}", "{{ .X }}", "{{ x | nindent 2 }}", "${X}", "{{", "}}"]
PIECES += [
    "{{/*",
    "*/}}",
    "a:",
    " ",
    "  ",
    "- ",
    "|",
    "\n",
    "\r\n",
    "---\n",
    '"',
    "'",
    "`",
    "[",
    "]",
    "#",
    "é",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_without_a_crash_and_keeps_its_lines(text):
    masked = parse_authored(text).text
    assert list(map(len, masked.splitlines(keepends=True))) == list(map(len, text.splitlines(keepends=True)))


BROKEN_BRANCH = """\
kind: Service
metadata:
  {{- if .Named }}
  name: web
  {{- end }}
  labels:
    {{- range .Extra }}
    - {{ . | nindent 6 }}
    {{- end }}
    app: web
"""


def test_a_broken_branch_leaves_the_rest_of_its_document_and_counts_as_unknown():
    value, open_paths = only_document(BROKEN_BRANCH)
    assert value == {"kind": "Service", "metadata": {"name": "web", "labels": {"app": "web"}}}
    assert ("metadata", "labels") in open_paths
    assert parse_authored(BROKEN_BRANCH).left_to_actions == 1


def test_a_branch_around_the_whole_document_hides_no_error():
    (document,) = parse_authored("{{- if .On }}\nname: {{ .Name }}\n  a: b: c\n{{- end }}\n").documents
    assert document.error
