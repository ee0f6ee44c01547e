"""Running jobs for a subcommand: on this machine or a cluster, behind a progress bar."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

import click

from spvopt.batch.local import available_cores, run_locally
from spvopt.batch.plan import Job
from spvopt.batch.worker import Outcome
from spvopt.driver.files import report
from spvopt.errors import printable


def run_jobs(
    jobs: Sequence[Job],
    flags: Sequence[str],
    timeout: float | None,
    count: int | None,
    cluster: str | None,
    take: Callable[[Job, Outcome], None],
) -> None:
    """Hand each outcome to `take` as it arrives."""
    if cluster is None:
        outcomes = run_locally(jobs, flags, timeout, count or available_cores())
    else:
        from spvopt.batch.cluster import run_on_cluster

        outcomes = run_on_cluster(jobs, flags, timeout, cluster)
    # Even a hidden bar is slow to import.
    shown = sys.stderr is not None and sys.stderr.isatty()
    total = sum(len(job.items) for job in jobs)
    progress = click.progressbar(length=total, file=sys.stderr, show_pos=True) if shown else None
    with _ending_on_sigterm(), contextlib.closing(outcomes), progress or contextlib.nullcontext():
        for job, outcome in outcomes:
            if outcome.log:
                start = "\n" if shown else ""
                report(f"{start}{printable(job.path)}:\n{outcome.log.rstrip()}")
            take(job, outcome)
            if progress is not None:
                progress.update(len(job.items))


@contextlib.contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """Build systems cancel with SIGTERM, which by default would leave the workers running."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
