"""A process that carries out one client's command line after another."""

from __future__ import annotations

import contextlib
import gc
import os
import re
import resource
import select
import signal
import socket
import struct
import sys
from typing import Final, NoReturn

import spvopt
from spvopt.cli.commands import COMMANDS
from spvopt.cli.files import say
from spvopt.cli.main import execute
from spvopt.native import use_huge_pages
from spvopt.resident.request import LISTENER, NUMBER, Request, out_of_the_way, set_environment

IDLE_SECONDS: Final = 60
LARGEST_MIB: Final = 128  # Python seldom gives memory back, so a worker that needed more ends

# Other subcommands start processes or run for long, and gain nothing.
_OWN_PROCESS_COMMANDS: Final = COMMANDS.keys() - {"as", "dis", "val"}
# These depend on the process itself: its peak of memory, its terminal, and descriptors that the
# client may not have sent.
_OWN_PROCESS_WORDS: Final = re.compile(r"--time-report|/dev/tty|/fd/\d{3}")


def serve() -> NoReturn:
    """Any failure ends the worker. Its client then starts another, or reports the death."""
    gc.disable()
    listener = socket.socket(fileno=LISTENER)
    listener.set_inheritable(False)
    try:
        _leave_the_first_client()
        use_huge_pages()
        worker = Worker(listener)
        while worker.is_wanted():
            worker.answer()
    finally:
        _stop_listening(listener)
        os._exit(0)


class Worker:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._environment: bytes | None = None
        self._version = _installed_version()
        self._imported = 0  # modules, when the collector was last told to pass over them

    def is_wanted(self) -> bool:
        """Collects the last run's garbage, and waits for a client."""
        if self._listener.fileno() < 0:
            return False
        gc.disable()
        gc.collect()
        if len(sys.modules) > self._imported:
            self._imported = len(sys.modules)
            gc.freeze()
        is_called = select.select([self._listener], [], [], _idle_seconds() or 1)[0]
        return bool(is_called) and _installed_version() == self._version

    def answer(self) -> None:
        number = out_of_the_way(self._listener.accept()[0].detach())
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, number) as connection:
            if peer_user(connection) != os.geteuid():
                return
            connection.sendall(NUMBER.pack(os.getpid()))
            request = Request(connection)
            if request.environment != self._environment:
                self._environment = request.environment
                set_environment(request.environment)
            reply = 0
            with request.in_place_of_the_client():
                if not _needs_own_process(request):
                    connection.sendall(NUMBER.pack(1))
                    reply = _run(request)
            if _peak_mib() > LARGEST_MIB:
                _stop_listening(self._listener)  # while the client still holds the slot
            connection.sendall(NUMBER.pack(reply))


def peer_user(connection: socket.socket) -> int:
    if sys.platform == "darwin":  # a struct xucred
        credentials = connection.getsockopt(0, socket.LOCAL_PEERCRED, 256)
    else:  # a struct ucred
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    user: int = struct.unpack_from("II", credentials)[1]  # the second field of both
    return user


def _leave_the_first_client() -> None:
    """Keep nothing of the process that started this one, such as signals that it ignored."""
    os.chdir("/")
    os.closerange(0, LISTENER)
    os.closerange(LISTENER + 1, max(map(int, os.listdir("/dev/fd"))) + 1)
    sys.stdin = sys.stdout = sys.stderr = None
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    # By default SIGIO ends a process at once on Linux, and is ignored on macOS.
    ending = signal.SIG_DFL if sys.platform == "linux" else lambda *_: os._exit(1)
    signal.signal(signal.SIGIO, ending)


def _stop_listening(listener: socket.socket) -> None:
    if listener.fileno() >= 0:
        # In this order, a client that comes too late is reset, and then finds the name free.
        with listener, contextlib.suppress(OSError):
            os.unlink(listener.getsockname())


def _idle_seconds() -> int | None:
    """None if the variable has a bad value."""
    text = os.environ.get("SPVOPT_WORKER_IDLE", "").strip() or str(IDLE_SECONDS)
    return int(text) if text.isdecimal() and len(text) < 9 else None


def _installed_version() -> tuple[int, int]:
    """Changes if the package is replaced while its programs stay."""
    status = os.stat(spvopt.__file__)
    return status.st_ino, status.st_mtime_ns


def _needs_own_process(request: Request) -> bool:
    if not _OWN_PROCESS_COMMANDS.isdisjoint(request.arguments[:1]):
        return True
    words = " ".join([*request.arguments, os.environ.get("SPVOPT_FLAGS", "")])
    return _OWN_PROCESS_WORDS.search(words) is not None


def _run(request: Request) -> int:
    """The exit status."""
    if _idle_seconds() is None:
        say("error", "SPVOPT_WORKER_IDLE must be a whole number of seconds")
        return 1
    try:
        if request.program == "spvopt-glslc":
            from spvopt.glslc import wrapper

            return wrapper.execute(request.arguments)
        return execute(request.arguments)
    except BrokenPipeError:
        return -signal.SIGPIPE


def _peak_mib() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)
