"""The difference between two lists of lines, in close to linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Final, NamedTuple

# difflib takes quadratic time, so it gets only the small gaps between lines that surely match.
_LARGEST_COMPARISON: Final = 250_000


class Hunk(NamedTuple):
    start: int  # among the old lines
    removed: int
    added: list[str]


def hunks(old: list[str], new: list[str]) -> list[Hunk]:
    found: list[Hunk] = []
    old_start = new_start = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        found += _between(old[old_start:old_end], new[new_start:new_end], old_start)
        old_start, new_start = old_end + 1, new_end + 1
    return found


def _between(old: list[str], new: list[str], offset: int) -> Iterator[Hunk]:
    if old == new:
        return
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)
    old, new, offset = old[head : len(old) - tail], new[head : len(new) - tail], offset + head
    if not 1 < len(old) * len(new) <= _LARGEST_COMPARISON:
        yield Hunk(offset, len(old), new)
        return
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield Hunk(offset + start, end - start, new[new_start:new_end])


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The positions of the most lines that occur once on each side, and in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    in_new = {line: at for at, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    # Patience sorting: `ends[n]` is the lowest end of a rising run of n + 1 positions.
    ends: list[int] = []
    before: dict[int, int | None] = {}
    in_old: dict[int, int] = {}
    for at, line in enumerate(old):
        if line in in_new:
            position = in_new[line]
            length = bisect_left(ends, position)
            ends[length : length + 1] = [position]
            before[position] = ends[length - 1] if length else None
            in_old[position] = at
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append((in_old[last], last))
        last = before[last]
    return run[::-1]
