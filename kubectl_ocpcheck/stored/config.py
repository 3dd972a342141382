"""Read `.ocpcheck.yaml`, which holds the flags that a repository always needs."""

import os
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta, Struct, structs

from kubectl_ocpcheck.documents.lines import find_field_lines, find_repeated_key
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.fields import Document, Path
from kubectl_ocpcheck.model.text import suggest
from kubectl_ocpcheck.stored.files import parse_stored, read_text
from kubectl_ocpcheck.stored.schema import SchemaError, Text, conform

FailOn = Literal["error", "warning", "never"]


class Config(Struct, rename="camel", forbid_unknown_fields=True):
    """The settings of ocpcheck for a repository. Paths start at the folder of this file."""

    api_version: Literal["ocpcheck/v1"]
    kind: Literal["Config"]
    exclude: Annotated[list[Text], Meta(description="Globs of paths that are not read")] = []
    rules: Annotated[list[Text], Meta(description="Run only these rules, by name or prefix")] = []
    skip_rules: Annotated[list[Text], Meta(description="Leave out these rules, by name or prefix")] = []
    contracts: Annotated[list[Text], Meta(description="Files of contracts")] = []
    waivers: Annotated[Text | None, Meta(description="A file of waivers")] = None
    fail_on: Annotated[FailOn, Meta(description="The lowest severity that gives exit 1")] = "error"
    all_workloads: Annotated[bool, Meta(description="Require pinning of every workload")] = False
    render: Annotated[bool, Meta(description="Check what kustomize and Helm build")] = False
    graph_data: Annotated[Text | None, Meta(description="A folder or tarball of update graph data")] = None


_KEYS = [field.encode_name for field in structs.fields(Config)]


class ConfigFile(NamedTuple):
    """A config, and the file that it came from."""

    path: str
    text: str
    config: Config

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    def resolve(self, path: str) -> str:
        return os.path.join(self.folder, path)

    def locate(self, *field: str | int) -> str:
        return _locate(self.path, self.text, field)


def load_config(path: str) -> ConfigFile:
    text = read_text(path)
    document = parse_stored(path, text, ("Config",), written_by=None)
    if repeated := find_repeated_key(text):
        raise OcpcheckError(f"{path}:{repeated.line + 1}: `{repeated.key}` is written twice; join the two")
    for key in document:
        if key not in _KEYS:
            hint = suggest(str(key), _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise OcpcheckError(f"{_locate(path, text, (key,))}: a Config has no key {key!r}.{hint}")
    # A key whose entries are all commented out is null.
    settings = {key: value for key, value in document.items() if value is not None}
    _check_fail_on(path, text, settings)
    try:
        return ConfigFile(path, text, conform(settings, Config))
    except SchemaError as error:
        subject = "this entry" if len(error.path) > 1 else "a Config"
        raise OcpcheckError(f"{_locate(path, text, error.path)}: {subject} {error}") from None


def _check_fail_on(path: str, text: str, settings: Document) -> None:
    value = settings.get("failOn", "error")
    if value not in get_args(FailOn):
        where = _locate(path, text, ("failOn",))
        hint = suggest(str(value), get_args(FailOn))
        raise OcpcheckError(f"{where}: `failOn` is error, warning or never.{hint}")


def _locate(path: str, text: str, field: Path) -> str:
    [line] = find_field_lines(text, [field])
    return f"{path}:{line + 1}"


def build_json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Config)}
