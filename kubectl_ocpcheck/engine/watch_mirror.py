"""Keep a Snapshot in step with a cluster, and pass on the objects that need judging."""

import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kubectl_ocpcheck.kube.errors import ApiError
from kubectl_ocpcheck.model.kinds import CRD, GroupKind
from kubectl_ocpcheck.model.needs import Need
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.sources.cluster import ClusterSource
from kubectl_ocpcheck.sources.cluster_reads import Read, reads_for
from kubectl_ocpcheck.sources.cluster_watch import Relisted, Streams

_DISCOVERY_SECONDS = 60.0
# A new CRD is served a moment after it is stored.
_AFTER_CRD_SECONDS = (0.3, 2.0, 6.0)
# A controller can make a child shortly after its owner has gone, and that is ordinary.
_REMEMBERED_SECONDS = 60.0


class Sighting(NamedTuple):
    resource: Resource
    writers: dict[str, str] | None  # None where the object came in a list, which does not say


class Mirror:
    def __init__(self, source: ClusterSource, needs: list[Need]) -> None:
        self._source = source
        self._snapshot = source.snapshot
        self._streams = Streams(source.client)
        self._needs = dict.fromkeys([*needs, Need(CRD, optional=True)])
        self._deleted_at: OrderedDict[str, float] = OrderedDict()
        self._discover_at = [time.monotonic() + _DISCOVERY_SECONDS]
        self._unjudged: list[Sighting] = []
        self.relists = 0
        self.extend([])
        self._unjudged.clear()  # the scan before the watch has judged these

    @property
    def types(self) -> int:
        return len({read.api_type.kind for read in self._streams.running})

    def extend(self, needs: Iterable[Need]) -> None:
        """List and follow whatever these Needs, and the earlier ones, add."""
        self._needs.update(dict.fromkeys(needs))
        self._source.fetch(self._needs)
        for read, resource_version in self._source.listed_at.items():
            if read not in self._streams.running and "watch" in read.api_type.verbs:
                self._streams.start(read, resource_version)
                listed = self._snapshot.of_kind(read.api_type.kind, read.namespace)
                self._unjudged += (Sighting(resource, None) for resource in listed)

    def sightings(self, seconds: float) -> Iterator[Sighting]:
        """Objects that are new, or whose owners or labels have changed."""
        if self._discover_at[0] <= time.monotonic():
            self.discover()
        unjudged, self._unjudged = self._unjudged, []
        yield from unjudged
        for arrival in self._streams.arrivals(seconds):
            if isinstance(arrival, Relisted):
                yield from self._replace(arrival)
            elif arrival.resource and arrival.type == "DELETED":
                self._delete(arrival.resource)
            elif arrival.resource and self._put(arrival.resource):
                yield Sighting(arrival.resource, arrival.writers)

    def was_just_deleted(self, uid: str) -> bool:
        return time.monotonic() - self._deleted_at.get(uid, float("-inf")) < _REMEMBERED_SECONDS

    def has_followed(self, kind: GroupKind, namespace: str | None, since: float) -> bool:
        """Whether every change to such objects since that time has been seen."""
        return any(
            read.api_type.kind == kind
            and read.namespace in (None, namespace)
            and stream.unbroken_since < since
            for read, stream in self._streams.running.items()
        )

    def forget_unfollowed(self) -> None:
        """Drop objects that were read singly and that no stream will keep current."""
        followed = {read.api_type.kind for read in self._streams.running}
        for kind in set(self._snapshot.kinds()) - followed:
            if self._snapshot.gap(kind):
                for resource in list(self._snapshot.of_kind(kind)):
                    if resource.body is None:
                        self._snapshot.remove(resource.key)

    def discover(self) -> None:
        now = time.monotonic()
        self._discover_at = [at for at in self._discover_at if at > now] or [now + _DISCOVERY_SECONDS]
        try:
            catalog = self._source.client.discover()
        except ApiError:
            return  # the streams report a server that stays away
        for read, stream in list(self._streams.running.items()):
            if catalog.serves(read.api_type.kind, read.api_type.versions[0]):
                continue
            if stream.failure and stream.failure.code == "not-found":
                self._drop(read)
            else:
                catalog.add(read.api_type)  # a server that is starting up does not list everything yet
        self._snapshot.catalog = catalog
        self._source.forget_passing_failures()
        with suppress(ApiError):
            self.extend([])

    def close(self, required: list[Need]) -> None:
        """Stop the streams, and record those that were down at the end."""
        wanted = {read for need in required for read in reads_for(need, self._snapshot.catalog)}
        for read, stream in list(self._streams.running.items()):
            if (failure := stream.failure) and failure.code != "not-found" and read in wanted:
                self._source.note_failure(read, failure, f"watch on {read.api_type}")
            self._streams.stop(read)

    def _drop(self, read: Read) -> None:
        self._streams.stop(read)
        del self._source.listed_at[read]
        self._source.forget(read.api_type.kind)
        for resource in list(self._snapshot.of_kind(read.api_type.kind, read.namespace)):
            self._delete(resource)

    def _put(self, resource: Resource) -> bool:
        known = self._snapshot.get(resource.key)
        self._snapshot.put([resource])
        if resource.kind == CRD:
            self._discover_soon()
        return not known or (known.uid, known.references, known.labels) != (
            resource.uid,
            resource.references,
            resource.labels,
        )

    def _delete(self, resource: Resource) -> None:
        known = self._snapshot.get(resource.key)
        if known and known.uid == resource.uid:
            self._snapshot.remove(resource.key)
        if resource.kind == CRD:
            self._discover_soon()
        now = self._deleted_at[resource.uid] = time.monotonic()
        while now - next(iter(self._deleted_at.values())) > _REMEMBERED_SECONDS:
            self._deleted_at.popitem(last=False)

    def _replace(self, relisted: Relisted) -> Iterator[Sighting]:
        self.relists += 1
        uids = {resource.uid for resource in relisted.resources}
        for resource in list(self._snapshot.of_kind(relisted.read.api_type.kind, relisted.read.namespace)):
            if resource.uid not in uids:
                self._delete(resource)
        return iter([Sighting(resource, None) for resource in relisted.resources if self._put(resource)])

    def _discover_soon(self) -> None:
        now = time.monotonic()
        self._discover_at = sorted(
            [
                min(self._discover_at[0], now + _AFTER_CRD_SECONDS[0]),
                *(now + s for s in _AFTER_CRD_SECONDS[1:]),
            ]
        )
