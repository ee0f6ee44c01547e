"""The search: each finder's opportunities in shrinking chunks, until no finder helps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Final, Protocol

from spvopt.errors import Error, InternalError
from spvopt.reduce.candidates import (
    Candidate,
    InvalidCandidateError,
    count_opportunities,
    edited,
)
from spvopt.reduce.draft import Finder, Limits
from spvopt.reduce.finders import FINDERS, LOCAL_SWEEP, SWEEP

_FEW_CHUNKS: Final = 2
_PAYING_SHARE: Final = 0.7  # of the opportunities, left after trying chunks of one size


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
        self._chunks: dict[Finder, int] = {}  # the size that each finder tries next

    def run(self) -> None:
        finders = [finder for finder in FINDERS if finder.local or not self.limits.target_function]
        self._try_chunks(self.sweep)
        idle = 0
        for finder in cycle(finders):
            before = self.best
            exhausted = self._refine(finder)
            idle = idle + 1 if self.best is before and exhausted else 0
            if idle == len(finders):
                return

    def _refine(self, finder: Finder) -> bool:
        """Halve the chunks while that pays. The finder's next turn goes on from there.

        Before small chunks are tried, the other finders may remove much of the same in large ones.
        Returns whether each opportunity has been tried by itself.
        """
        count = self._count(finder)
        size = min(self._chunks.get(finder, count), count)
        if size < count:
            self._try_chunks(finder)  # much may have changed since all were last tried together
        finest = False
        while size:
            count = self._count(finder)
            if self._try_chunks(finder, size):
                self._try_chunks(self.sweep)
            left = self._count(finder)
            pays = count <= _FEW_CHUNKS * size or left <= _PAYING_SHARE * count
            finest, size = size == 1, (min(size, left) + 1) // 2
            if finest or not pays:
                break
        if size:
            self._chunks[finder] = size
        return finest or not size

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
