"""A ServiceMonitor whose selector fits no Service."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kubectl_ocpcheck.model.fields import ANY_KEY, Path, list_at, value_at
from kubectl_ocpcheck.model.objects.kinds import SERVICE, SERVICE_MONITOR
from kubectl_ocpcheck.model.objects.manifest_context import BuiltBy
from kubectl_ocpcheck.model.objects.queries import ResourceQuery
from kubectl_ocpcheck.model.objects.resource import Resource
from kubectl_ocpcheck.model.objects.selector import Selector
from kubectl_ocpcheck.model.objects.snapshot import NOT_COLLECTED, Snapshot
from kubectl_ocpcheck.model.results.finding import Finding, Rule
from kubectl_ocpcheck.model.text import format_list
from kubectl_ocpcheck.rules.annotations.platform.applications import Application, find_application
from kubectl_ocpcheck.rules.annotations.platform.service_index import ServiceIndex
from kubectl_ocpcheck.rules.openshift.inclusion import RELEASE_ANNOTATIONS, is_unapplied_manifest
from kubectl_ocpcheck.rules.openshift.payload_namespaces import INFO_NOTE, PAYLOAD_QUERIES, PayloadNamespaces
from kubectl_ocpcheck.rules.rule_group import Options, RuleGroup, Statement, list_failed_reads, report_unread

SELECTS_NOTHING = Rule(
    name="monitor-selects-nothing",
    severity="warning",
    summary="A ServiceMonitor matches no Service",
    why="Prometheus then scrapes nothing for it and reports no error, so the alerts on those metrics "
    "never fire. "
    "Nothing is reported if the selected namespaces have no Service at all or, for a manifest, none in "
    "the monitor's folder. The rule cannot see a Service that an operator creates, so waive such a "
    "finding.",
    remedy="Give the Service the labels that the monitor selects. A ServiceMonitor matches the Service's own "
    "`metadata.labels`, and not its `spec.selector`.",
    severity_note=INFO_NOTE,
)

_SELECTOR: Path = ("spec", "selector")
_NAMESPACE_SELECTOR: Path = ("spec", "namespaceSelector")
_SERVICE_QUERY = ResourceQuery(SERVICE, optional=True)


class _MonitorScope(NamedTuple):
    """Where a monitor looks for Services."""

    # None stands for all of them, or for the one that a manifest without a namespace is applied to.
    namespaces: tuple[str | None, ...]
    is_every_namespace: bool
    application: Application | None


class _Services:
    """The Services of a Snapshot, sorted once so that no monitor has to go through all of them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._names: dict[str | None, dict[Application | None, set[str]]] = defaultdict(dict)
        self._listings: dict[_MonitorScope, str] = {}
        by_namespace: dict[str | None, list[Resource]] = defaultdict(list)  # under None, it may be in any
        for service in snapshot.of_kind(SERVICE):
            self._names[service.namespace].setdefault(find_application(service), set()).add(service.name)
            by_namespace[None if service.is_unknown(service.namespace) else service.namespace].append(service)
        self._by_namespace = by_namespace
        self._indexes: dict[tuple[str | None, BuiltBy | None], ServiceIndex] = {}

    @cached_property
    def _index_of_all(self) -> ServiceIndex:
        return ServiceIndex(self._snapshot.of_kind(SERVICE))

    def may_select_one(self, monitor: Resource, selector: Selector, scope: _MonitorScope) -> bool:
        if any(name is None or monitor.is_unknown(name) for name in scope.namespaces):
            return self._index_of_all.may_match(selector)
        build = monitor.context.built_by
        return any(self._find_index(each, build).may_match(selector) for each in (None, *scope.namespaces))

    def _find_index(self, namespace: str | None, build: BuiltBy | None) -> ServiceIndex:
        """Another overlay's copy of a Service that this build has too is for another cluster."""
        if (namespace, build) not in self._indexes:
            services = self._by_namespace[namespace]
            own = {each.origin for each in services if each.context.built_by == build} if build else set()
            beside = [each for each in services if each.context.built_by == build or each.origin not in own]
            self._indexes[namespace, build] = ServiceIndex(beside)
        return self._indexes[namespace, build]

    def list_names(self, scope: _MonitorScope) -> str:
        """Those that show what the namespaces hold, in words. Empty if there are none."""
        if scope not in self._listings:
            self._listings[scope] = format_list(sorted(set(self._find_names(scope))))
        return self._listings[scope]

    def _find_names(self, scope: _MonitorScope) -> Iterator[str]:
        if scope.is_every_namespace:
            # Only a whole list speaks for every namespace.
            if not self._snapshot.explain_unverified(SERVICE):
                yield from (service.name for service in self._snapshot.of_kind(SERVICE))
            return
        for namespace in scope.namespaces:
            names = self._names[namespace]
            # Another folder may hold only a few of a namespace's Services.
            for application in names if scope.application is None else (None, scope.application):
                yield from names.get(application, ())


