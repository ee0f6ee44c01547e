"""`spvopt.optimize`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from spvopt.driver.flags import parse_flags
from spvopt.driver.run import run
from spvopt.errors import printable


def optimize(data: bytes, flags: Sequence[str] = ("-O",)) -> bytes:
    """The module after the passes that `flags` name, with any options of the command line.

    Raises spvopt.Error if the module or the flags are refused.
    """
    check_flags(flags)
    request = parse_flags(flags)
    result = run(request, bytes(memoryview(data)))
    for message in [] if request.quiet else result.warnings:
        warnings.warn(printable(message), stacklevel=2)
    return result.output


def check_flags(flags: Sequence[str]) -> None:
    if isinstance(flags, str):
        raise TypeError(f"flags is a sequence of strings, such as {flags.split()}")
