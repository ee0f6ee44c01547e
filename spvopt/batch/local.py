"""A batch on this machine: a thread for each worker process."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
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
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def attempt(chunk: list[Job]) -> _Results:
        contents, worker = Contents(chunk), idle.get()
        try:
            outcomes = worker.optimize(contents.files)
        finally:
            idle.put(worker)
        return [*contents.unreadable, *zip(contents.jobs, outcomes, strict=True)]

    finished: SimpleQueue[Future[_Results]] = SimpleQueue()
    chunks = list(chunks_of(jobs, _CHUNK_BYTES, _CHUNKS_PER_WORKER * len(workers)))
    waiting = iter(chunks)
    threads = ThreadPoolExecutor(len(workers))
    try:
        for done in range(len(chunks)):
            for chunk in islice(waiting, 1 if done else _AHEAD * len(workers)):
                threads.submit(attempt, chunk).add_done_callback(finished.put)
            yield from finished.get().result()
    finally:
        for worker in workers:
            worker.stop()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
