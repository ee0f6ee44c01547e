"""The search: each finder's opportunities in shrinking chunks, until no finder helps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Protocol

from spvopt.errors import Error, InternalError
from spvopt.reduce.candidates import (
    Candidate,
    InvalidCandidateError,
    count_opportunities,
    edited,
)
from spvopt.reduce.draft import Finder, Limits
from spvopt.reduce.finders import FINDERS, LOCAL_SWEEP, SWEEP


class Tester(Protocol):
    def first_interesting(self, binaries: Iterator[bytes]) -> int | None:
        """Its position. The tester may draw later binaries before it has an answer."""


class Search:
    """`improved` hears of each new best candidate, and `faulted` of each faulty reduction."""

    def __init__(
        self,
        start: Candidate,
        limits: Limits,
        tester: Tester,
        improved: Callable[[Candidate, str], None],
        faulted: Callable[[str, Exception], None],
    ) -> None:
        self.best = start
        self.limits = limits
        self.tester = tester
        self.improved = improved
        self.faulted = faulted
        self.sweep = LOCAL_SWEEP if limits.target_function else SWEEP

    def run(self) -> None:
        finders = [finder for finder in FINDERS if finder.local or not self.limits.target_function]
        self._try_chunks(self.sweep)
        idle = 0
        for turn, finder in enumerate(cycle(finders)):
            before = self.best
            self._exhaust(finder, first_round=turn < len(finders))
            idle = idle + 1 if self.best is before else 0
            if idle == len(finders):
                return

    def _exhaust(self, finder: Finder, first_round: bool) -> None:
        """After the first round most of what is left is needed, and chunks would only fail."""
        size = self._count(finder)
        while size:
            if self._try_chunks(finder, size):
                self._try_chunks(self.sweep)
            if size == 1:
                return
            size = (min(size, self._count(finder)) + 1) // 2 if first_round else 1

    def _try_chunks(self, finder: Finder, size: int = 0) -> bool:
        """From the last to the first: an edit leaves the opportunities before it in place."""
        before, end = self.best, self._count(finder)
        size = size or end
        while end:
            drawn: list[tuple[int, Candidate]] = []
            position = self.tester.first_interesting(self._candidates(finder, end, size, drawn))
            if position is None:
                break
            end, self.best = drawn[position]
            self.improved(self.best, finder.name)
            end = end and min(end, self._count(finder))
        return self.best is not before

    def _candidates(
        self, finder: Finder, end: int, size: int, drawn: list[tuple[int, Candidate]]
    ) -> Iterator[bytes]:
        """`drawn` gets each candidate, with the start of its chunk."""
        for stop in range(end, 0, -size):
            start = max(stop - size, 0)
            try:
                candidate = edited(self.best.binary, self.limits, finder, slice(start, stop))
            except (InvalidCandidateError, InternalError) as fault:
                # The module may be one that breaks a pass: that can be why it is being reduced.
                self.faulted(finder.name, fault)
                continue
            except Error:  # a pass refuses this module
                continue
            if candidate is not None and candidate.size < self.best.size:
                drawn.append((start, candidate))
                yield candidate.binary

    def _count(self, finder: Finder) -> int:
        return count_opportunities(self.best.binary, self.limits, finder)
