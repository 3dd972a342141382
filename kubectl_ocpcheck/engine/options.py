"""What a run is asked to do, as frozen values. The command line builds them."""

from dataclasses import dataclass
from typing import Literal

from kubectl_ocpcheck.engine.request import Request
from kubectl_ocpcheck.kube.config.kubeconfig import ConnectionFlags
from kubectl_ocpcheck.model.objects.kind_names import ObjectName
from kubectl_ocpcheck.model.results.tree import Cascade
from kubectl_ocpcheck.sources.files.inputs.exclusions import Exclusions

DryRun = Literal["none", "client", "server"]


@dataclass(frozen=True, kw_only=True)
class RenderOptions:
    """--render, or -k."""

    timeout: float  # seconds for each build; 0 is no limit
    kustomization: str | None = None  # the only folder to build


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """Where the objects come from: `paths`, or else the clusters of `contexts`, or else one cluster."""

    connection: ConnectionFlags
    max_requests: int
    paths: tuple[str, ...] = ()
    exclusions: Exclusions | None = None  # what is not read below `paths`
    render: RenderOptions | None = None
    contexts: tuple[str, ...] = ()
    max_clusters: int = 1
    cluster_timeout: float | None = None  # seconds; 0 is no limit
    prometheus_url: str | None = None  # of one cluster, in place of its Route


@dataclass(frozen=True, kw_only=True)
class RepairOptions:
    """The repair flags, and what they add up to."""

    fix: bool = False
    unsafe_fixes: bool = False
    acks: tuple[str, ...] = ()
    diff: bool = False
    save_plan: str | None = None
    script: bool = False
    dry_run: DryRun = "none"
    yes: bool = False
    undo_file: str | None = None

    @property
    def hands_over(self) -> bool:
        """The repairs are written out for someone to make later."""
        return bool(self.save_plan) or self.script

    @property
    def previews(self) -> bool:
        return self.diff or self.hands_over

    @property
    def is_dry_run(self) -> bool:
        return self.dry_run != "none"

    @property
    def is_wanted(self) -> bool:
        return self.previews or self.fix or bool(self.acks) or self.is_dry_run

    @property
    def only_acknowledges(self) -> bool:
        """--ack on its own opens that gate and does nothing else."""
        return bool(self.acks) and not self.fix

    @property
    def needs_one_cluster(self) -> bool:
        """Of the repair flags only --diff can speak for a fleet."""
        return self.fix or bool(self.acks) or (self.is_wanted and not self.diff)


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """One run of annotations, owners, upgradeable or all."""

    request: Request
    source: SourceOptions
    repair: RepairOptions
    write_waivers: str | None = None
    config: str | None = None  # the file that stood in for flags
    config_was_named: bool = False  # with --config; otherwise it was found beside the input
    can_watch: bool = False  # the command has --watch


@dataclass(frozen=True, kw_only=True)
class TreeOptions:
    """One run of tree."""

    object: ObjectName
    namespace: str | None  # from -n
    cascade: Cascade
    source: SourceOptions
