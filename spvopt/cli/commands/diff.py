"""spvopt diff"""

from __future__ import annotations

import click

from spvopt.cli.files import name_of, read_binary, write_output
from spvopt.errors import UsageError
from spvopt.listing.comparison import unified_diff
from spvopt.listing.loading import load_module


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "-U",
    "--unified",
    "context",
    type=click.IntRange(min=0),
    default=3,
    metavar="N",
    help="Show N unchanged lines around each change (3).",
)
def command(a: str, b: str, context: int) -> int:
    """Compare the listings of two modules, whatever their ids.

    Exit status: 0 if they are the same, 1 if they differ, 2 for trouble.
    """
    if a == b == "-":
        raise UsageError("only one of the modules can come from standard input")
    old, new = (load_module(read_binary(path), name_of(path)) for path in (a, b))
    lines = unified_diff(old, new, (name_of(a), name_of(b)), context)
    write_output("-", "".join(f"{line}\n" for line in lines))
    return int(bool(lines))
