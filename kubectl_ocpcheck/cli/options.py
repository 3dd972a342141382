"""From parsed flags to the frozen options of a run, refusing flags that contradict each other."""

import re
from argparse import Namespace

from kubectl_ocpcheck.cli.connection import read_connection_flags
from kubectl_ocpcheck.engine.options import (
    CheckOptions,
    RenderOptions,
    RepairOptions,
    SourceOptions,
    TreeOptions,
)
from kubectl_ocpcheck.engine.request import Request, choose_rules
from kubectl_ocpcheck.engine.selection import Filters
from kubectl_ocpcheck.engine.waivers import Waivers
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.objects.kind_names import ObjectName
from kubectl_ocpcheck.model.objects.selector import Selector
from kubectl_ocpcheck.model.results.baseline import Baseline
from kubectl_ocpcheck.model.upgrade.credentials_requests import TargetCredentialsRequests
from kubectl_ocpcheck.model.upgrade.graph_data import GraphData
from kubectl_ocpcheck.model.version import Version
from kubectl_ocpcheck.rules.registry import Registry
from kubectl_ocpcheck.rules.rule_group import HostedChoice, Options
from kubectl_ocpcheck.sources.files.inputs.exclusions import Exclusions

_HOSTED_CLUSTER_TYPE = re.compile(
    r"(hc|hostedcluster)s?((\.v\w+)?\.hypershift\.openshift\.io)?", re.IGNORECASE
)


def build_check_options(arguments: Namespace, registry: Registry) -> CheckOptions:
    _refuse_contradictions(arguments)
    source = SourceOptions(
        connection=read_connection_flags(arguments),
        max_requests=arguments.max_requests,
        paths=tuple(arguments.paths),
        exclusions=_read_exclusions(arguments),
        render=_read_render_options(arguments),
        contexts=tuple(arguments.contexts),
        max_clusters=arguments.max_clusters,
        cluster_timeout=arguments.cluster_timeout,
        prometheus_url=arguments.prometheus_url,
    )
    repair = RepairOptions(
        fix=arguments.fix,
        unsafe_fixes=arguments.unsafe_fixes,
        acks=tuple(arguments.acks),
        diff=arguments.diff,
        save_plan=arguments.save_plan,
        script=arguments.output == "script",
        dry_run=arguments.dry_run,
        yes=arguments.yes,
        undo_file=arguments.undo_file,
    )
    request = _build_request(arguments, registry)
    return CheckOptions(
        request=request,
        source=source,
        repair=repair,
        write_waivers=arguments.write_waivers,
        config=arguments.config_in_use,
        config_was_named=bool(arguments.config),
        can_watch=arguments.command == "owners",
    )


def build_apply_options(arguments: Namespace) -> tuple[SourceOptions, RepairOptions]:
    source = SourceOptions(
        connection=read_connection_flags(arguments),
        max_requests=arguments.max_requests,
        cluster_timeout=arguments.cluster_timeout,
    )
    repair = RepairOptions(
        diff=arguments.diff, dry_run=arguments.dry_run, yes=arguments.yes, undo_file=arguments.undo_file
    )
    return source, repair


def _read_exclusions(arguments: Namespace) -> Exclusions:
    if arguments.excluded and not arguments.paths:
        raise OcpcheckError("--exclude leaves out files below what -f names; add -f, or select with -n or -l")
    return Exclusions(arguments.excluded, arguments.excluded_from)


def _read_render_options(arguments: Namespace) -> RenderOptions | None:
    if not arguments.render and not arguments.kustomization:
        return None
    if not arguments.paths:
        raise OcpcheckError("--render builds the kustomizations and charts below what -f names; add -f")
    return RenderOptions(timeout=arguments.build_timeout, kustomization=arguments.kustomization)


