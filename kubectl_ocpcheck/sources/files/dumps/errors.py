"""Decide which errors to read a file are reported, and word them."""

from collections.abc import Sequence

from kubectl_ocpcheck.documents.errors import LIMIT, TEMPLATE
from kubectl_ocpcheck.model.objects.snapshot import SourceError
from kubectl_ocpcheck.model.text import format_count, format_list
from kubectl_ocpcheck.sources.files.inputs.entries import FileError, Skipped, to_shown_name
from kubectl_ocpcheck.sources.files.inputs.layout import DumpType
from kubectl_ocpcheck.sources.files.parsing.contents import EMPTY, Contents, FieldInFile
from kubectl_ocpcheck.sources.files.parsing.recognise import belongs_to_another_tool

_MOST_ERRORS_PER_FILE = 20


def select_errors(file: Contents, dump: DumpType | None) -> list[FileError]:
    """The errors that matter. A file that was never meant to hold objects may be broken in silence."""
    if dump and file.cluster.alerts and not file.resources:
        return []  # the gate that reads the alerts says what is wrong with them
    if not file.errors and not file.rejected.non_objects:
        return []
    errors = file.errors
    if find_untyped_objects(file, dump):
        errors = [error for error in errors if not error.untyped]
    # Gather scripts leave the JSON output of other commands beside the objects.
    if file.place and dump == "must-gather" and not file.is_json:
        return errors + file.rejected.non_objects
    if file.place and dump == "insights":
        return errors
    if file.named and belongs_to_another_tool(file.location):
        return errors
    if file.named:
        # The file may hold only the error message of the command that should have written it.
        return errors + file.rejected.non_objects[:1]
    certain = [error for error in errors if error.certain]
    if dump == "insights":
        # It has summaries and anonymised extracts that resemble objects.
        return [error for error in certain if error.line is not None]
    if dump:
        return certain
    if belongs_to_another_tool(file.location):
        # A chart's values may well have a `kind` and a `metadata` to fill in.
        return [error for error in certain if not error.untyped]
    # A repository also has templates of other things, such as its operands' configuration.
    return [error for error in errors if error.certain or error.code != TEMPLATE]


def is_no_manifest(file: Contents) -> bool:
    """Whether a file that was found in a repository is something else, such as an editor's settings."""
    if file.named or file.resources or file.filed_under:
        return False
    return all(error.foreign for error in file.errors)


def find_untyped_objects(file: Contents, dump: DumpType | None) -> list[FileError]:
    """The JSON documents that a dump keeps with no kind on purpose. They are skipped, and are no errors."""
    if not dump or file.named or not file.is_json:
        return []
    if dump == "must-gather" and file.resources:
        return []
    return [error for error in file.errors if error.untyped]


def build_source_errors(file: Contents, errors: list[FileError]) -> list[SourceError]:
    """The errors as the report lists them, each with its file and line."""
    shown = _limit_errors(errors)
    fields = [FieldInFile(error.document, error.path) for error in shown if error.line is None]
    lines = dict(zip(fields, file.lines(fields), strict=True))
    namespace = file.filed_under.namespace if file.filed_under else None
    source_errors = []
    for error in shown:
        line = error.line or lines[FieldInFile(error.document, error.path)] or 1
        source_errors.append(
            SourceError(error.code, f"{file.shown}:{line}: {error.reason}", namespace=namespace)
        )
    return source_errors


def _limit_errors(errors: list[FileError]) -> list[FileError]:
    """The first errors of a file, and one that stands for all the rest."""
    first = errors[:_MOST_ERRORS_PER_FILE]
    rest = errors[_MOST_ERRORS_PER_FILE:]
    if not rest:
        return first
    reason = f"this file has {format_count(len(rest), 'more error')}; correct the first ones, and run again"
    code = LIMIT if rest[-1].code == LIMIT else rest[0].code
    return [*first, rest[0]._replace(code=code, reason=reason)]


def explain_no_objects(
    paths: Sequence[str], files: list[Contents], unopened: list[Contents], errors: list[SourceError]
) -> str:
    """The error for input that holds no object at all."""
    if errors and any(file.spans or file.errors for file in files):
        message = f"no object could be read: {errors[0].message}"
        if len(errors) > 1:
            message += f" ({format_count(len(errors) - 1, 'more error')} not shown)"
        return message
    given = format_list([to_shown_name(path) for path in dict.fromkeys(paths)], 3)
    if any(file.skipped in (Skipped.EXCLUDED, Skipped.VENDOR) for file in unopened):
        return f"no Kubernetes object in {given}, outside `vendor` and --exclude; name the folder with -f"
    if any(file.manifests.unrendered for file in files):
        return f"no object in {given} can be read without rendering it; for a chart, add --render"
    advice = "give manifests, a must-gather, or `oc get -o yaml` output"
    return f"no Kubernetes object in {given}: {_describe_input(files)}; {advice}"


def _describe_input(files: list[Contents]) -> str:
    has_documents = any(file.spans for file in files)
    if not has_documents and all(file.unverified not in (None, EMPTY) for file in files):
        return "it is an empty folder or archive, or has no .yaml, .yml or .json file"
    if any(file.completeness.whole_list for file in files):
        return "its lists have no items"
    if not has_documents:
        return EMPTY
    return "nothing in it has apiVersion, kind and metadata"
