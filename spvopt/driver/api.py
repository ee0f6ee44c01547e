"""`spvopt.optimize`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from spvopt.driver.flags import parse_flags
from spvopt.driver.run import run


def optimize(data: bytes, flags: Sequence[str] = ("-O",)) -> bytes:
    """The module after the passes that `flags` name, with any options of the command line.

    Raises spvopt.Error if the module or the flags are refused.
    """
    if isinstance(flags, str):
        raise TypeError(f"flags is a sequence of strings, such as {flags.split()}")
    result = run(parse_flags(flags), bytes(memoryview(data)))
    for message in result.warnings:
        warnings.warn(message, stacklevel=2)
    return result.output
