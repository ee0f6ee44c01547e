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
from typing import Any, Final

NUMBER: Final = struct.Struct("i")
# The client sends its descriptors below this one, and the worker keeps none of its own there.
LISTENER: Final = 200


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
        head, _, rest = data[NUMBER.size :].partition(b"\0")
        self.program, *numbers = head.decode().split()
        self._umask, count, *self._descriptors = map(int, numbers)
        fields = rest.split(b"\0", count)
        self.arguments = [os.fsdecode(field) for field in fields[:count]]
        self.environment = b"".join(fields[count:])  # mostly the last run's, so it is not split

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
        try:
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            sys.stdin = self._open(0, "r", -1, sys.__stdin__)
            sys.stdout = self._open(1, "w", -1, sys.__stdout__)
            sys.stderr = self._open(2, "w", 1, sys.__stderr__)
            yield
        finally:  # hold nothing of the client's, so that its pipes end when it does
            for stream in filter(None, (sys.stdin, sys.stdout, sys.stderr)):
                with contextlib.suppress(OSError):  # what could not be written has been reported
                    stream.close()
            sys.stdin = sys.stdout = sys.stderr = None
            fcntl.fcntl(lifeline, fcntl.F_SETFL, 0)
            for number in (*self._descriptors, lifeline):
                os.close(number)
            os.chdir("/")

    def _open(self, number: int, mode: str, buffering: int, own: Any) -> Any:
        """A standard stream, as Python opened the worker's `own`. None if the client lacks it."""
        if number not in self._descriptors:
            return None
        return open(number, mode, buffering, own.encoding, own.errors, "\n", closefd=False)


def out_of_the_way(descriptor: int) -> int:
    """Move it to a number that no client's has."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, LISTENER)
    os.close(descriptor)
    return moved


def set_environment(fields: bytes) -> None:
    variables = fields.split(b"\0")
    wanted = dict(variable.partition(b"=")[::2] for variable in reversed(variables))
    wanted.pop(b"", None)
    for name in os.environb.keys() - wanted.keys():
        del os.environb[name]
    os.environb.update(wanted.items() - os.environb.items())
