"""What runs inside a worker process. It imports little, since each worker pays for that."""

from __future__ import annotations

import gc
import io
import marshal
import os
import sys
import time

from spvopt.driver.flags import parse_flags
from spvopt.driver.grammar import GRAMMAR_VARIABLE
from spvopt.driver.request import Request
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError
from spvopt.hints import Any
from spvopt.native import use_huge_pages

# The name, the data, the path of the output, whether that is the input, and flags of its own.
File = tuple[str, bytes, str, bool, tuple[str, ...]]
# The output, the error, the warnings and the log: the first fields of an Outcome.
Reply = tuple[bytes, str, tuple[str, ...], str]


def serve(flags: list[str]) -> None:
    """Read lists of files until the input ends, and answer each file as it is done."""
    os.environ.pop(GRAMMAR_VARIABLE, None)  # the flags decide, so that all machines agree
    request = parse_flags(flags)
    _end_with_parent()
    use_huge_pages()
    gc.freeze()
    gc.enable()
    _answer(None)  # says that the worker is ready
    while True:
        try:
            files = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        for file in files:
            started = time.perf_counter()
            _answer((*_optimize(request, file), time.perf_counter() - started))


def _end_with_parent() -> None:
    """Have the kernel send SIGIO, which is fatal, when the parent's end of stderr closes.

    A watching thread would not do: compiled code does not let other threads run.
    """
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(2, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(2, fcntl.F_SETFL, os.O_ASYNC)


def _answer(fields: tuple[Any, ...] | None) -> None:
    sys.stdout.buffer.write(marshal.dumps(fields))
    sys.stdout.buffer.flush()


def _optimize(request: Request, file: File) -> Reply:
    name, data, destination, overwrites, flags = file
    log = sys.stderr = io.StringIO()
    try:
        if flags:
            grammar, request = request.grammar, parse_flags([*flags, *request.flags])
            request.grammar = grammar
        request.options.may_lack_names = ("--specialize",)  # the parent knows that some file has it
        result = run(request, data, name, destination, overwrites)
        return result.output, "", tuple(result.warnings), log.getvalue()
    except Error as error:
        message = str(error)
    except InternalError as fault:
        message = f"{name}: internal error, spvopt's own fault: {fault}"
    except MemoryError:
        message = f"{name}: out of memory"
    return b"", message, (), log.getvalue()
