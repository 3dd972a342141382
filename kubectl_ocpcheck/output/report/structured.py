"""The report as data: JSON, JSON Lines and YAML."""

import io
import json
from datetime import UTC, datetime
from functools import lru_cache

from kubectl_ocpcheck import __version__
from kubectl_ocpcheck.model.fields import Document
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.snapshot import SourceError
from kubectl_ocpcheck.model.results.baseline import EarlierFinding
from kubectl_ocpcheck.model.results.finding import Finding, Link, RouteStep, Unverified
from kubectl_ocpcheck.model.results.report import API_VERSION, Gate, Report, Source, Upgrade
from kubectl_ocpcheck.model.results.update_status import PoolProgress, UpdateStatus
from kubectl_ocpcheck.model.results.waiver import Waiver
from kubectl_ocpcheck.model.upgrade.impact import Impact, WorkloadImpact


def render_json(report: Report) -> str:
    return dump_json(_build_report(report))


def render_jsonl(report: Report) -> str:
    """A blocker outside the selection fails the run, so it has a line too, which is marked."""
    unselected = (
        json.dumps(_build_finding(finding) | {"unselected": True}) + "\n" for finding in report.unselected
    )
    return "".join([*map(render_json_line, report.findings), *unselected])


def render_yaml(report: Report) -> str:
    from kubectl_ocpcheck.model.yaml_writer import dump_yaml  # slow to import, and seldom needed

    # One item at a time, since the writer holds some 35 kB for each finding that it is given.
    parts = []
    for key, value in _build_report(report).items():
        if value and isinstance(value, list):
            parts += [f"{key}:\n", *(dump_yaml([item]) for item in value)]
        else:
            parts.append(dump_yaml({key: value}))
    return "".join(parts)


def dump_json(document: Document) -> str:
    # `json.dumps` would first hold every comma and bracket as a string of its own.
    text = io.StringIO()
    json.dump(document, text, indent=2)
    return text.getvalue() + "\n"


def render_json_line(finding: Finding) -> str:
    return json.dumps(_build_finding(finding)) + "\n"


def _build_report(report: Report) -> Document:
    return {
        "apiVersion": API_VERSION,
        "kind": "Report",
        "generator": {"name": "ocpcheck", "version": __version__},
        "sources": [_build_source(source) for source in report.sources],
        "findings": [_build_finding(finding) for finding in report.findings],
        "unselected": [_build_finding(finding) for finding in report.unselected],
        "resolved": [build_resolved(earlier) for earlier in report.resolved],
        "unverified": [build_unverified(case) for case in report.unverified],
        "errors": [build_error(error) for error in report.errors],
    }


def _build_source(source: Source) -> Document:
    return {
        "name": source.name,
        "type": source.type,
        "id": source.id,
        "server": source.server,
        "version": source.version,
        "platform": source.platform,
        "collectedAt": format_timestamp(source.collected_at) if source.collected_at else None,
        "objects": source.objects,
        "upgrade": _build_upgrade(source.upgrade) if source.upgrade else None,
        "update": _build_update(source.update) if source.update else None,
        "notes": list(source.notes),
    }


def _build_update(status: UpdateStatus) -> Document:
    return {
        "state": status.state,
        "from": status.from_version,
        "to": status.to_version,
        "startedAt": status.started_at,
        "operators": {"updated": status.updated_operators, "total": status.operators},
        "pools": [_build_pool(pool) for pool in status.pools],
    }


def _build_pool(pool: PoolProgress) -> Document:
    return {
        "name": pool.name,
        "updated": pool.updated,
        "total": pool.total,
        "paused": pool.paused,
        "nodes": [{"name": node.name, "phase": node.phase, "since": node.since} for node in pool.nodes],
    }


def _build_link(link: Link) -> Document:
    return {"object": link.object.to_document(), "message": link.message}


def format_timestamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z"


def _build_upgrade(upgrade: Upgrade) -> Document:
    return {
        **_build_hop(upgrade),
        "reported": upgrade.reported,
        "cause": upgrade.cause,
        "acceptedRisks": upgrade.accepted_risks,
        "subject": upgrade.subject,
        "hops": [_build_hop(hop) for hop in upgrade.hops],
    }


