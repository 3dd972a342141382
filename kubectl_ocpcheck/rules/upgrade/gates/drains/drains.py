"""The gate that simulates the drain of every node."""

from collections.abc import Iterable, Iterator

from kubectl_ocpcheck.drain.cluster import ClusterModel
from kubectl_ocpcheck.drain.filters.volumes import PV_FIELDS, PVC_FIELDS
from kubectl_ocpcheck.drain.nodes import NODE_FIELDS
from kubectl_ocpcheck.drain.pods import CONTROLLER_FIELDS, MIRROR_ANNOTATION, POD_FIELDS, Pod
from kubectl_ocpcheck.drain.simulation import DrainSimulation, simulate_drains
from kubectl_ocpcheck.model.objects.kinds import NODE, PDB, POD, POOL, PVC, VOLUME, GroupKind, Key
from kubectl_ocpcheck.model.objects.queries import ResourceQuery
from kubectl_ocpcheck.model.objects.snapshot import NOT_COLLECTED, Snapshot
from kubectl_ocpcheck.model.results.finding import Finding, Unverified
from kubectl_ocpcheck.model.text import format_count
from kubectl_ocpcheck.model.upgrade.impact import Impact
from kubectl_ocpcheck.rules.openshift.evictions import PDB_QUERY, Pdb
from kubectl_ocpcheck.rules.openshift.node_pools import MEMBERSHIP_QUERY
from kubectl_ocpcheck.rules.openshift.payload_namespaces import PAYLOAD_QUERIES
from kubectl_ocpcheck.rules.rule_group import report_unread
from kubectl_ocpcheck.rules.upgrade.coverage import find_unread
from kubectl_ocpcheck.rules.upgrade.gate import (
    GateDefinition,
    NotApplicable,
    NotChecked,
    Passed,
    Result,
    Update,
)
from kubectl_ocpcheck.rules.upgrade.gates.drains.impact import classify_workloads, estimate_minutes
from kubectl_ocpcheck.rules.upgrade.gates.drains.inputs import PoolOrder, build_cluster_model
from kubectl_ocpcheck.rules.upgrade.gates.drains.outages import WORKLOAD_OUTAGE, find_outages
from kubectl_ocpcheck.rules.upgrade.gates.drains.stalls import (
    AUTOSCALER_QUERY,
    DRAIN_STALLS,
    NOT_MODELLED,
    find_long_grace_periods,
    report_stall,
)
from kubectl_ocpcheck.rules.upgrade.gates.drains.workloads import REPLICA_CONTROLLERS, list_drained_workloads
from kubectl_ocpcheck.rules.upgrade.gates.machines.node_state import STATE_QUERY
from kubectl_ocpcheck.rules.upgrade.gates.workloads.disruption_budgets import DISRUPTION_BUDGET

_RULES = (DRAIN_STALLS, WORKLOAD_OUTAGE)
_PARTIAL_SOURCES = {"must-gather": "a must-gather", "insights": "an Insights archive"}
_NODE_QUERY = ResourceQuery(NODE, fields=NODE_FIELDS)
_POOL_QUERY = ResourceQuery(POOL, fields=("spec.paused", *MEMBERSHIP_QUERY.fields))
# A cluster is asked for these only once it is certain that the simulation will run.
_SIMULATION_QUERIES = tuple(
    query._replace(optional=True, on_demand=True)
    for query in (
        ResourceQuery(POD, fields=POD_FIELDS, annotations=(MIRROR_ANNOTATION,)),
        ResourceQuery(PVC, fields=PVC_FIELDS),
        ResourceQuery(VOLUME, fields=PV_FIELDS),
        *PAYLOAD_QUERIES,
    )
)
_CONTROLLER_QUERIES = {
    kind: ResourceQuery(kind, fields=CONTROLLER_FIELDS, optional=True, on_demand=True)
    for kind in REPLICA_CONTROLLERS
}


