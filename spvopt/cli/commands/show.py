"""spvopt show"""

from __future__ import annotations

import click

from spvopt.binary.reader import module_of, read_stream
from spvopt.cli.files import name_of, read_binary, refuse_overwriting, write_output
from spvopt.errors import Error
from spvopt.listing.lister import list_module
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate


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
    data = read_binary(path)
    try:
        stream = read_stream(data)
        module = module_of(stream, data)
    except Error as error:
        raise Error(f"{name_of(path)}: {error}") from None
    try:
        validate(stream, module, _most_lenient())
    except Error as error:
        raise Error(f"{name_of(path)}: {error}\n`spvopt dis` lists invalid modules too.") from None
    write_output(output, "".join(f"{line}\n" for line in list_module(module)))


def _most_lenient() -> ValidatorOptions:
    """A module that is valid under any relaxation can be listed."""
    options = ValidatorOptions()
    options.max_id_bound = 0xFFFFFFFF
    options.skip_block_layout = options.before_hlsl_legalization = True
    options.relax_logical_pointer = options.relax_struct_store = True
    return options
