"""spvopt show"""

from __future__ import annotations

import click

from spvopt.cli.files import name_of, read_binary, refuse_overwriting, write_output
from spvopt.listing.loading import listing_of


@click.command()
@click.argument("path", metavar="[INPUT]", default="-")
@click.option(
    "-o", "output", metavar="FILE", default="-", help="Write here instead of to standard output."
)
def command(path: str, output: str) -> None:
    """List a module as structured code, close to WGSL.

    Without INPUT, or with -, it reads standard input. The listing is for reading, not for
    compiling.
    """
    refuse_overwriting(path, output)
    write_output(output, listing_of(read_binary(path), name_of(path)))