def check(update: Update) -> Iterator[Result]:
    order = PoolOrder(update)
    pools = order.describe_pools()
    impact = None
    if pools and not any(find_unread(update.snapshot, _NODE_QUERY)):
        impact = Impact(pools, estimate_minutes(pools, update.facts.platform))
    if update.facts.single_node:
        yield NotApplicable("a single node is never drained")
    elif not update.objects(POOL) and not any(find_unread(update.snapshot, _POOL_QUERY)):
        yield Passed("no MachineConfigPool drains its nodes")
    elif obstacle := _find_obstacle(update, order, has_all_nodes=impact is not None):
        yield obstacle
        if obstacle.case.kind == POD:
            # They are named now, so that one more collection settles the gate.
            yield from _find_missing_lists(update.snapshot, (PDB, PVC, VOLUME))
    else:
        yield from _SIMULATION_QUERIES
        if unread := _find_missing_pods(update.snapshot):
            yield unread
        elif impact:
            yield from _simulate(update, order, impact)
            return
    if impact:
        yield impact


def _find_obstacle(update: Update, order: PoolOrder, has_all_nodes: bool) -> NotChecked | None:
    """Why the drains are not simulated, whatever pods there are."""
    if update.options.skipped_rules.issuperset(_RULES):
        case = Unverified(code="skipped", message="the drains were not simulated, because of --skip-rules")
        return NotChecked(case=case, voids_verdict=False, is_accepted=True)
    if update.snapshot.type in _PARTIAL_SOURCES and update.snapshot.explain_unverified(POD):
        source = _PARTIAL_SOURCES[update.snapshot.type]
        message = f"{source} has only some pods, and the simulation of drains needs all"
        return NotChecked(case=Unverified(code=NOT_COLLECTED, message=message, kind=POD), voids_verdict=False)
    for query in (_NODE_QUERY, _POOL_QUERY):
        if unread := next(find_unread(update.snapshot, query), None):
            return unread
    if not has_all_nodes:
        return NotChecked.unreported("no MachineConfigPool selects a node, so no drain was simulated", POOL)
    if not all(node.allocatable for pool in order.rolling for node in pool.ranks):
        return NotChecked.abridged(NODE, "allocatable resources")
    return None


def _find_missing_pods(snapshot: Snapshot) -> NotChecked | None:
    """A plain export that has some pods is taken to have all."""
    unread = snapshot.explain_unverified(POD)
    is_export = snapshot.type == "files" and any(pod.stored for pod in snapshot.of_kind(POD))
    if unread is None or (unread == NOT_COLLECTED and is_export):
        return None
    return _report_missing(unread, POD)


def _find_missing_lists(snapshot: Snapshot, kinds: Iterable[GroupKind]) -> Iterator[NotChecked]:
    for kind in kinds:
        if code := snapshot.explain_unverified(kind):
            # In the words of the other gates, so that the report says it once.
            yield next(find_unread(snapshot, ResourceQuery(kind)), _report_missing(code, kind))


def _report_missing(code: str, kind: GroupKind) -> NotChecked:
    return NotChecked(case=report_unread(code, kind, "needed to simulate the drains"), voids_verdict=False)


def _simulate(update: Update, order: PoolOrder, impact: Impact) -> Iterator[Result]:
    snapshot = update.snapshot
    earlier = [
        each for gate in update.earlier_gates for each in gate.findings if each.rule is DISRUPTION_BUDGET
    ]
    closed = {each.resource.key for each in earlier if each.severity == "error"}
    cluster = build_cluster_model(update, order, closed)
    simulation = simulate_drains(cluster)
    stalls = list(_report_stalls(snapshot, cluster, simulation, {each.resource.key for each in earlier}))
    yield from stalls
    yield from _find_unknowns(update, cluster)
    workloads = list_drained_workloads(snapshot, cluster)
    yield from find_long_grace_periods(cluster, workloads)
    stalling = {each.resource.key for each in stalls if isinstance(each, Finding)}
    yield from find_outages(cluster, workloads, stalling)
    # A volume decides whether its pod moves or waits, so without it the effect on workloads is unknown.
    if not _list_unread_pvcs(pod for each in workloads if each.is_users for pod in each.pods):
        impact = impact._replace(workloads=classify_workloads(workloads, simulation.waits))
    yield impact
    yield _describe_pass(cluster, has_earlier_findings=bool(earlier))


