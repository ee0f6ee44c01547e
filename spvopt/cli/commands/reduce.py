"""spvopt reduce"""

from __future__ import annotations

import math
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

import click

from spvopt import __version__
from spvopt.binary.reader import read_module
from spvopt.cli.files import name_of, read_binary
from spvopt.driver.flags import parse_flags
from spvopt.driver.options import OPTIONS_BY_NAME
from spvopt.errors import Error, UsageError
from spvopt.reduce.candidates import checked, strictest_rules
from spvopt.reduce.draft import Limits
from spvopt.reduce.judges import Judge, Miscompilation, Script
from spvopt.reduce.progress import Progress
from spvopt.reduce.reduction import Reduction, Settings
from spvopt.reduce.runner import DEFAULT_PREFIX, LEAST_TIMEOUT, TIMEOUT_FACTOR
from spvopt.validation.options import ValidatorOptions

_RELAXATIONS: Final = (
    "--before-hlsl-legalization",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
    "--uniform-buffer-standard-layout",
    "--workgroup-scalar-block-layout",
)


@click.command()
@click.argument("path", metavar="INPUT", type=click.Path(allow_dash=True, readable=False))
@click.argument("test", metavar="[-- TEST [ARGS]...]", nargs=-1)
@click.option(
    "-o", "output", metavar="FILE", required=True, help="Keep the best result so far here."
)
@click.option(
    "--miscompiled-by",
    metavar="COMMAND",
    help="Instead of TEST: keep a candidate while `COMMAND IN -o OUT` crashes, or writes a module "
    "that is invalid or fails `spvopt verify`.",
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Run N tests at once."
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="End a test after this long, and count it as not interesting "
    f"({TIMEOUT_FACTOR} times the input's test, and {LEAST_TIMEOUT} at least).",
)
@click.option(
    "--step-limit", type=click.IntRange(min=0), metavar="N", help="Test N candidates at most."
)
@click.option(
    "--target-function",
    type=click.IntRange(min=0),
    default=0,
    metavar="ID",
    help="Change only the function with this id; 0 means all.",
)
@click.option(
    "--temp-file-prefix",
    metavar="PREFIX",
    help="Write the candidates to PREFIX0001.spv and so on, and keep them. Without it, the prefix "
    f"is {DEFAULT_PREFIX} and each file is removed after its test.",
)
@click.option(
    "--fail-on-validation-error",
    is_flag=True,
    help="Stop if a reduction makes an invalid module, instead of skipping that module.",
)
@click.option("--allow-undef", is_flag=True, help="Let candidates gain OpUndef.")
@click.option(
    "--target-env",
    metavar="ENV",
    help="Keep candidates valid for this environment (the first Vulkan version that the input is "
    "valid for, else spv1.6).",
)
@click.version_option(__version__, message="spvopt %(version)s")
def command(
    path: str,
    test: tuple[str, ...],
    output: str,
    miscompiled_by: str | None,
    jobs: int,
    timeout: float | None,
    step_limit: int | None,
    target_function: int,
    temp_file_prefix: str | None,
    fail_on_validation_error: bool,
    allow_undef: bool,
    target_env: str | None,
    **relaxations: bool,
) -> None:
    """Shrink a module for as long as a test finds it interesting.

    TEST gets a candidate's path after its ARGS, and exits with 0 if that is still interesting.
    Every candidate is valid. The best so far is always in FILE, so Ctrl-C loses nothing.
    """
    if bool(test) == (miscompiled_by is not None):
        raise UsageError("give either a test after --, or --miscompiled-by COMMAND")
    if output == "-":
        raise UsageError("-o needs a file, which is rewritten as the module shrinks")
    if timeout is not None and not 0 < timeout < math.inf:
        raise UsageError("--timeout needs a number of seconds above 0")
    flags = [f"--{name.replace('_', '-')}" for name, given in relaxations.items() if given]
    flags += [] if target_env is None else [f"--target-env={target_env}"]
    rules = parse_flags(flags).options.validator
    binary = read_binary(path)
    try:
        start = checked(binary, rules)
    except Error as error:
        raise Error(f"{name_of(path)}: {error}") from None
    if target_function and all(f.id != target_function for f in read_module(binary).bodies()):
        raise Error(f"{name_of(path)} defines no function with the id {target_function}")
    if target_env is None:
        rules = strictest_rules(binary, rules)
    judge = Script(list(test)) if miscompiled_by is None else _optimizer(miscompiled_by, rules)
    limits = Limits(rules, target_function, allow_undef)
    settings = Settings(
        output, jobs, timeout, step_limit, temp_file_prefix, fail_on_validation_error
    )
    with _unwinding_on_termination():
        Reduction(start, limits, judge, settings, Progress(sys.stderr)).run()


command.params += [
    click.Option([flag], is_flag=True, help=OPTIONS_BY_NAME[flag].help) for flag in _RELAXATIONS
]


def _optimizer(text: str, rules: ValidatorOptions) -> Judge:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"--miscompiled-by: {str(error).lower()}") from None
    if not words or "-o" in words:
        raise UsageError('--miscompiled-by needs a command without files, such as "spirv-opt -O"')
    return Miscompilation(words, rules)


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """The tests run in sessions of their own, so they would outlive an abrupt end."""
    numbers = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