def check(snapshot: Snapshot, options: Options) -> Iterator[Statement]:
    yield from list_failed_reads(snapshot, SERVICE_MONITOR, "its selector may match nothing")
    monitors = [each for each in snapshot.of_kind(SERVICE_MONITOR) if not each.terminating]
    if not monitors:
        return
    payload = PayloadNamespaces(snapshot)
    services = _Services(snapshot)
    for monitor in monitors:
        if not is_unapplied_manifest(monitor):
            yield from _check_monitor(snapshot, payload, services, monitor)


def _check_monitor(
    snapshot: Snapshot, payload: PayloadNamespaces, services: _Services, monitor: Resource
) -> Iterator[Statement]:
    selector = Selector.from_document(value_at(monitor.body, *_SELECTOR))
    if selector is None or not _is_spelt_out(monitor, selector):
        return
    scope = _read_scope(monitor)
    for namespace in scope.namespaces:
        yield _SERVICE_QUERY._replace(namespace=namespace)
        unread = snapshot.explain_unverified(SERVICE, namespace)
        if unread not in (None, NOT_COLLECTED):
            yield report_unread(unread, SERVICE, "a ServiceMonitor selects among them", namespace)
            return
        if unread and not services.list_names(scope._replace(namespaces=(namespace,))):
            return  # its Service may be there, and be made by other means
    names = services.list_names(scope)
    if names and not services.may_select_one(monitor, selector, scope):
        yield Finding(
            rule=SELECTS_NOTHING,
            severity=payload.choose_severity(monitor, SELECTS_NOTHING.severity),
            resource=monitor,
            message=f"Its selector matches the labels of no Service where it looks. It finds {names} there.",
            field=_SELECTOR,
        )


def _read_scope(monitor: Resource) -> _MonitorScope:
    if value_at(monitor.body, *_NAMESPACE_SELECTOR, "any") is True:
        return _MonitorScope(namespaces=(None,), is_every_namespace=True, application=None)
    names = tuple(str(name) for name in list_at(monitor.body, *_NAMESPACE_SELECTOR, "matchNames"))
    return _MonitorScope(
        namespaces=names or (monitor.namespace,),
        is_every_namespace=False,
        application=find_application(monitor),
    )


def _is_spelt_out(monitor: Resource, selector: Selector) -> bool:
    """Whether the manifest shows what it selects, and where."""
    fields = (_SELECTOR, _NAMESPACE_SELECTOR, (*_NAMESPACE_SELECTOR, "matchNames", ANY_KEY))
    if any(monitor.may_hide(field) for field in fields):
        return False
    texts = [value_at(monitor.body, *_NAMESPACE_SELECTOR, "any")]
    for requirement in selector.requirements:
        texts += [requirement.key, *requirement.values]
    return not any(monitor.is_unknown(text) for text in texts)


RULE_GROUP = RuleGroup(
    command="annotations",
    rules=(SELECTS_NOTHING,),
    queries=(
        ResourceQuery(
            SERVICE_MONITOR,
            fields=("spec.selector", "spec.namespaceSelector"),
            optional=True,
            annotations=RELEASE_ANNOTATIONS,
        ),
        _SERVICE_QUERY,
        *PAYLOAD_QUERIES,
    ),
    check=check,
)