def build_tree_options(arguments: Namespace) -> TreeOptions:
    named, *others = _parse_objects(arguments.objects)
    if others or not named.name:
        raise OcpcheckError("tree draws one object; name it as KIND/NAME, such as deployment/web")
    if len(set(arguments.namespaces)) > 1:
        raise OcpcheckError("an object is in one namespace; give -n once")
    named.require_within(tuple(arguments.namespaces))
    namespace = arguments.namespaces[0] if arguments.namespaces else None
    source = SourceOptions(
        connection=read_connection_flags(arguments),
        max_requests=arguments.max_requests,
        paths=tuple(arguments.paths),
        exclusions=_read_exclusions(arguments),
        cluster_timeout=arguments.cluster_timeout,
    )
    return TreeOptions(object=named, namespace=namespace, cascade=arguments.cascade, source=source)


def _build_request(arguments: Namespace, registry: Registry) -> Request:
    to_latest = arguments.to == "latest"
    target = None if to_latest else _parse_target(arguments.to)
    objects = _parse_objects(arguments.objects)
    filters = Filters(
        namespaces=_choose_namespaces(arguments, objects),
        labels=Selector.parse(arguments.selector),
        kinds=tuple(arguments.kinds),
        objects=objects,
    )
    skipped = frozenset(rule for prefix in arguments.skip_rules for rule in registry.rules_named(prefix))
    asks_about_update = arguments.to is not None or arguments.strict or bool(arguments.credentials_requests)
    options = Options(
        all_workloads=arguments.all_workloads,
        target=target,
        to_latest=to_latest,
        verdict_required=arguments.command == "upgradeable" or asks_about_update,
        route=arguments.route,
        named_objects=objects,
        namespaces=filters.namespaces,
        no_alerts=arguments.no_alerts,
        skipped_rules=skipped,
        hosted=_choose_hosted_clusters(arguments, filters),
        credentials_requests=_load_credentials_requests(arguments),
        graph_data=_load_graph_data(arguments.graph_data),
    )
    rules = choose_rules(
        registry,
        arguments.command,
        only=arguments.rules,
        skipped=skipped,
        with_waivers=bool(arguments.waivers),
    )
    waivers = Waivers.load(arguments.waivers, registry) if arguments.waivers else Waivers()
    baseline = _load_baseline(arguments.baseline)
    return Request(
        registry=registry, rules=rules, filters=filters, options=options, waivers=waivers, baseline=baseline
    )


def _load_baseline(path: str | None) -> Baseline | None:
    if path is None:
        return None
    from kubectl_ocpcheck.stored.baselines import load_baseline  # slow to import, and seldom needed

    return load_baseline(path)


def _choose_hosted_clusters(arguments: Namespace, filters: Filters) -> HostedChoice | None:
    """The hosted clusters to give a verdict on. None unless the named objects are all hosted clusters."""
    names = [each for each in filters.objects if _HOSTED_CLUSTER_TYPE.fullmatch(each.kind)]
    if not names:
        return None
    if len(names) < len(filters.objects):
        if arguments.command == "upgradeable" or arguments.strict:
            raise OcpcheckError(
                "a hosted cluster has a verdict of its own; name other objects in another run"
            )
        return None
    if arguments.route:
        raise OcpcheckError("--route is for standalone clusters; check a hosted cluster one step at a time")
    if arguments.to == "latest":
        raise OcpcheckError("--to latest is for a standalone cluster; name the version, as in --to 4.16.9")
    if arguments.acks:
        raise OcpcheckError("--ack would change the management cluster; run it against the hosted cluster")
    if arguments.credentials_requests:
        raise OcpcheckError("--credentials-requests is for a standalone cluster; leave it out")
    if arguments.graph_data:
        raise OcpcheckError("the verdict on a hosted cluster does not use --graph-data; leave it out")
    return HostedChoice(
        names=tuple(each for each in names if each.name), namespaces=filters.namespaces, labels=filters.labels
    )


def _load_credentials_requests(arguments: Namespace) -> TargetCredentialsRequests | None:
    path = arguments.credentials_requests
    if path is None:
        return None
    if path == "-" and "-" in arguments.paths:
        raise OcpcheckError("-f and --credentials-requests cannot both read stdin; give one of them a path")
    from kubectl_ocpcheck.engine.credentials_requests import read_credentials_requests  # seldom needed

    return read_credentials_requests(path)


