"""The source of one run, which can be checked, and checked again after its repair."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kubectl_ocpcheck.engine.connect import connect
from kubectl_ocpcheck.engine.options import CheckOptions
from kubectl_ocpcheck.engine.scan.shared_faults import fold_shared_faults
from kubectl_ocpcheck.engine.ui import UI
from kubectl_ocpcheck.kube.config.kubeconfig import ConnectionFlags
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.results.report import Report

if TYPE_CHECKING:
    from kubectl_ocpcheck.engine.scan.cluster import ClusterScan

# The rules run after the reading and count no work, so the bar must not be full by then.
_UNITS_OF_CHECKING = 1


class Scanner:
    """Checks files, a fleet or one cluster. Each imports its own modules, to keep short runs short."""

    def __init__(self, options: CheckOptions, ui: UI) -> None:
        self.request = options.request
        self.source = options.source
        self.cluster: ClusterScan | None = None  # once a single live cluster has been read
        self.connection = options.source.connection  # of that cluster
        self._ui = ui
        self._fleet: list[list[ConnectionFlags]] = []  # the contexts of each cluster
        if self.source.contexts:
            self._choose_contexts(only_one=options.repair.needs_one_cluster)

    def report(self) -> Report:
        """Check the source, with the waivers applied. Files are read anew each time."""
        if self.source.paths:
            report = self._check_files()
        elif self._fleet:
            report = self._check_fleet()
        else:
            report = self._check_cluster()
        report = self.request.waivers.applied_to(report, filtered=self.request.is_filtered)
        return fold_shared_faults(report) if self.source.render else report

    def _choose_contexts(self, only_one: bool) -> None:
        from kubectl_ocpcheck.engine.scan.fleet import find_working_context, match_contexts

        clusters = match_contexts(self.connection, self.source.contexts)
        if not only_one:
            self._fleet = clusters
        elif len(clusters) == 1:
            self.connection = find_working_context(clusters[0], self.source, self._ui)
        else:
            raise OcpcheckError(
                f"--contexts matches {len(clusters)} clusters, and --fix, --ack and plans are for one; "
                "use --context"
            )

    def _check_files(self) -> Report:
        from kubectl_ocpcheck.engine.scan.files import scan_files, scan_rendered_files

        with self._ui.progress("Reading") as progress:
            progress.expect(_UNITS_OF_CHECKING)
            if self.source.render:
                return scan_rendered_files(self.request, self.source, progress)
            return scan_files(self.request, self.source.paths, progress, self.source.exclusions)

    def _check_fleet(self) -> Report:
        from kubectl_ocpcheck.engine.scan.fleet import scan_fleet

        return scan_fleet(self.request, self._fleet, self.source, self._ui)

    def _check_cluster(self) -> Report:
        if self.cluster:
            return self.cluster.report()
        client = connect(replace(self.source, connection=self.connection), self._ui)
        from kubectl_ocpcheck.engine.scan.cluster import ClusterScan

        with self._ui.progress("Reading") as progress:
            progress.expect(_UNITS_OF_CHECKING)
            self.cluster = ClusterScan(self.request, client, progress, self.source.prometheus_url)
            return self.cluster.report()
