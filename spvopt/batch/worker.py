"""A process that optimizes one file after another. A crash or a hang costs only that file."""

from __future__ import annotations

import contextlib
import marshal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple

from spvopt.batch.serve import File

# The worker takes this process's import path, so both run the same copy of spvopt.
_PROGRAM: Final = """\
import gc, marshal, sys
gc.disable()
sys.path[:] = marshal.load(sys.stdin.buffer)
from spvopt.batch.serve import serve
serve(marshal.load(sys.stdin.buffer))
"""
_SPARE: Final[list[subprocess.Popen[bytes]]] = []


class Outcome(NamedTuple):
    """What became of one input: an output or an error, which starts with the input's name."""

    output: bytes = b""
    error: str = ""
    warnings: tuple[str, ...] = ()
    log: str = ""  # what flags such as --stats printed
    seconds: float = 0.0
    size: int = 0  # of the input


class Worker:
    """One thread at a time calls `optimize`; any may call `stop`."""

    def __init__(self, flags: Sequence[str], timeout: float | None) -> None:
        self._flags = list(flags)
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._starting = threading.Lock()

    def optimize(self, files: Sequence[File]) -> list[Outcome]:
        return [self._outcome_of(files, at) for at in range(len(files))]

    def _outcome_of(self, files: Sequence[File], at: int) -> Outcome:
        """The process gets all files at once, so that it never waits; a new one gets the rest."""
        name, data, *_ = files[at]
        expired = threading.Event()
        started = time.perf_counter()
        try:
            is_sent = at > 0 and self._process is not None
            process = self._process or self._start()
            started = time.perf_counter()
            with _deadline(process, self._timeout, expired):
                if not is_sent:
                    _send(process, list(files[at:]))
                outcome = Outcome(*_receive(process))
            if expired.is_set():  # killed just after it answered
                self.close()
        except (EOFError, OSError) as error:
            status = self.close()
            if expired.is_set():
                reason = f"not finished after {self._timeout:g} s"
            elif status is None:
                reason = f"cannot start a worker: {error}"
            else:
                how = f"signal {-status}" if status < 0 else f"exit status {status}"
                reason = f"the worker died ({how})"
            outcome = Outcome(error=f"{name}: {reason}", seconds=time.perf_counter() - started)
        return outcome._replace(size=len(data))

    def stop(self) -> None:
        """Cut the current file short, and take no more."""
        with self._starting:
            self._stopped = True
            if (process := self._process) is not None:
                process.kill()

    def close(self) -> int | None:
        """End the process, if there is one, and return its exit status."""
        process, self._process = self._process, None
        return None if process is None else _end(process)

    def _start(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._stopped:
                raise OSError("the batch was stopped")
            try:
                process = self._process = _SPARE.pop()
            except IndexError:
                process = self._process = _launch()
        _send(process, self._flags)
        _receive(process)
        return process


@contextlib.contextmanager
def head_start(count: int) -> Iterator[None]:
    """Lets this many processes load while the caller finds them work. Workers then take them."""
    try:
        with contextlib.suppress(OSError):  # a worker meets it again, and reports it
            _SPARE.extend(_launch() for _ in range(count))
        yield
    finally:
        while _SPARE:
            _end(_SPARE.pop())


def _launch() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-SP" if sys.flags.no_site else "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,  # never read: it ties the worker to this process
    )
    with contextlib.suppress(OSError):  # its death shows when it is asked for more
        _send(process, [str(entry) for entry in sys.path])
    return process


def _end(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    with contextlib.suppress(OSError), process:  # closes the pipes and waits
        pass
    return process.returncode


def _send(process: subprocess.Popen[bytes], message: Any) -> None:
    assert process.stdin is not None
    process.stdin.write(marshal.dumps(message))
    process.stdin.flush()


def _receive(process: subprocess.Popen[bytes]) -> Any:
    assert process.stdout is not None
    return marshal.load(process.stdout)


@contextlib.contextmanager
def _deadline(
    process: subprocess.Popen[bytes], seconds: float | None, expired: threading.Event
) -> Iterator[None]:
    if seconds is None:
        yield
        return

    def expire() -> None:
        expired.set()
        process.kill()

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
