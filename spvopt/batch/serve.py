"""What runs inside a worker process. It imports little, since each worker pays for that."""

from __future__ import annotations

import gc
import io
import marshal
import sys
import time

from spvopt.driver.flags import parse_flags
from spvopt.driver.request import Request
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError
from spvopt.hints import Any

# The output, the error, the warnings and the log: the first fields of an Outcome.
Reply = tuple[bytes, str, tuple[str, ...], str]


def serve(flags: list[str]) -> None:
    """Read lists of (name, data) until the input ends, and answer each file as it is done."""
    request = parse_flags(flags)
    gc.freeze()
    _answer(None)  # says that the worker is ready
    while True:
        try:
            files = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        for name, data in files:
            started = time.perf_counter()
            _answer((*_optimize(request, name, data), time.perf_counter() - started))


def _answer(fields: tuple[Any, ...] | None) -> None:
    sys.stdout.buffer.write(marshal.dumps(fields))
    sys.stdout.buffer.flush()


def _optimize(request: Request, name: str, data: bytes) -> Reply:
    log = sys.stderr = io.StringIO()
    try:
        result = run(request, data, name)
        return result.output, "", tuple(result.warnings), log.getvalue()
    except Error as error:
        message = str(error)
    except InternalError as fault:
        message = f"{name}: internal error, spvopt's own fault: {fault}"
    except MemoryError:
        message = f"{name}: out of memory"
    return b"", message, (), log.getvalue()
