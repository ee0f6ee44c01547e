"""spvopt verify"""

from __future__ import annotations

import click

from spvopt.cli.files import name_of, read_binary, write_output
from spvopt.errors import Error, UsageError
from spvopt.interpret.compare import DEFAULT_COVERAGE, DEFAULT_RUNS, NO_VERDICT, compare
from spvopt.interpret.state import STEP_LIMIT


@click.command()
@click.argument("a", type=click.Path(allow_dash=True, readable=False))
@click.argument("b", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--runs",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Compare on N sets of inputs, or more while evidence is thin (about {DEFAULT_RUNS}).",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The first run's seed (0)."
)
@click.option("--strict-float", is_flag=True, help="Compare floats bit for bit.")
@click.option("--fast-math", is_flag=True, help="Let B do to floats all that --fast-math may.")
@click.option(
    "--input",
    "given",
    multiple=True,
    metavar="NAME=VALUE",
    help="Fix a specialization constant, a push constant or a buffer, such as p.rows=64.",
)
@click.option(
    "--coverage",
    type=click.IntRange(0, 100),
    default=round(DEFAULT_COVERAGE * 100),
    metavar="PERCENT",
    help="Give no verdict unless this much of the code that feeds the outputs was exercised "
    f"({DEFAULT_COVERAGE * 100:.0f}).",
)
@click.option(
    "--default-spec-constants",
    is_flag=True,
    help="Leave specialization constants at their defaults.",
)
@click.option(
    "--step-limit",
    type=click.IntRange(min=1),
    default=STEP_LIMIT,
    metavar="N",
    help=f"Give up a run of A after N instructions ({STEP_LIMIT}).",
)
def command(
    a: str,
    b: str,
    runs: int | None,
    seed: int,
    strict_float: bool,
    fast_math: bool,
    given: tuple[str, ...],
    coverage: int,
    default_spec_constants: bool,
    step_limit: int,
) -> int:
    """Check that B computes what A does, by running both.

    Both get the same generated inputs. B may do anything where A is undefined.

    Exit status: 0 if no difference was found, 1 for a difference, 2 for no verdict.
    """
    if a == b == "-":
        raise UsageError("only one of the modules can come from standard input")
    if strict_float and fast_math:
        raise UsageError("--strict-float and --fast-math exclude each other")
    verdict = compare(
        read_binary(a),
        read_binary(b),
        runs,
        seed,
        strict_float,
        specialize=not default_spec_constants,
        step_limit=step_limit,
        names=(name_of(a), name_of(b)),
        fast_math=fast_math,
        given=given,
        coverage=coverage / 100,
    )
    if verdict.status == NO_VERDICT:
        raise Error(f"no verdict: {verdict.message}")
    write_output("-", verdict.message + "\n")
    return verdict.status
