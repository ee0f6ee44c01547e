"""spvopt variants"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

import click

from spvopt.batch.plan import Job
from spvopt.batch.worker import Outcome
from spvopt.cli.files import name_of, refuse_overwriting, say
from spvopt.cli.jobs import run_jobs
from spvopt.cli.optimizer_flags import WithOptimizerFlags
from spvopt.cli.outputs import write_together
from spvopt.driver.files import read_file, report
from spvopt.driver.grammar import grammar_flags
from spvopt.driver.request import Request
from spvopt.errors import Error, UsageError
from spvopt.variants.combinations import MOST_COMBINATIONS, combinations_of
from spvopt.variants.manifest import files_of
from spvopt.variants.work import plan_work

_MOST_ERRORS_SHOWN = 10


@click.command(
    cls=WithOptimizerFlags,
    options_metavar="[FLAGS] INPUT [OPTIONS]",
    epilog=f"The limit is {MOST_COMBINATIONS:,} combinations.",
)
@click.option(
    "--vary",
    "varied",
    metavar="NAME=A,B",
    multiple=True,
    help="The values of a specialization constant, by name or by id. May repeat.",
)
@click.option(
    "--combinations",
    "listing",
    metavar="FILE",
    help="Make only these: one on each line, as in `SHADOWS=true LIGHTS=2`.",
)
@click.option("--out-dir", metavar="DIR", help="Write the modules and their manifest here.")
@click.option(
    "-j",
    "--jobs",
    "count",
    type=click.IntRange(min=1),
    metavar="N",
    help="Optimize this many variants at once (the cores available).",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Fail if a variant takes longer.",
)
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.pass_obj
def command(
    request: Request,
    varied: Sequence[str],
    listing: str | None,
    out_dir: str | None,
    count: int | None,
    timeout: float | None,
    cluster: str | None,
) -> None:
    """Make a module for each combination of specialization constants.

    FLAGS are those of `spvopt --help`, and run once the constants are set. Variants that come out
    alike share a file. A JSON manifest gives each combination's file, and what that still needs.
    """
    started = time.perf_counter()
    _check_usage(request)
    if not out_dir:
        raise UsageError("no output: give --out-dir DIR")
    if cluster is not None and count is not None:
        raise UsageError("-j does not apply to --cluster, whose workers set their own threads")
    path = request.inputs[0]
    combinations = combinations_of(varied, listing)
    work = plan_work(request, name_of(path), read_file(path), combinations)
    done: dict[str, Outcome] = {}

    def take(job: Job, outcome: Outcome) -> None:
        done[job.path] = outcome

    run_jobs(work.jobs, work.flags + grammar_flags(request.grammar), timeout, count, cluster, take)
    outcomes = [done[job.path] for job in work.jobs]
    warnings = work.warnings + [message for outcome in outcomes for message in outcome.warnings]
    for message in [] if request.quiet else dict.fromkeys(warnings):
        say("warning", f"{name_of(path)}: {message}")
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        for error in errors[:_MOST_ERRORS_SHOWN]:
            say("error", error)
        raise Error(f"{len(errors)} of {len(outcomes)} variants failed, so nothing was written")
    files = files_of(path, work.variants, [each.output for each in outcomes], request.format)
    files = {os.path.join(out_dir, name): data for name, data in files.items()}
    for output in files:
        refuse_overwriting(path, output)
    write_together(files)
    if not request.quiet:
        made = f"{_counted(len(outcomes), 'variant')} in {_counted(len(files) - 1, 'file')}"
        report(f"{made}, listed in {[*files][-1]}, in {time.perf_counter() - started:.2f} s")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _check_usage(request: Request) -> None:
    if request.query:
        raise UsageError(f"--{request.query} is not a flag of this command")
    if request.output is not None:
        raise UsageError("-o names one file; variants take --out-dir")
    if len(request.inputs) != 1 or request.inputs == ["-"]:
        raise UsageError("name one input file; the results are named after it")
    for flag in [flag.partition("=")[0] for flag in request.flags]:
        if flag in ("--report", "--array-name", "--copy-unsupported"):
            raise UsageError(f"{flag} is for a single module, so variants do not take it")
