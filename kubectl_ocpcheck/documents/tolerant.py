"""A slower YAML loader that takes what kubectl takes, and explains what it cannot."""

import re
from typing import Any

import yaml

from kubectl_ocpcheck.documents.faults import BROKEN, TEMPLATE, UNRENDERED, DocumentError

# Actions that no string holds, unlike the `{{ $labels.x }}` of an alert: at the margin, or on Helm's values.
_ACTION = re.compile(r"^\{\{|\{\{[^\n{}]{0,200}\.(?:Values|Release|Chart)\b", re.MULTILINE)
# The parser meets the end of these faults, which can be far below their start.
_NOTICED_LATE = ("while scanning a simple key", "while scanning a quoted scalar")


class _Loader(yaml.CSafeLoader):
    def construct_as_written(self, node: Any) -> Any:
        """The value without regard to its tag: a bare `=`, a date, `!Ref x`."""
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        return self.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value

    def construct_number_or_truth(self, node: Any) -> Any:
        try:
            return yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        except (ValueError, LookupError):
            return node.value


_Loader.yaml_constructors = {
    None: _Loader.construct_as_written,
    **{f"tag:yaml.org,2002:{tag}": _Loader.construct_number_or_truth for tag in ("int", "float", "bool")},
    **{
        tag: yaml.SafeLoader.yaml_constructors[tag]
        for tag in (f"tag:yaml.org,2002:{name}" for name in ("null", "str", "seq", "map"))
    },
}


def load_tolerantly(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError as error:
        offset = len(text.encode()[: error.position].decode(errors="ignore"))
        reason = "it holds a control character or binary data; save the file as plain text"
        raise DocumentError(BROKEN, reason, offset) from None
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None


def _explained(error: yaml.MarkedYAMLError, text: str) -> DocumentError:
    mark = error.problem_mark
    if error.context_mark and error.context in _NOTICED_LATE:
        mark = error.context_mark
    offset = min(mark.index if mark else 0, len(text.rstrip()))
    line_start = text.rfind("\n", 0, offset) + 1
    line_above = text[text.rfind("\n", 0, max(line_start - 1, 0)) + 1 : line_start]
    line = text[line_start : line_start + 1000].partition("\n")[0]
    if "{{" in line or line_above.lstrip().startswith("{{") or _ACTION.search(text):
        return DocumentError(TEMPLATE, UNRENDERED, offset)
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return DocumentError(BROKEN, "it holds a merge conflict; resolve that first", offset)
    if line.startswith("```"):
        return DocumentError(BROKEN, "it holds a Markdown code fence; remove that line", offset)
    if "\xa0" in line + line_above:
        return DocumentError(BROKEN, "not valid YAML (a no-break space); use a plain space", offset)
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return DocumentError(BROKEN, "not valid YAML (a tab in the indentation); indent with spaces", offset)
    # Only libyaml's own texts are fixed. Those of the constructor can quote the document.
    quoting = isinstance(error, yaml.constructor.ConstructorError)
    problem = "a key or a merge that is not allowed" if quoting else error.problem
    return DocumentError(BROKEN, f"not valid YAML ({problem}); correct it, or export it again", offset)
