"""spvopt batch"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Sequence

import click

from spvopt.batch.local import available_cores
from spvopt.batch.plan import Job, find_items, make_jobs
from spvopt.batch.results import Record, save
from spvopt.batch.worker import head_start
from spvopt.cli.files import say, write_output
from spvopt.cli.jobs import run_jobs
from spvopt.cli.optimizer_flags import WithOptimizerFlags
from spvopt.driver.files import read_file, report
from spvopt.driver.grammar import grammar_flags
from spvopt.driver.names import SPECIALIZE, require_names
from spvopt.driver.options import FORMAT_SUFFIXES
from spvopt.driver.request import Request
from spvopt.driver.run import as_binary
from spvopt.errors import Error, UsageError


@click.command(cls=WithOptimizerFlags, options_metavar="[FLAGS] SOURCE... [OPTIONS]")
@click.option("--out-dir", metavar="DIR", help="Write the results here.")
@click.option("--in-place", is_flag=True, help="Replace each input with its result.")
@click.option(
    "-j",
    "--jobs",
    "count",
    type=click.IntRange(min=1),
    metavar="N",
    help="Optimize this many files at once (the cores available).",
)
@click.option(
    "--pattern",
    "patterns",
    metavar="GLOB",
    multiple=True,
    default=["*.spv"],
    help="Which names to take from a folder (*.spv). May repeat.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Fail a file that takes longer.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a record for each file, as JSON.")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.pass_obj
def command(
    request: Request,
    out_dir: str | None,
    in_place: bool,
    count: int | None,
    patterns: Sequence[str],
    timeout: float | None,
    as_json: bool,
    cluster: str | None,
) -> int:
    """Optimize many files with the same flags.

    FLAGS are those of `spvopt --help`. A SOURCE is a file, a folder, whose tree is mirrored, or
    @LIST, a file with a source on each line. A file that fails does not stop the others, and makes
    the exit status 1.
    """
    started = time.perf_counter()
    _check_usage(request, out_dir, in_place)
    if cluster is not None and count is not None:
        raise UsageError("-j does not apply to --cluster, whose workers set their own threads")
    suffix = FORMAT_SUFFIXES.get(request.format, "")
    flags = request.flags + grammar_flags(request.grammar)
    records: list[Record] = []
    # No more than two, since there may be only a file or so.
    with head_start(min(count or available_cores(), 2) if cluster is None else 0):
        items = find_items(request.inputs, out_dir, patterns, suffix)
        jobs = make_jobs(items, names_matter=request.format == "header")
        require_names(request, _binaries(jobs), (SPECIALIZE,))
        run_jobs(jobs, flags, timeout, count, cluster, lambda *done: records.extend(save(*done)))
    place = {item.output: index for index, item in enumerate(items)}
    records.sort(key=lambda record: place[record.output])
    _report(records, time.perf_counter() - started, as_json, request.quiet)
    return 0 if all(record.ok for record in records) else 1


def _check_usage(request: Request, out_dir: str | None, in_place: bool) -> None:
    if request.query:
        raise UsageError(f"--{request.query} is not a flag of a batch")
    if request.output is not None:
        raise UsageError("-o names one file; a batch takes --out-dir or --in-place")
    if in_place == (out_dir is not None) or out_dir == "":
        raise UsageError("give either --out-dir DIR or --in-place")
    if not request.inputs:
        raise UsageError("no source: name files, folders or an @list")
    if "-" in request.inputs:
        raise UsageError("a batch does not read standard input; for a list there, use @/dev/stdin")
    if any(flag.startswith("--report=") for flag in request.flags):
        raise UsageError("--report describes one module, so a batch does not take it")


def _binaries(jobs: Sequence[Job]) -> Iterator[bytes]:
    """The smallest first. A pipe can be read only once, and a bad file fails by itself."""
    for job in reversed(jobs):
        with contextlib.suppress(Error):
            if os.path.isfile(job.path):
                yield as_binary(read_file(job.path), job.path)


def _report(records: list[Record], seconds: float, as_json: bool, quiet: bool) -> None:
    for record in [] if quiet else records:
        for message in record.warnings:
            say("warning", f"{record.input}: {message}")
    for record in records:
        if not record.ok:
            say("error", record.error)
    done = [record for record in records if record.ok]
    failed = len(records) - len(done)
    before = sum(record.bytes_before for record in done)
    after = sum(record.bytes_after or 0 for record in done)
    summary = f"{len(done)} {'file' if len(done) == 1 else 'files'} optimized"
    summary += f", {failed} failed" if failed else ""
    summary += f": {before:,} bytes to {after:,} ({after / before - 1:+.1%})" if before else ""
    if failed or not quiet:
        report(f"{summary} in {seconds:.2f} s")
    if as_json:
        import json

        totals = {"files": len(records), "failed": failed, "bytes_before": before}
        document = {
            "files": [record._asdict() for record in records],
            "summary": {**totals, "bytes_after": after, "seconds": round(seconds, 6)},
        }
        write_output("-", json.dumps(document, indent=2) + "\n")
