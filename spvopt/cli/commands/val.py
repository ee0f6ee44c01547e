"""spvopt val"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from spvopt.cli.files import name_of, read_input, say
from spvopt.cli.help import version_text
from spvopt.driver.options import OPTIONS
from spvopt.driver.run import as_binary
from spvopt.errors import Error
from spvopt.spec.environments import Environment
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

_DEFAULTS = ValidatorOptions()
# Each flag sets the attribute of ValidatorOptions that has its name.
_SWITCHES = {
    **{option.name: option.help for option in OPTIONS["Validation"] if not option.form},
    "--allow-localsizeid": "Allow the LocalSizeId mode before Vulkan 1.3.",
    "--allow-offset-texture-operand": "Allow a variable Offset outside gathers in Vulkan.",
    "--allow-vulkan-32-bit-bitwise": "Allow bit-field operations on any width in Vulkan.",
}
_LIMITS = {
    "--max-struct-members": "members of a struct",
    "--max-struct-depth": "nesting of structs",
    "--max-local-variables": "variables of a function",
    "--max-global-variables": "variables outside functions",
    "--max-switch-branches": "cases of a switch",
    "--max-function-args": "parameters of a function",
    "--max-control-flow-nesting-depth": "nesting of selections and loops",
    "--max-access-chain-indexes": "indexes of an access chain",
    "--max-id-bound": "the id bound",
}


def _attribute(flag: str) -> str:
    return flag[2:].replace("-", "_")


def _rule_options() -> list[click.Parameter]:
    options: list[click.Parameter] = [
        click.Option([flag], is_flag=True, help=help)
        for flag, help in _SWITCHES.items()
        if hasattr(_DEFAULTS, _attribute(flag))
    ]
    for flag, limited in _LIMITS.items():
        default = getattr(_DEFAULTS, _attribute(flag))
        help = f"The limit on {limited} ({default})."
        options.append(
            click.Option([flag], type=click.IntRange(0), metavar="N", default=default, help=help)
        )
    return options


@click.command(params=_rule_options())
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@click.option(
    "--target-env",
    metavar="ENV",
    default=_DEFAULTS.target_env.name,
    help="Add an environment's rules, such as those of vulkan1.3 (spv1.6).",
)
@click.version_option(version_text().strip(), message="%(version)s")
def command(paths: tuple[str, ...], target_env: str, **rules: Any) -> int:
    """Check modules against the rules of SPIR-V, as spirv-val does.

    A FILE is a binary or assembly text; a folder stands for all the .spv files under it. Without
    FILE, or with -, it reads standard input. It reports the first broken rule of each module, and
    exits with 1 if there is any.
    """
    options = ValidatorOptions()
    options.target_env = Environment(target_env)
    for name, value in rules.items():
        setattr(options, name, value)
    failed = False
    for path in paths or ("-",):
        files = _files(path)
        problems = map(_problem, files, [options] * len(files))
        for problem in (
            problems if files else [f"{name_of(path)}: no .spv file is under this folder"]
        ):
            if problem:
                say("error", problem)
                failed = True
    return int(failed)


def _files(path: str) -> list[str]:
    if path == "-" or not Path(path).is_dir():
        return [path]
    return sorted(str(file) for file in Path(path).rglob("*.spv") if not file.is_dir())


def _problem(path: str, options: ValidatorOptions) -> str:
    try:
        binary = as_binary(read_input(path), name_of(path), options.target_env.newest_version)
    except Error as error:
        return str(error)
    try:
        validate_binary(binary, options, for_passes=False)
    except Error as error:
        return f"{name_of(path)}: {error}"
    return ""
