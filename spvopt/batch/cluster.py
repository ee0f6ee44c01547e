"""A batch on a Dask cluster. Contents travel in chunks, so no file system is shared."""

from __future__ import annotations

import contextlib
import logging
import marshal
import pkgutil
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Final

import spvopt
from spvopt.batch.chunks import Contents, chunks_of, size_of
from spvopt.batch.plan import Job
from spvopt.batch.worker import Outcome, Worker
from spvopt.errors import Error

# A chunk is large enough to hide the cost of a task, and small enough to spread the work.
CHUNK_BYTES: Final = 1 << 20
CHUNKS_PER_THREAD: Final = 4
# The most input that is sent and not yet answered, unless one file alone is larger.
BYTES_IN_FLIGHT: Final = 64 << 20
CONNECT_SECONDS: Final = 10
SECONDS_WITHOUT_WORKERS: Final = 30
_SECONDS_BETWEEN_LOOKS: Final = 0.5


def run_on_cluster(
    jobs: Sequence[Job], flags: Sequence[str], timeout: float | None, address: str
) -> Generator[tuple[Job, Outcome]]:
    """Each job with its outcome, as they finish. Closing the generator cancels the rest."""
    with _connect(address) as client:
        threads = _await_workers(client)
        _check_versions(client)
        waiting = deque(chunks_of(jobs, CHUNK_BYTES, threads * CHUNKS_PER_THREAD))
        running: dict[Any, list[Job]] = {}
        try:
            while waiting or running:
                while waiting and _has_room(running, waiting[0], threads):
                    contents = Contents(waiting.popleft())
                    yield from contents.unreadable
                    # As plain bytes, which Dask does not search for tasks and keys.
                    task = marshal.dumps((spvopt.__version__, list(flags), timeout, contents.files))
                    running[client.submit(optimize_chunk, task, pure=False)] = contents.jobs
                for future in _some_finished(list(running)):
                    outcomes = _outcomes(future, running[future])
                    yield from zip(running.pop(future), outcomes, strict=True)
                    future.release()
                threads = _await_workers(client) if waiting or running else 0
        except Exception as error:  # Dask has no base class for a scheduler that is gone
            reason = (
                error if isinstance(error, Error) else f"lost the cluster ({type(error).__name__})"
            )
            for chunk in [*running.values(), *waiting]:
                yield from ((job, Outcome(error=f"{job.path}: {reason}")) for job in chunk)


def optimize_chunk(task: bytes) -> bytes:
    """Runs on a Dask worker, in a process of its own so that a file can be stopped or can crash."""
    version, flags, timeout, files = marshal.loads(task)
    if version != spvopt.__version__:  # it joined after the check
        raise Error(f"a worker has spvopt {spvopt.__version__}, not {version}")
    with contextlib.closing(Worker(flags, timeout)) as worker, ThreadPoolExecutor(1) as thread:
        outcomes = thread.submit(worker.optimize, files)
        while wait([outcomes], _SECONDS_BETWEEN_LOOKS).not_done:
            if _is_abandoned():
                worker.stop()
        return marshal.dumps([tuple(outcome) for outcome in outcomes.result()])


def _is_abandoned() -> bool:
    """Whether nobody wants this thread's task any more. Dask marks it, but lets it run on."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is None or task.state == "cancelled"


@contextlib.contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        import dask.config
        import distributed
    except ImportError:
        raise Error("--cluster needs Dask: install spvopt with its extra `cluster`") from None
    for logger in ("distributed", "distributed.client"):  # failures are reported for each file
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GiB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise Error(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=2)


def _await_workers(client: Any) -> int:
    """How many threads the cluster has, once it has any."""
    deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise Error(f"the cluster has had no worker for {SECONDS_WITHOUT_WORKERS} s")
        time.sleep(0.2)
    return int(threads)


def _check_versions(client: Any) -> None:
    # A function of the standard library, since a worker's spvopt may lack any of ours.
    found = client.run(pkgutil.resolve_name, "spvopt:__version__", on_error="return")
    for worker, version in sorted(found.items()):
        if isinstance(version, OSError):  # it has just left
            continue
        if version != spvopt.__version__:
            has = f"spvopt {version}" if isinstance(version, str) else "no spvopt"
            raise Error(f"the worker {worker} has {has}; this is spvopt {spvopt.__version__}")


def _has_room(running: dict[Any, list[Job]], chunk: list[Job], threads: int) -> bool:
    in_flight = sum(map(size_of, running.values())) + size_of(chunk)
    return not running or (len(running) < 2 * threads and in_flight <= BYTES_IN_FLIGHT)


def _some_finished(futures: list[Any]) -> list[Any]:
    """Gives up after a second, so that the caller notices a cluster with no worker left."""
    deadline = time.monotonic() + 1
    while not (done := [future for future in futures if future.done()]):
        if time.monotonic() > deadline:
            break
        time.sleep(0.01)
    return done


def _outcomes(future: Any, chunk: list[Job]) -> list[Outcome]:
    # Dask has already tried the chunk of a worker that died on others.
    if future.status == "error":
        reason = future.exception()
        return [Outcome(error=f"{job.path}: failed on the cluster: {reason}") for job in chunk]
    return [Outcome(*fields) for fields in marshal.loads(future.result())]
