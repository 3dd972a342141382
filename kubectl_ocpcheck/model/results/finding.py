"""What rules say: findings, and the cases that they could not settle."""

import glob
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kubectl_ocpcheck.model.fields import Path, matches_pattern, to_pointer
from kubectl_ocpcheck.model.objects.kinds import CLUSTER_VERSION, GroupKind, Key
from kubectl_ocpcheck.model.objects.resource import ObjectId, Resource
from kubectl_ocpcheck.model.repairs.preconditions import Precondition
from kubectl_ocpcheck.model.repairs.repair import Repair, Reversal
from kubectl_ocpcheck.model.results.waiver import Waiver
from kubectl_ocpcheck.model.version import Version

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
# What the garbage collector does with the child of a faulty reference.
CollectorAction = Literal["deletes", "stalls", "ignores", "prunes-reference"]
# What admission does with the pods of a workload that is not pinned: it turns them away, or lets them run.
AdmissionOutcome = Literal["refuses", "skips"]


class Bug(NamedTuple):
    """An upstream bug that is one instance of a rule's fault."""

    id: str
    fixed_in: str

    @property
    def url(self) -> str:
        if self.id.startswith("BZ "):
            return f"https://bugzilla.redhat.com/show_bug.cgi?id={self.id.removeprefix('BZ ')}"
        return f"https://issues.redhat.com/browse/{self.id}"

    def may_be_in(self, version: Version | None) -> bool:
        """Whether that release is older than the fix. An unknown one may be."""
        fixed = Version.parse(self.fixed_in)
        return version is None or fixed is None or version.release < fixed.release


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """One kind of fault: its name, the words that `explain` prints, and what its repairs may change."""

    name: str
    severity: Severity  # at its worst
    summary: str
    why: str
    remedy: str
    severity_note: str = ""  # when it is lower
    repair: str = "none"  # in words: when there is one, and how safe it is
    # The fields that its repairs change. ANY_KEY stands for a key or a position.
    changes: tuple[Path, ...] = ()
    # Further fields that its repairs change only in manifests, so that no plan may name them.
    manifest_changes: tuple[Path, ...] = ()
    # Further preconditions, worked out from a repair or its undo when it is made. No plan stores them.
    late_preconditions: Callable[[ObjectId, Repair], Iterable[Precondition]] | None = None
    # Its repair is harmful unless the repair of the object's Namespace stands, so that one is undone last.
    relies_on_namespace: bool = False
    # How far an undo takes one of its repairs back. It is also asked of a saved plan that does not say.
    reversal_of: Callable[[Repair], Reversal] | None = None
    bug: Bug | None = None
    hides_message: bool = False  # in the text report, since `found` and `expected` say all that it does

    def may_change(self, path: Path) -> bool:
        return any(matches_pattern(path, pattern) for pattern in self.changes)

    def may_change_in_manifest(self, path: Path) -> bool:
        return any(matches_pattern(path, pattern) for pattern in self.manifest_changes)


class GateInfo(NamedTuple):
    """An upgrade gate, as `explain` describes it."""

    name: str
    question: str
    rules: tuple[Rule, ...]


class Lineage(NamedTuple):
    """The owner that a child names, and the one that it really has, if that is known."""

    named: ObjectId
    real: ObjectId | None


class RouteStep(NamedTuple):
    """One update of a route that takes several."""

    number: int  # the first is 1
    current: str
    target: str


class OwnerDetails(NamedTuple):
    """What the rules about owners add to a finding."""

    collector: CollectorAction | None = None
    lineage: Lineage | None = None
    rests_on_discovery: bool = False  # it says that a type is not served, and discovery can lag
    outlives_object: bool = False  # it proves a fault of its writer even if the object is deleted meanwhile


class Link(NamedTuple):
    """One unwell object in a chain of causes."""

    object: ObjectId
    message: str  # follows the object's name


class CauseDetails(NamedTuple):
    """What `diagnose` adds to a finding."""

    chain: tuple[Link, ...] = ()  # from a symptom down to the finding's own object, which is a root cause
    root: Link | None = None  # for a finding of the verdict: its root cause, which may be its own object


class VerdictDetails(NamedTuple):
    """What the upgrade verdict adds to a finding."""

    gate: str | None = None
    step: RouteStep | None = None  # on a route, the first step at which it has this severity


class RenderDetails(NamedTuple):
    """What --render and -k add to a finding."""

    manifest: Resource | None  # the unrendered object or patch, if the fault is written there
    field: Path  # in the file
    is_only_in_builds: bool = False  # the check of the unrendered files does not find it
    copies: "tuple[Finding, ...]" = ()  # the same fault in other builds


class RunDetails(NamedTuple):
    """What the engine adds to a finding."""

    source: str = ""
    manager: str | None = None
    waived: bool = False
    waiver: Waiver | None = None  # the one that covers it; --skip-rules accepts a risk without one
    baseline: Literal["new", "known"] | None = None  # with --baseline, whether that report has it too
    writer: str | None = None  # in a watch: the field manager that wrote the reference
    occurrences: int = 1  # in a watch: how often the object was made with this fault
    rendering: RenderDetails | None = None
    is_about_unused_pinning: bool = False  # its cluster is not partitioned, so nothing is lost today


