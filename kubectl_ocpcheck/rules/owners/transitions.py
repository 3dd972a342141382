"""Tell when OLM is installing or replacing an operator, and its owner labels are in flux."""

from collections.abc import Iterator

from kubectl_ocpcheck.model.fields import text_at
from kubectl_ocpcheck.model.kinds import CSV
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.model.snapshot import Snapshot
from kubectl_ocpcheck.rules.olm import csv_need

PHASE_NEED = csv_need("status.phase")._replace(on_demand=True, optional=True)
_IN_TRANSITION = frozenset({"Pending", "InstallReady", "Installing", "Replacing", "Deleting"})


def phase_needs(snapshot: Snapshot, namespaces: set[str]) -> Iterator[Need]:
    homes = {csv.labels.get("olm.copiedFrom") for csv in _csvs_in(snapshot, namespaces)}
    return (PHASE_NEED._replace(namespace=namespace) for namespace in namespaces | homes if namespace)


def is_in_transition(snapshot: Snapshot, namespaces: set[str]) -> bool:
    return any(
        csv.terminating or _phase(snapshot, csv) in _IN_TRANSITION for csv in _csvs_in(snapshot, namespaces)
    )


def _csvs_in(snapshot: Snapshot, namespaces: set[str]) -> Iterator[Resource]:
    return (csv for namespace in namespaces for csv in snapshot.of_kind(CSV, namespace))


def _phase(snapshot: Snapshot, csv: Resource) -> str:
    # Copies are read as metadata only. Each has the phase of its original.
    home = csv.labels.get("olm.copiedFrom")
    original = snapshot.get(csv.key._replace(namespace=home)) if home else csv
    return text_at(original and original.body, "status", "phase")
