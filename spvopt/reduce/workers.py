"""Processes that run one test at a time, so that several tests run side by side."""

from __future__ import annotations

import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from spvopt.driver.grammar import load_grammar
from spvopt.errors import Error
from spvopt.reduce.judges import Answer
from spvopt.spec.additions import IN_USE, NO_ADDITIONS
from spvopt.spec.layout import UsingGrammar

Test = Callable[[], Answer]


class Worker:
    """If its process is killed, a new one repeats the test."""

    def __init__(self) -> None:
        self._start()

    def submit(self, test: Test) -> None:
        self._test = test
        with suppress(OSError):  # `answer` finds out that the process is gone
            self._connection.send(test)

    def answer(self) -> Answer:
        """Wait for the test that was submitted last."""
        for _ in range(2):
            try:
                answer: Answer | Exception = self._connection.recv()
            except (EOFError, OSError):
                self.close()
                self._start()
                self.submit(self._test)
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        raise Error("the process that runs a test was killed twice; is memory short?")

    def close(self) -> None:
        self.process.terminate()
        self.process.join()
        self._connection.close()

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_start, args=(theirs, IN_USE.additions.text))
        self.process.start()
        theirs.close()


def _start(connection: Connection, grammar: str) -> None:
    with UsingGrammar(load_grammar(grammar) if grammar else NO_ADDITIONS):
        _serve(connection)


def _serve(connection: Connection) -> None:
    """The parent decides when to stop, and sends SIGTERM."""
    signal.signal(signal.SIGINT, lambda *_: None)  # SIG_IGN would pass on to the tests
    parent = multiprocessing.parent_process()
    assert parent is not None
    while True:
        # A handler can miss a signal that comes just as an idle worker starts to wait, forever.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if parent.sentinel in wait([connection, parent.sentinel]):
            return
        test = connection.recv()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinding ends the test
        try:
            connection.send(test())
        except Exception as error:
            connection.send(error)
