"""Handing out jobs a few at a time. For small files, each hand-over costs as much as the work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spvopt.batch.plan import Job
from spvopt.batch.serve import File
from spvopt.batch.worker import Outcome
from spvopt.driver.files import read_file
from spvopt.errors import Error


def size_of(jobs: Sequence[Job]) -> int:
    return sum(job.size for job in jobs)


def chunks_of(jobs: Sequence[Job], most_bytes: int, fewest: int) -> Iterator[list[Job]]:
    """In order, and in at least `fewest` if there are enough jobs. A large file goes alone."""
    limit = min(most_bytes, size_of(jobs) // fewest)
    chunk: list[Job] = []
    size = 0
    for job in jobs:
        if chunk and size + job.size > limit:
            yield chunk
            chunk, size = [], 0
        chunk.append(job)
        size += job.size
    yield chunk


class Contents:
    """A chunk, read from disk."""

    def __init__(self, chunk: Sequence[Job]) -> None:
        self.jobs: list[Job] = []
        self.files: list[File] = []  # one for each of `jobs`
        self.unreadable: list[tuple[Job, Outcome]] = []
        for job in chunk:
            try:
                item = job.items[0]
                data = job.data or read_file(item.input)
                self.files.append((item.input, data, item.output, item.overwrites, job.flags))
                self.jobs.append(job)
            except Error as error:
                self.unreadable.append((job, Outcome(error=str(error))))