def _describe_pass(cluster: ClusterModel, has_earlier_findings: bool) -> Passed:
    drains = format_count(len(cluster.pool_by_node), "drain")
    pods = format_count(len(cluster.pods), "pod")
    namespaces = format_count(len({pod.resource.namespace for pod in cluster.pods}), "namespace")
    pdb = "PDB but those of `disruption-budgets`" if has_earlier_findings else "PDB"
    return Passed(f"{drains} simulated with {pods} of {namespaces}; no {pdb} holds one")


def _report_stalls(
    snapshot: Snapshot, cluster: ClusterModel, simulation: DrainSimulation, warned_of: set[Key]
) -> Iterator[Result]:
    """A PDB that another rule has warned of is reported again only if the stall is certain."""
    for stalls, is_certain in ((simulation.certain, True), (simulation.possible, False)):
        for stall in stalls:
            pdb = stall.pdb.resource
            yield AUTOSCALER_QUERY
            for kind in {pod.controller.kind for pod in stall.pdb.pods if pod.controller}:
                if kind in _CONTROLLER_QUERIES:
                    yield _CONTROLLER_QUERIES[kind]._replace(namespace=pdb.namespace)
            result = report_stall(snapshot, cluster, stall, is_certain)
            if isinstance(result, Unverified):
                yield NotChecked(case=result, voids_verdict=False)
            elif result.severity == "error" or pdb.key not in warned_of:
                yield result


def _find_unknowns(update: Update, cluster: ClusterModel) -> Iterator[Result]:
    """What could hold a drain although the simulation did not show it."""
    if any(pdb.stored and not Pdb(pdb).has_status for pdb in update.objects(PDB)):
        yield NotChecked.abridged(PDB, "status")
    snapshot = update.snapshot
    if snapshot.type in _PARTIAL_SOURCES and _lacks_users_pdbs(snapshot, cluster):
        yield from _find_missing_lists(snapshot, (PDB,))
    unread_pvcs: list[Key] = []
    for pdb in cluster.pdbs:
        pods = list(filter(cluster.is_drained, pdb.pods))
        unread_pvcs += _list_unread_pvcs(pods)
        for feature in sorted({pod.spec.not_modelled for pod in pods if pod.spec.not_modelled}):
            message = f"the pods of a PDB use {feature}, which the simulation of drains leaves out"
            resource = pdb.resource
            yield Unverified(NOT_MODELLED, message, PDB, resource.namespace, subject=resource)
    if not all(map(snapshot.get, unread_pvcs)):
        yield _report_missing(snapshot.explain_unverified(PVC) or NOT_COLLECTED, PVC)
        yield from _find_missing_lists(snapshot, (VOLUME,))
    elif unread_pvcs:
        yield _report_missing(snapshot.explain_unverified(VOLUME) or NOT_COLLECTED, VOLUME)


def _lacks_users_pdbs(snapshot: Snapshot, cluster: ClusterModel) -> bool:
    """Whether a user's namespace has pods, and neither a PDB nor a list of them."""
    namespaces = {pod.resource.namespace for pod in cluster.pods} - cluster.platform_namespaces
    return any(
        snapshot.explain_unverified(PDB, each) and not any(snapshot.of_kind(PDB, each)) for each in namespaces
    )


def _list_unread_pvcs(pods: Iterable[Pod]) -> list[Key]:
    """Those that were not read, or whose volume was not."""
    return [
        Key(PVC, pod.resource.namespace, volume.pvc)
        for pod in pods
        for volume in pod.volumes
        if not volume.is_read
    ]


GATE = GateDefinition(
    name="drains",
    question="Does each evicted pod find a node, so that every drain ends?",
    rules=_RULES,
    queries=(_NODE_QUERY, _POOL_QUERY, PDB_QUERY),
    also_reads=(STATE_QUERY, *_SIMULATION_QUERIES, *_CONTROLLER_QUERIES.values(), AUTOSCALER_QUERY),
    check=check,
)