def _load_graph_data(path: str | None) -> GraphData | None:
    if path is None:
        return None
    from kubectl_ocpcheck.sources.files.graph_data import read_graph_data  # seldom needed

    return read_graph_data(path)


def _parse_target(text: str | None) -> Version | None:
    if text is None:
        return None
    target = Version.parse(text)
    if target is None:
        raise OcpcheckError(f"--to {text!r} is not a version; write it like 4.16 or 4.16.9, or give `latest`")
    return target


def _parse_objects(words: list[str]) -> tuple[ObjectName, ...]:
    """As in `oc get`: KIND/NAME ..., or KIND followed by any names."""
    if words and not any("/" in word for word in words):
        kinds, *names = words
        return tuple(ObjectName(kind, name) for kind in kinds.split(",") for name in names or [""])
    return tuple(map(ObjectName.parse, words))


def _choose_namespaces(arguments: Namespace, objects: tuple[ObjectName, ...]) -> tuple[str, ...]:
    """The namespaces to read: those of the objects if each names its own, or else those given with -n."""
    given = () if arguments.all_namespaces else tuple(dict.fromkeys(arguments.namespaces))
    for each in objects:
        each.require_within(given)
    named = [each.namespace for each in objects if each.namespace]
    if named and len(named) == len(objects):
        return tuple(dict.fromkeys(named))
    return given


def _refuse_contradictions(arguments: Namespace) -> None:
    if arguments.route and arguments.to is None:
        raise OcpcheckError("--route needs the end of the route; name it with --to, as in --to 4.18 --route")
    if arguments.acks and arguments.to == "latest":
        raise OcpcheckError("--ack is a statement about one release; name it, as in --to 4.18")
    names_waivers = arguments.waivers or arguments.write_waivers
    if arguments.contracts and arguments.command not in ("annotations", "all") and not names_waivers:
        raise OcpcheckError(f"`{arguments.command}` runs no contracts; use `annotations` or `all`")
    if arguments.paths and arguments.contexts:
        raise OcpcheckError("-f reads files and --contexts reads clusters; give one of them")
    # One cluster's credential must not be sent to the others.
    for_one_cluster = arguments.context, arguments.cluster, arguments.server, arguments.user, arguments.token
    if arguments.contexts and any(for_one_cluster):
        raise OcpcheckError("--contexts does not go with --context, --cluster, --server, --user or --token")
    if arguments.prometheus_url and (arguments.paths or arguments.contexts):
        raise OcpcheckError("--prometheus-url is for one live cluster; leave out -f and --contexts")
    if arguments.paths and arguments.dry_run == "server":
        raise OcpcheckError("--dry-run=server needs a cluster; with -f use --diff")
    repairs = bool(arguments.fix or arguments.diff or arguments.save_plan or arguments.dry_run != "none")
    _refuse_for_a_watch(arguments, repairs)
    if arguments.write_waivers and (repairs or arguments.acks):
        raise OcpcheckError("waived findings are never repaired; use --write-waivers in a run of its own")
    if arguments.paths and arguments.acks:
        raise OcpcheckError("--ack is a statement about a live cluster; run it without -f")


def _refuse_for_a_watch(arguments: Namespace, repairs: bool) -> None:
    if arguments.watch and (arguments.paths or arguments.contexts):
        raise OcpcheckError("--watch follows one live cluster; leave out -f and --contexts")
    if arguments.watch and (repairs or arguments.write_waivers or arguments.output == "script"):
        raise OcpcheckError("--watch only reports; repair, or write waivers, in a run without it")
    if arguments.watch and arguments.baseline:
        raise OcpcheckError("--baseline compares two scans; to silence findings in a watch, use --waivers")
    if arguments.watch and arguments.command == "diagnose":
        if arguments.objects or arguments.namespaces or arguments.selector or arguments.kinds:
            raise OcpcheckError("--watch follows the whole update; leave out KIND/NAME, -n, -l and --kinds")
        if arguments.fail_on != "error":
            raise OcpcheckError("--watch exits by how the update ends; leave out --fail-on, or use --waivers")
    if arguments.duration is not None and not arguments.watch:
        raise OcpcheckError("--duration is the length of a watch; add --watch")
