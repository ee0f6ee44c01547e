"""Writing outcomes to their files, and the record of each."""

from __future__ import annotations

import os
from typing import NamedTuple

from spvopt.batch.plan import Item, Job
from spvopt.batch.worker import Outcome
from spvopt.driver.files import failure, write_file
from spvopt.errors import Error


class Record(NamedTuple):
    """One file, with the fields of --json."""

    input: str
    output: str
    ok: bool
    error: str | None
    warnings: tuple[str, ...]
    bytes_before: int
    bytes_after: int | None
    seconds: float
    duplicate_of: str | None


def save(job: Job, outcome: Outcome) -> list[Record]:
    """Only this process writes, so a worker that is killed leaves no partial file."""
    records = []
    for item in job.items:
        is_first = item is job.items[0]
        if outcome.error:
            error = outcome.error.replace(job.path, item.input, 1)
        else:
            error = _write(item, outcome.output)
        records.append(
            Record(
                item.input,
                item.output,
                ok=not error,
                error=error or None,
                warnings=outcome.warnings,
                bytes_before=outcome.size or job.size,
                bytes_after=None if error else len(outcome.output),
                seconds=round(outcome.seconds, 6) if is_first else 0.0,
                duplicate_of=None if is_first else job.path,
            )
        )
    return records


def _write(item: Item, data: bytes) -> str:
    """The reason for a failure, if any."""
    folder = os.path.dirname(item.output)
    try:
        if folder and not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        write_file(item.output, data)
    except OSError as error:
        return f"{item.input}: {failure('write', item.output, error)}"
    except Error as error:
        return f"{item.input}: {error}"
    return ""
