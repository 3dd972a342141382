"""Spread the parsing of a large input over processes. The parsers hold the GIL, so threads would not help."""

import os
import signal
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.inputs.entries import InputFile
from kubectl_ocpcheck.sources.files.parsing.contents import Contents
from kubectl_ocpcheck.sources.files.parsing.reading import read_contents

if TYPE_CHECKING:  # these are slow to import, and small input does without them
    from concurrent.futures import Future
    from multiprocessing.process import BaseProcess

BATCH_BYTES = 1 << 20
FEWEST_BATCHES = 4  # less is read faster than processes start
_MOST_WORKERS = 4
_BATCHES_PER_WORKER = 3
LONG_BATCH_BYTES = 10_000_000  # one large export, which is a single unit of work
_BYTES_PER_OPENING = 1000  # what a file costs beside its size
_SECONDS_BETWEEN_HEALTH_CHECKS = 0.2
# What is raised when there is no process, thread, semaphore or memory to be had, or the pool has broken.
_NO_POOL = (OSError, RuntimeError, ImportError, MemoryError)

Batch = list[InputFile]
_mask_in_worker: FieldMask  # set once in each worker, since it is too large to send with every batch


def read_all(files: Iterable[InputFile], mask: FieldMask, progress: Progress) -> Iterator[Contents]:
    """The contents of every file, in no particular order."""
    with closing(_read_batches(_split_into_batches(files, progress), mask)) as results:
        for contents in results:
            progress.advance(len(contents))
            yield from contents


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count() -> int:
    return min(count_cores(), _MOST_WORKERS)


def _split_into_batches(files: Iterable[InputFile], progress: Progress) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size + _BYTES_PER_OPENING
        if size >= BATCH_BYTES:
            progress.expect(len(batch))
            if size >= LONG_BATCH_BYTES:
                progress.show_now()
            yield batch
            batch = []
            size = 0
    if batch:
        progress.expect(len(batch))
        yield batch


def _read_batches(batches: Iterator[Batch], mask: FieldMask) -> Generator[list[Contents], None, None]:
    """Workers read what they can. Whatever they leave is read here, where a failure can be reported."""
    first = list(islice(batches, FEWEST_BATCHES))
    is_large = len(first) == FEWEST_BATCHES
    remaining = chain(_drain(first), batches)
    if is_large and worker_count() > 1:
        unfinished = yield from _read_in_workers(remaining, mask)
        remaining = chain(_drain(unfinished), remaining)
    for batch in remaining:
        yield _read_batch(batch, mask)


def _drain(batches: list[Batch]) -> Iterator[Batch]:
    """Lets go of each batch as it is taken, since a batch can hold the bytes of its files."""
    while batches:
        yield batches.pop(0)


def _read_batch(batch: Batch, mask: FieldMask) -> list[Contents]:
    return [read_contents(file, mask) for file in batch]


def _read_in_workers(
    batches: Iterator[Batch], mask: FieldMask
) -> Generator[list[Contents], None, list[Batch]]:
    """Read batches until none is left or the pool fails. Return those that were taken and not read."""
    try:
        pool = _Pool(worker_count() - 1, mask)  # this process reads too
    except _NO_POOL:
        return []
    with closing(pool):
        for batch in batches:
            yield from pool.take_results(wait_seconds=0)
            if pool.is_full:
                yield _read_batch(batch, mask)
            else:
                pool.submit(batch)
            if pool.failed:
                break
        while pool.unfinished and not pool.failed:
            yield from pool.take_results(_SECONDS_BETWEEN_HEALTH_CHECKS)
    return pool.unfinished


class _Pool:
    """A ProcessPoolExecutor that says when it has failed, and never waits for what cannot come.

    By itself the executor waits for ever if one of its threads cannot start, as happens under a cap on
    memory, or if a worker is killed in the middle of an answer.
    """

    def __init__(self, size: int, mask: FieldMask) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._executor = ProcessPoolExecutor(
            size, mp_context=context, initializer=_prepare_worker, initargs=(mask,)
        )
        self._size = size
        self._workers: set[BaseProcess] = set()
        self._in_flight: dict[Future[list[Contents]], Batch] = {}
        self._refused: list[Batch] = []
        self.failed = False
        self._usual_thread_hook = threading.excepthook
        threading.excepthook = self._note_dead_thread

    @property
    def is_full(self) -> bool:
        """Waiting batches keep the workers busy while this process reads one. More would waste memory."""
        return len(self._in_flight) >= _BATCHES_PER_WORKER * self._size

    @property
    def unfinished(self) -> list[Batch]:
        return [*self._in_flight.values(), *self._refused]

    def submit(self, batch: Batch) -> None:
        """Hand over a batch, which starts workers as they are needed."""
        from multiprocessing import active_children

        with _hold_interrupts():
            children_before = set(active_children())
            try:
                self._in_flight[self._executor.submit(_read_batch_in_worker, batch)] = batch
            except _NO_POOL:
                self._refused.append(batch)
                self.failed = True
            self._workers |= set(active_children()) - children_before

    def take_results(self, wait_seconds: float) -> Iterator[list[Contents]]:
        """The contents of the batches that have finished by then, which may be none."""
        from concurrent.futures import FIRST_COMPLETED, wait

        done, _ = wait(self._in_flight, wait_seconds, return_when=FIRST_COMPLETED)
        if not done and not all(worker.is_alive() for worker in self._workers):
            self.failed = True
        for future in done:
            if future.exception():
                self.failed = True
            else:
                del self._in_flight[future]
                yield future.result()

    def close(self) -> None:
        """End the workers, without waiting for any that is still at work."""
        is_idle = not self.failed and not self._in_flight
        if not is_idle:
            for worker in self._workers:
                worker.kill()
            for worker in self._workers:
                worker.join()
        self._executor.shutdown(wait=is_idle)
        threading.excepthook = self._usual_thread_hook

    def _note_dead_thread(self, _: threading.ExceptHookArgs) -> None:
        self.failed = True


@contextmanager
def _hold_interrupts() -> Iterator[None]:
    """Workers inherit the mask, so that Ctrl-C reaches only this process, which then ends them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _read_batch_in_worker(batch: Batch) -> list[Contents]:
    return _read_batch(batch, _mask_in_worker)


def _prepare_worker(mask: FieldMask) -> None:
    global _mask_in_worker
    _mask_in_worker = mask
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    except _NO_POOL:
        os._exit(1)  # an exception would be printed with its traceback


def _exit_with_parent() -> None:
    """The executor's workers would wait for ever for a parent that was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
    os._exit(1)
