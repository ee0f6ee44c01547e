"""What runs inside a worker process. It imports little, since each worker pays for that."""

from __future__ import annotations

import contextlib
import gc
import io
import marshal
import sys
from typing import Any, NamedTuple

from spvopt.driver.flags import parse_flags
from spvopt.driver.request import Request
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError


class Outcome(NamedTuple):
    """What became of one input: an output or an error, which starts with the input's name."""

    output: bytes = b""
    error: str = ""
    warnings: tuple[str, ...] = ()
    log: str = ""  # what flags such as --stats printed
    size: int = 0  # of the input
    seconds: float = 0.0


def serve(flags: list[str]) -> None:
    """Answer each (name, data) on standard input with an Outcome, until the input ends."""
    request = parse_flags(flags)
    gc.freeze()
    reply: tuple[Any, ...] = ()  # the first says that the worker is ready
    while True:
        sys.stdout.buffer.write(marshal.dumps(reply))
        sys.stdout.buffer.flush()
        try:
            name, data = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        reply = tuple(_optimize(request, name, data))


def _optimize(request: Request, name: str, data: bytes) -> Outcome:
    log = io.StringIO()
    try:
        with contextlib.redirect_stderr(log):
            result = run(request, data, name)
        return Outcome(result.output, warnings=tuple(result.warnings), log=log.getvalue())
    except Error as error:
        message = str(error)
    except InternalError as fault:
        message = f"{name}: internal error, spvopt's own fault: {fault}"
    except MemoryError:
        message = f"{name}: out of memory"
    return Outcome(error=message, log=log.getvalue())
