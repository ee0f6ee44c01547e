"""spvopt dis"""

from __future__ import annotations

import os
import sys

import click

from spvopt.cli.files import name_of, read_binary, refuse_overwriting, write_output
from spvopt.cli.help import version_text
from spvopt.errors import Error
from spvopt.text.disassembler import disassemble


@click.command()
@click.argument("path", metavar="[INPUT]", default="-")
@click.option(
    "-o", "output", metavar="FILE", default="-", help="Write here instead of to standard output."
)
@click.option(
    "--color/--no-color",
    "colour",
    default=None,
    help="Use colour, or not. By default a terminal gets it, unless NO_COLOR is set.",
)
@click.option("--raw-id", "raw_ids", is_flag=True, help="Show numbers instead of friendly names.")
@click.option("--no-header", is_flag=True, help="Leave out the leading comments.")
@click.option("--no-indent", is_flag=True, help="Do not line the opcodes up.")
@click.option("--nested-indent", is_flag=True, help="Indent blocks by their nesting.")
@click.option(
    "--reorder-blocks", is_flag=True, help="List blocks in the order of structured control flow."
)
@click.option("--offsets", is_flag=True, help="Show each instruction's offset in bytes.")
@click.option(
    "--comment",
    "comments",
    is_flag=True,
    help="Head each section, and show decorations beside their targets.",
)
@click.option(
    "--handle-unknown-opcodes",
    "unknown_opcodes",
    is_flag=True,
    help="Write instructions that the grammar lacks as OpUnknown, instead of refusing them.",
)
@click.version_option(version_text().strip(), message="%(version)s")
def command(
    path: str, output: str, colour: bool | None, no_header: bool, no_indent: bool, **options: bool
) -> None:
    """Turn a binary into assembly, as spirv-dis does.

    Without INPUT, or with -, it reads standard input. The module need not be valid.
    """
    if colour is None:
        terminal = output == "-" and sys.stdout is not None and sys.stdout.isatty()
        colour = terminal and not os.environ.get("NO_COLOR")
    refuse_overwriting(path, output)
    data = read_binary(path)
    try:
        text = disassemble(
            data, header=not no_header, indent=not no_indent, colour=colour, **options
        )
    except Error as error:
        raise Error(f"{name_of(path)}: {error}") from None
    write_output(output, text, colour)
