"""A batch on this machine: a thread for each worker process."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import Final

from spvopt.batch.plan import Job
from spvopt.batch.worker import Outcome, Worker
from spvopt.driver.files import read_file
from spvopt.errors import Error

# Jobs handed out for each worker: enough to keep it busy while results are written, and few
# enough that a slow disk does not pile results up in memory.
_AHEAD: Final = 4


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

    def attempt(job: Job) -> tuple[Job, Outcome]:
        worker = idle.get()
        try:
            return job, worker.optimize(job.path, read_file(job.path))
        except Error as error:
            return job, Outcome(error=str(error))
        finally:
            idle.put(worker)

    finished: SimpleQueue[Future[tuple[Job, Outcome]]] = SimpleQueue()
    waiting = iter(jobs)
    threads = ThreadPoolExecutor(len(workers))
    try:
        for done in range(len(jobs)):
            for job in islice(waiting, 1 if done else _AHEAD * len(workers)):
                threads.submit(attempt, job).add_done_callback(finished.put)
            yield finished.get().result()
    finally:
        for worker in workers:
            worker.stop()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