def _build_hop(hop: Upgrade) -> Document:
    return {
        "verdict": hop.verdict,
        "from": hop.current,
        "to": hop.target,
        "risks": hop.risks,
        "gates": [_build_gate(gate) for gate in hop.gates],
        "impact": _build_impact(hop.impact) if hop.impact else None,
    }


def _build_impact(impact: Impact) -> Document:
    document: Document = {
        "reboots": impact.reboots,
        "pools": [
            {
                "name": pool.name,
                "paused": pool.is_paused,
                "maxUnavailable": pool.max_unavailable,
                "nodes": list(pool.nodes),
            }
            for pool in impact.pools
        ],
        "minutes": {"min": impact.minutes.least, "max": impact.minutes.most},
        **dict.fromkeys(WorkloadImpact._fields),
    }
    if impact.workloads:
        for name, affected in impact.workloads._asdict().items():
            document[name] = [
                {"object": each.workload.to_document(), "nodes": list(each.nodes)} for each in affected
            ]
    return document


def _build_step(step: RouteStep) -> Document:
    return {"number": step.number, "from": step.current, "to": step.target}


def _build_gate(gate: Gate) -> Document:
    return {
        "name": gate.name,
        "state": gate.state,
        "reported": gate.reported,
        "message": gate.message,
        "unchecked": gate.unchecked,
    }


def _build_finding(finding: Finding) -> Document:
    origin = finding.resource.origin
    return {
        "rule": finding.rule.name,
        "severity": finding.severity,
        "source": finding.run.source,
        "object": finding.resource.id.to_document(),
        "field": finding.pointer,
        "found": finding.found,
        "expected": finding.expected,
        "message": finding.full_message,
        "nextStep": finding.next_step,
        "cause": _build_link(finding.cause.root) if finding.cause.root else None,
        "chain": [_build_link(link) for link in finding.cause.chain],
        "symptoms": [each.id.to_document() for each in finding.affects] if finding.cause.chain else [],
        "fromStep": _build_step(finding.verdict.step) if finding.verdict.step else None,
        "collector": finding.owner.collector,
        "admission": finding.admission,
        "manager": finding.run.manager,
        "writer": finding.run.writer,
        "occurrences": finding.run.occurrences,
        "bug": finding.bug.id if finding.bug and finding.matches_bug else None,
        "sameKindAs": finding.bug.id if finding.bug and not finding.matches_bug else None,
        "waived": finding.run.waived,
        "waiver": _build_waiver(finding.run.waiver) if finding.run.waiver else None,
        "baseline": finding.run.baseline,
        "location": {"file": origin.file, "line": finding.line} if origin else None,
        "repair": _build_repair(finding),
    }


def _build_waiver(waiver: Waiver) -> Document:
    return {"reason": waiver.reason, "expires": str(waiver.expires) if waiver.expires else None}


def build_resolved(earlier: EarlierFinding) -> Document:
    return {
        "rule": earlier.rule,
        "severity": earlier.severity,
        "source": earlier.source,
        "object": earlier.target.to_document(),
        "field": earlier.field,
        "message": earlier.message,
    }


def _build_repair(finding: Finding) -> Document | None:
    repair = finding.repair
    if repair is None:
        return None
    return {
        "safety": repair.safety,
        "risk": repair.risk,
        "status": repair.status,
        "reason": repair.reason,
        "warning": repair.warning,
        "preconditions": [precondition.to_document() for precondition in repair.preconditions],
        "patch": repair.json_patch(_to_document(finding.resource)),
    }


@lru_cache(1)  # the findings of one object come in a row, and it can have one for each of its references
def _to_document(resource: Resource) -> Document:
    return resource.to_document()


def build_unverified(case: Unverified) -> Document:
    return {
        "source": case.source,
        "code": case.code,
        "kind": case.kind.kind if case.kind else None,
        "namespace": case.namespace,
        "message": case.message,
        "count": case.count,
        "command": case.command,
    }


def build_error(error: SourceError) -> Document:
    return {
        "source": error.source,
        "code": error.code,
        "kind": error.kind,
        "namespace": error.namespace,
        "message": error.message,
    }
