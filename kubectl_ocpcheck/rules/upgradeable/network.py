"""The gate on network types that a release drops."""

from collections.abc import Iterator

from kubectl_ocpcheck.model.fields import text_at
from kubectl_ocpcheck.model.finding import Finding, Rule
from kubectl_ocpcheck.model.kinds import GroupKind, Key
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.rules.upgradeable.gate import GateCheck, Passed, Result, Undecided, Update

NETWORK_TYPE = Rule(
    "upgrade-network-type",
    "error",
    "The target release drops this network type",
    "Kuryr is gone in 4.15 and OpenShiftSDN in 4.17.",
    "Migrate the cluster network to OVNKubernetes first.",
    "for a minor update; info for a patch update of the last release that has the type",
    tabular=False,
)

_NETWORK = Key(GroupKind("operator.openshift.io", "Network"), None, "cluster")
_TYPE = ("spec", "defaultNetwork", "type")
_DROPPED_IN = {"Kuryr": (4, 15), "OpenShiftSDN": (4, 17)}


def check(update: Update) -> Iterator[Result]:
    lookup = update.snapshot.lookup(_NETWORK)
    if lookup.unknown:
        yield Undecided.unread(lookup.unknown, _NETWORK.kind)
        return
    name = text_at(lookup.resource and lookup.resource.body, *_TYPE)
    ahead = max(update.target.release, update.current.next_minors[0].release)
    if lookup.resource is None or name not in _DROPPED_IN or ahead < _DROPPED_IN[name]:
        yield Passed(name or "no network type is set")
        return
    major, minor = _DROPPED_IN[name]
    yield Finding(
        NETWORK_TYPE,
        update.minor_only,
        lookup.resource,
        f"The cluster uses {name}, which is gone in {major}.{minor}.",
        _TYPE,
        name,
        "OVNKubernetes",
        next_step=NETWORK_TYPE.remedy,
    )


GATE = GateCheck(
    "network",
    (NETWORK_TYPE,),
    (Need.of_object(_NETWORK, ".".join(_TYPE)),),
    check,
    ("network",),
    "OpenShiftSDNConfigured|KuryrConfigured",
)
