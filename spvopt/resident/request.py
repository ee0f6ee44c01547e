"""What a client sends, and taking its place for one run.

Numbers are native 32-bit integers. The worker greets with its process id. The request is then its
own size, and fields with NUL between them:

    PROGRAM UMASK COUNT DESCRIPTOR...    with spaces between
    COUNT arguments
    the environment, as NAME=VALUE

With its first byte come those descriptors, one of the working folder, and a pipe whose other end
closes when the client ends. The worker answers 0 to decline, or else 1 at once and the exit status
at the end. A negative status is a signal to die of.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import struct
import sys
from collections.abc import Iterator
from typing import Final

NUMBER: Final = struct.Struct("i")
# The client sends its descriptors below this one, and the worker keeps none of its own there.
LISTENER: Final = 200
_STREAMS: Final = (("stdin", "r"), ("stdout", "w"), ("stderr", "w"))


class Request:
    def __init__(self, connection: socket.socket) -> None:
        """Raises ConnectionError if the client has gone."""
        data, self._received, flags, _ = socket.recv_fds(connection, 1 << 16, LISTENER + 2)
        while len(data) < NUMBER.size or len(data) < NUMBER.unpack_from(data)[0]:
            if not (more := connection.recv(1 << 16)):
                raise ConnectionError("the request ends early")
            data += more
        if flags & socket.MSG_CTRUNC:
            raise ConnectionError("descriptors were lost")
        head, *fields = data[NUMBER.size :].split(b"\0")
        self.program, *numbers = head.decode().split()
        self._umask, count, *self._descriptors = map(int, numbers)
        self.arguments = [os.fsdecode(field) for field in fields[:count]]
        self.environment = fields[count:]

    @contextlib.contextmanager
    def in_place_of_the_client(self) -> Iterator[None]:
        """With its folder, umask and descriptors, the last under the numbers that it has them.

        If the client is killed meanwhile, SIGIO ends this process and any that it has started. A
        watching thread would not do: compiled code does not let other threads run.
        """
        lifeline = out_of_the_way(self._received.pop())
        folder = self._received.pop()
        os.fchdir(folder)
        os.close(folder)
        os.umask(self._umask)
        # They arrived as 0, 1, 2 and so on. Moved from the last, none lands on another.
        for received, number in reversed([*zip(self._received, self._descriptors, strict=True)]):
            if received != number:
                os.dup2(received, number)
                os.close(received)
        with contextlib.ExitStack() as stack:
            # Afterwards hold nothing of the client's, so that its pipes end when it does.
            stack.callback(os.chdir, "/")
            for number in (*self._descriptors, lifeline):
                stack.callback(os.close, number)
            stack.callback(fcntl.fcntl, lifeline, fcntl.F_SETFL, 0)
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            for number, (name, mode) in enumerate(_STREAMS):
                if number in self._descriptors:
                    stack.enter_context(_standard_stream(number, name, mode))
            yield


def out_of_the_way(descriptor: int) -> int:
    """Move it to a number that no client's has."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, LISTENER)
    os.close(descriptor)
    return moved


@contextlib.contextmanager
def _standard_stream(number: int, name: str, mode: str) -> Iterator[None]:
    """Opened as Python opened the worker's own."""
    own = getattr(sys, f"__{name}__")
    buffering = 1 if name == "stderr" else -1
    stream = open(number, mode, buffering, own.encoding, own.errors, "\n", closefd=False)  # noqa: SIM115
    setattr(sys, name, stream)
    try:
        yield
    finally:
        setattr(sys, name, None)
        with contextlib.suppress(OSError):  # what could not be written has been reported
            stream.close()


def set_environment(variables: list[bytes]) -> None:
    wanted = dict(variable.partition(b"=")[::2] for variable in reversed(variables))
    wanted.pop(b"", None)
    for name in os.environb.keys() - wanted.keys():
        del os.environb[name]
    os.environb.update(wanted.items() - os.environb.items())
