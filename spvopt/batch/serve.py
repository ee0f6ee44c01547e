"""What runs inside a worker process. It imports little, since each worker pays for that."""

from __future__ import annotations

import gc
import io
import marshal
import sys

from spvopt.driver.flags import parse_flags
from spvopt.driver.request import Request
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError

# The output, the error, the warnings and the log: the first fields of an Outcome.
Reply = tuple[bytes, str, tuple[str, ...], str]


def serve(flags: list[str]) -> None:
    """Answer each (name, data) on standard input with a Reply, until the input ends."""
    request = parse_flags(flags)
    gc.freeze()
    reply: Reply | None = None  # the first says that the worker is ready
    while True:
        sys.stdout.buffer.write(marshal.dumps(reply))
        sys.stdout.buffer.flush()
        try:
            name, data = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        reply = _optimize(request, name, data)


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
