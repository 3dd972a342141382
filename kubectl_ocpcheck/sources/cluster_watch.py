"""Follow the metadata of many types, through dropped connections and expired versions."""

import queue
import random
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from kubectl_ocpcheck.kube.client import Client, WatchEvent
from kubectl_ocpcheck.kube.errors import ApiError
from kubectl_ocpcheck.model.resource import Resource
from kubectl_ocpcheck.sources.cluster_reads import Read

# A full queue holds the streams back, so that a burst cannot fill the memory.
_QUEUE_SIZE = 5_000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 2.0
_LASTING = 2.0


class Relisted(NamedTuple):
    """All objects of a stream, after the server had forgotten where it stood."""

    read: Read
    resources: list[Resource]


class Stream:
    """One type in one scope, followed by its own thread."""

    def __init__(self, read: Read, resource_version: str) -> None:
        self.read = read
        self.resource_version = resource_version
        self.stop = threading.Event()
        self.error: ApiError | None = None  # why the last try failed
        # Both are time.monotonic() values.
        self.unbroken_since = self.tried_at = time.monotonic()

    @property
    def failure(self) -> ApiError | None:
        """Why it is down now. A quiet watch gives no sign of life, so a try that lasts counts as working."""
        working = self.tried_at > self.unbroken_since and time.monotonic() - self.tried_at > _LASTING
        return None if working else self.error


class Streams:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._queue: queue.Queue[WatchEvent | Relisted] = queue.Queue(_QUEUE_SIZE)
        self.running: dict[Read, Stream] = {}

    def start(self, read: Read, resource_version: str) -> None:
        stream = self.running[read] = Stream(read, resource_version)
        threading.Thread(target=self._follow, args=(stream,), daemon=True).start()

    def stop(self, read: Read) -> None:
        self.running.pop(read).stop.set()

    def arrivals(self, seconds: float) -> Iterator[WatchEvent | Relisted]:
        """What has arrived, waiting up to `seconds` for the first."""
        try:
            yield self._queue.get(timeout=seconds)
            for _ in range(self._queue.qsize()):
                yield self._queue.get_nowait()
        except queue.Empty:
            return

    def _follow(self, stream: Stream) -> None:
        pause, expired = _FIRST_PAUSE, False
        while not stream.stop.is_set():
            stream.tried_at = time.monotonic()
            try:
                if expired:
                    self._relist(stream)
                    stream.error, expired = None, False
                for event in self._client.watch(*stream.read[:2], stream.resource_version, stop=stream.stop):
                    stream.resource_version, stream.error, pause = event.resource_version, None, _FIRST_PAUSE
                    if event.resource:
                        self._queue.put(event)
                stream.error = None
            except ApiError as error:
                # Even a 403 or a 404 can pass: a server that has just restarted gives both.
                stream.error, stream.unbroken_since = error, time.monotonic()
                expired = expired or error.code == "expired"
            stream.stop.wait(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _relist(self, stream: Stream) -> None:
        listing = self._client.list(*stream.read[:2])
        stream.resource_version = listing.resource_version
        self._queue.put(Relisted(stream.read, listing.resources))
