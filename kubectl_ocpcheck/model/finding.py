"""What rules say: findings, and the cases that they could not settle."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from kubectl_ocpcheck.model.fields import Path
from kubectl_ocpcheck.model.kinds import GroupKind, Key
from kubectl_ocpcheck.model.repair import Repair
from kubectl_ocpcheck.model.resource import ObjectId, Resource

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
Collector = Literal["deletes", "stalls", "ignores", "prunes-reference"]


class Bug(NamedTuple):
    """An upstream bug that is one instance of a rule's fault."""

    id: str
    fixed_in: str

    @property
    def url(self) -> str:
        if self.id.startswith("BZ "):
            return f"https://bugzilla.redhat.com/show_bug.cgi?id={self.id.removeprefix('BZ ')}"
        return f"https://issues.redhat.com/browse/{self.id}"


class Rule(NamedTuple):
    name: str
    severity: Severity  # at its worst
    summary: str
    why: str
    remedy: str
    severity_note: str = ""  # when it is lower
    repair: str = "none"
    bug: Bug | None = None
    tabular: bool = True  # `found` and `expected` say all that the message does


class Lineage(NamedTuple):
    """The owner that a child names, and the one that it really has, if that is known."""

    named: ObjectId
    real: ObjectId | None


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    severity: Severity
    resource: Resource
    message: str  # about this object
    field: Path | None = None
    found: str | None = None
    expected: str | None = None
    consequence: str | None = None  # the same words for all findings that share it
    next_step: str | None = None
    collector: Collector | None = None
    lineage: Lineage | None = None
    bug: Bug | None = None
    repair: Repair | None = None
    # On a cluster these are read again, and then the object itself, before the finding is reported.
    rests_on: tuple[Key, ...] = ()
    outlives_object: bool = False  # it proves a fault of its writer even if the object is deleted meanwhile
    # The engine fills in the rest.
    source: str = ""
    manager: str | None = None
    line: int | None = None
    waived: bool = False
    writer: str | None = None  # in a watch: the field manager that wrote the reference
    occurrences: int = 1  # in a watch: how often the object was made with this fault

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for the same fault in two judgements of a source."""
        resource = self.resource
        return self.rule.name, resource.key, resource.uid, resource.origin, self.field, self.found

    @property
    def repaired(self) -> bool:
        return self.repair is not None and self.repair.status in ("applied", "unchanged")

    @property
    def open(self) -> bool:
        """Whether it still counts: neither waived nor repaired."""
        return not self.waived and not self.repaired

    @property
    def full_message(self) -> str:
        written = f"It was written by the field manager {self.writer}." if self.writer else None
        loop = (
            f"It was created {self.occurrences:,} times: a create-and-delete loop."
            if self.occurrences > 1
            else None
        )
        return " ".join(filter(None, (self.message, written, loop, self.consequence)))


@dataclass(frozen=True, slots=True)
class Unverified:
    """A case that the source cannot settle. It leaves the exit code alone."""

    code: str
    message: str  # the same words for cases that can be counted together
    kind: GroupKind | None = None
    namespace: str | None = None
    subject: Resource | None = None  # the object in doubt, for filters
    settled_by: tuple[Key, ...] = ()  # a cluster is asked for these, and the rule asked again
    # The engine fills in the rest.
    source: str = ""
    count: int = 1
    command: str | None = None  # collects what is missing
