"""spvopt as"""

from __future__ import annotations

import click

from spvopt.binary.reader import is_binary
from spvopt.cli.files import name_of, read_input, refuse_overwriting, write_output
from spvopt.cli.help import version_text
from spvopt.errors import Error
from spvopt.spec.environments import VERSION_1_6, Environment
from spvopt.text.assembler import assemble_source, stated_version
from spvopt.text.input import source_of


@click.command()
@click.argument("path", metavar="[INPUT]", default="-")
@click.option(
    "-o",
    "output",
    metavar="FILE",
    default="out.spv",
    help="Write the binary here (out.spv); - is standard output.",
)
@click.option(
    "--target-env",
    metavar="ENV",
    help="Mark the module with this environment's newest version of SPIR-V. "
    "Without it, a leading '; Version: 1.3' comment decides, else 1.6.",
)
@click.option(
    "--preserve-numeric-ids",
    is_flag=True,
    help="Give %12 the id 12. Named ids fill the gaps.",
)
@click.version_option(version_text().strip(), message="%(version)s")
def command(path: str, output: str, target_env: str | None, preserve_numeric_ids: bool) -> None:
    """Turn assembly into a binary, as spirv-as does.

    Without INPUT, or with -, it reads standard input. Only the syntax is checked; `spvopt val`
    checks the rest.
    """
    version = None if target_env is None else Environment(target_env).newest_version
    refuse_overwriting(path, output)
    data = read_input(path)
    if is_binary(data):
        raise Error(f"{name_of(path)}: this is a binary already; `spvopt dis` gives its assembly")
    source = source_of(data, name_of(path))
    version = version or stated_version(source) or VERSION_1_6
    write_output(output, assemble_source(source, version, preserve_numeric_ids))