_AS_ITS_RULE: Any = None
_NO_CAUSE = CauseDetails()
_NO_OWNER, _NO_VERDICT, _NO_RUN = OwnerDetails(), VerdictDetails(), RunDetails()


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One fault of one object. A rule gives the first three fields, and any others down to `owner`."""

    rule: Rule
    resource: Resource
    message: str  # about this object
    severity: Severity = _AS_ITS_RULE
    field: Path | None = None
    line: int | None = None  # the engine finds it, unless the object is from outside the source
    found: str | None = None
    expected: str | None = None
    consequence: str | None = None  # the same words for all findings that share it
    next_step: str | None = None
    # For the verdict: the fault in a few words that name the object, with no full stop.
    brief: str | None = None
    admission: AdmissionOutcome | None = None
    bug: Bug | None = None  # an upstream bug of the same kind
    matches_bug: bool = False  # it could be that very bug: the objects fit, and the release lacks the fix
    repair: Repair | None = None
    affects: tuple[Resource, ...] = ()  # other objects that suffer from it; selecting one of them shows it
    # On a cluster these are read again, and then the object itself, before the finding is reported.
    rests_on: tuple[Key, ...] = ()
    cause: CauseDetails = _NO_CAUSE
    owner: OwnerDetails = _NO_OWNER

    verdict: VerdictDetails = _NO_VERDICT
    run: RunDetails = _NO_RUN

    def __post_init__(self) -> None:
        if self.severity is _AS_ITS_RULE:
            object.__setattr__(self, "severity", self.rule.severity)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for the same fault in two checks of a source."""
        resource = self.resource
        return self.rule.name, resource.key, resource.uid, resource.origin, self.field, self.found

    @property
    def manifest(self) -> Resource:
        """The object that a repair of its file edits."""
        return (self.run.rendering and self.run.rendering.manifest) or self.resource

    @property
    def shared_manifest(self) -> Resource | None:
        """The manifest with the fault, if overlays can share it. A chart's template is no single object."""
        built_by = self.resource.context.built_by
        if not self.run.rendering or (built_by and built_by.tool == "helm"):
            return None
        return self.run.rendering.manifest

    def without_repair(self, reason: str) -> "Finding":
        step = f"There is no repair, since {reason}."
        return replace(self, repair=None, next_step=f"{self.next_step} {step}" if self.next_step else step)

    @property
    def pointer(self) -> str | None:
        """The field as a JSON Pointer."""
        return to_pointer(self.field) if self.field else None

    @property
    def repaired(self) -> bool:
        return self.repair is not None and self.repair.is_done

    @property
    def open(self) -> bool:
        """Whether it still counts: neither waived nor repaired."""
        return not self.run.waived and not self.repaired

    @property
    def known(self) -> bool:
        return self.run.baseline == "known"

    @property
    def in_brief(self) -> str:
        return self.brief or f"{self.resource.id}: {self.message.rstrip('.')}"

    @property
    def deeper_cause(self) -> Link | None:
        """Its root cause, if that is another object."""
        root = self.cause.root
        return root if root and root.object != self.resource.id else None

    @property
    def full_message(self) -> str:
        sentences = [self.message]
        if cause := self.deeper_cause:
            sentences.append(f"The cause: {cause.object} {cause.message}.")
        if self.run.writer:
            sentences.append(f"It was written by the field manager {self.run.writer}.")
        if self.run.occurrences > 1:
            sentences.append(f"It was created {self.run.occurrences:,} times: a create-and-delete loop.")
        if self.consequence:
            sentences.append(self.consequence)
        return " ".join(sentences)


@dataclass(frozen=True, slots=True)
class Unverified:
    """A case that the source cannot settle. It leaves the exit code alone."""

    code: str
    message: str  # the same words for cases that can be counted together
    kind: GroupKind | None = None
    namespace: str | None = None
    subject: Resource | None = None  # the object that it is about, for filters
    settled_by: tuple[Key, ...] = ()  # a cluster is asked for these, and the rule asked again
    # The engine fills in the rest.
    source: str = ""
    count: int = 1
    commands: tuple[str, ...] = ()  # they collect what is missing

    @property
    def command(self) -> str | None:
        """The commands as one line for a shell. Each runs, even if the one before it fails."""
        return "; ".join(self.commands) or None


def build_waiver_entries(findings: Iterable[Finding], reason: str) -> list[dict[str, str]]:
    """The narrowest waivers that cover these findings, as a file has them."""
    entries = {}
    for finding in findings:
        target = finding.shared_manifest or finding.resource
        entry = {"rule": finding.rule.name, "object": glob.escape(str(target.id))}
        # A cluster has one ClusterVersion, so its name alone would also accept every later risk.
        if finding.resource.kind == CLUSTER_VERSION and finding.found:
            entry["found"] = finding.found
        entries[tuple(entry.values())] = {**entry, "reason": reason}
    return list(entries.values())
