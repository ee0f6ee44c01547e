"""A batch on this machine: a thread for each worker process."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator, Sequence
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Final

from spvopt.batch.chunks import Contents, chunks_of
from spvopt.batch.plan import Job
from spvopt.batch.worker import Outcome, Worker

# Chunks handed out for each worker: enough to keep it busy while results are written, and few
# enough that a slow disk does not pile results up in memory.
_AHEAD: Final = 4
_CHUNK_BYTES: Final = 64 << 10
_CHUNKS_PER_WORKER: Final = 32  # so that all finish at about the same time

_Results = list[tuple[Job, Outcome]]


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_locally(
    jobs: Sequence[Job], flags: Sequence[str], timeout: float | None, count: int
) -> Generator[tuple[Job, Outcome]]:
    """Each job with its outcome, as they finish. Closing the generator ends the workers."""
    workers = [Worker(flags, timeout) for _ in range(min(count, len(jobs)))]
    waiting: SimpleQueue[list[Job] | None] = SimpleQueue()
    finished: SimpleQueue[_Results | BaseException] = SimpleQueue()

    def drive(worker: Worker) -> None:
        try:
            for chunk in iter(waiting.get, None):
                contents = Contents(chunk)
                outcomes = worker.optimize(contents.files)
                finished.put([*contents.unreadable, *zip(contents.jobs, outcomes, strict=True)])
        except BaseException as fault:
            finished.put(fault)

    chunks = list(chunks_of(jobs, _CHUNK_BYTES, _CHUNKS_PER_WORKER * len(workers)))
    unsent = iter(chunks)
    threads = [Thread(target=drive, args=[worker]) for worker in workers]
    try:
        for thread in threads:
            thread.start()
        for done in range(len(chunks)):
            for chunk in islice(unsent, 1 if done else _AHEAD * len(workers)):
                waiting.put(chunk)
            results = finished.get()
            if isinstance(results, BaseException):
                raise results
            yield from results
    finally:
        for worker in workers:
            worker.stop()
        with contextlib.suppress(Empty):
            while True:
                waiting.get_nowait()
        for _ in threads:
            waiting.put(None)
        for thread in filter(Thread.is_alive, threads):
            thread.join()
        for worker in workers:
            worker.close()
