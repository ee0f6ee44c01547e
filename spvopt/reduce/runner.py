"""Running a test on candidates: each once, in a file of its own, and several at a time."""

from __future__ import annotations

import hashlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Final, NamedTuple

from spvopt.driver.files import failure
from spvopt.reduce.judges import Answer, Judge
from spvopt.reduce.workers import Worker

DEFAULT_PREFIX: Final = "temp_"
# A reduction can make a loop endless, so tests are bounded even without --timeout.
LEAST_TIMEOUT: Final = 30
TIMEOUT_FACTOR: Final = 10


class StepLimitReachedError(Exception):
    pass


class _Run(NamedTuple):
    position: int
    digest: bytes
    path: str
    answer: Callable[[], Answer]  # waits for it


class Runner:
    """The files are kept if `prefix` is given. `tested` is called after each run."""

    def __init__(
        self,
        judge: Judge,
        jobs: int,
        timeout: float | None,
        step_limit: int | None,
        prefix: str | None,
        tested: Callable[[], None],
    ) -> None:
        self.judge = judge
        self.jobs = jobs
        self.timeout = timeout
        self.step_limit = step_limit
        self.prefix = prefix
        self.tested = tested
        self.runs = 0  # with the input's
        self.timeouts = 0
        self._number = 0
        self._verdicts: dict[bytes, bool] = {}
        self._running: deque[_Run] = deque()
        self.workers: list[Worker] = []

    def test_input(self, binary: bytes) -> Answer:
        path, began = self.write(binary), time.monotonic()
        try:
            answer = self.judge.test(path, self.timeout)
        finally:
            self._discard(path)
        self.runs += 1
        if self.timeout is None:
            self.timeout = max(LEAST_TIMEOUT, TIMEOUT_FACTOR * (time.monotonic() - began))
        return answer

    def first_interesting(self, binaries: Iterator[bytes]) -> int | None:
        """The answer is that of testing them in order, however many run at a time."""
        found: list[int] = []
        spent = False
        for position, binary in enumerate(binaries):
            digest = hashlib.sha256(binary).digest()
            if digest not in self._verdicts:
                spent = self.step_limit is not None and self.runs > self.step_limit
                if spent:
                    break
                self._start(position, digest, binary)
            elif self._verdicts[digest]:
                found.append(position)
            if len(self._running) == self.jobs:
                found += self._await_oldest()
            if found:
                break
        while self._running:
            found += self._await_oldest()
        if spent and not found:
            raise StepLimitReachedError
        return min(found, default=None)

    def write(self, binary: bytes) -> str:
        """To the next numbered file that does not exist: it may be the user's, or another run's."""
        while True:
            self._number += 1
            path = f"{DEFAULT_PREFIX if self.prefix is None else self.prefix}{self._number:04}.spv"
            try:
                with open(path, "xb") as file:
                    file.write(binary)
            except FileExistsError:
                continue
            except OSError as error:
                raise failure("write", path, error) from None
            return path

    def close(self) -> None:
        """End the tests that are still running."""
        while self.workers:
            self.workers.pop().close()
        while self._running:
            self._discard(self._running.pop().path)

    def _start(self, position: int, digest: bytes, binary: bytes) -> None:
        while self.jobs > 1 and len(self.workers) < self.jobs:
            self.workers.append(Worker())
        self._verdicts[digest] = False
        self.runs += 1
        path = self.write(binary)
        answer: Callable[[], Answer] = partial(self.judge.test, path, self.timeout)
        if self.workers:  # answers are awaited in order, so the next in turn is idle
            worker = self.workers[self.runs % self.jobs]
            worker.submit(answer)
            answer = worker.answer
        self._running.append(_Run(position, digest, path, answer))

    def _await_oldest(self) -> list[int]:
        """Its position, if it is interesting."""
        run = self._running[0]
        answer = run.answer()
        self._discard(self._running.popleft().path)
        self._verdicts[run.digest] = answer.interesting
        self.timeouts += answer.timed_out
        self.tested()
        return [run.position] if answer.interesting else []

    def _discard(self, path: str) -> None:
        if self.prefix is None and os.path.lexists(path):
            os.unlink(path)
