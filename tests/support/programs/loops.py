"""Loops that fuse, split, peel, unswitch and unroll in part, and near misses of each.

`fires` says whether a shape keeps to what its pass is sure to transform.
"""

from contextlib import contextmanager
from typing import NamedTuple

from support.programs.expressions import expression
from support.programs.statements import leave, observe, statements
from support.programs.writer import Pointer

_COMPARISONS = ["IEqual", "INotEqual"] + [
    f"{sign}{order}Than{equal}"
    for sign in "US"
    for order in ("Less", "Greater")
    for equal in ("", "Equal")
]
# Counters start near the places where they wrap around, as well as at zero.
_BASES = [0, 0, 0, 1, -2, 2**31 - 2]


class Range(NamedTuple):
    """A counter takes the values base, base + step, ..., for as long as it `stays` by `limit`."""

    base: int
    step: int
    limit: str
    stays: str
    tests_last: bool


def _uniform(w, mask):
    parameters = Pointer("%parameters", "Parameters", "Uniform")
    value = w.load(w.chain(parameters, "uint", w.uint(w.below(2))))
    return w.value("BitwiseAnd", "uint", value, w.uint(mask))


def _range(w, plain=False):
    """Of at most five iterations; a plain one has five, counted up from zero."""
    if plain:
        return Range(0, 1, w.uint(5), "ULessThan", False)
    if w.chance(3):
        return Range(0, 1, _uniform(w, 3), w.pick(["ULessThan", "SLessThan"]), w.chance(3))
    base, step, count = w.pick(_BASES), w.pick([1, 1, -1, 2, -3]), 1 + w.below(5)
    end, ways = base + step * count, ["INotEqual"]
    order = "Less" if step > 0 else "Greater"
    if min(base, end) >= 0:
        ways.append(f"U{order}Than")
    if max(base, end) < 2**31:
        ways.append(f"S{order}Than")
    return Range(base, step, w.uint(end), w.pick(ways[::-1]), w.chance(3))


@contextmanager
def _loop(w, span, control="None", observed=True):
    """Yields the counter. A sum of it is carried round the loop, and observed or dropped."""
    header, test, body, latch, merge = (w.fresh("loop") for _ in range(5))
    following, added, before = w.fresh(), w.fresh(), w.end("Branch", header)
    w.start(header)
    counter = w.value("Phi", "uint", w.uint(span.base), before, following, latch)
    total = w.value("Phi", "uint", w.uint(7), before, added, latch)
    if span.tests_last:
        w.do("LoopMerge", merge, latch, control)
        w.end("Branch", body)
    else:
        in_header = w.chance(2)
        if not in_header:
            w.do("LoopMerge", merge, latch, control)
            w.end("Branch", test)
            w.start(test)
        stays = w.value(span.stays, "bool", counter, span.limit)
        if in_header:
            w.do("LoopMerge", merge, latch, control)
        if in_header or not w.chance(3):
            w.end("BranchConditional", stays, body, merge)
        else:
            w.do("SelectionMerge", body, "None")
            w.end("BranchConditional", stays, body, out := w.fresh("break"))
            w.start(out)
            w.end("Branch", merge)
    w.start(body)
    with w.scope(breaks=merge, continues=latch):
        yield counter
        w.end("Branch", latch)
    w.start(latch)
    with w.scope():
        w.value("IAdd", "uint", w.value("IMul", "uint", total, w.uint(3)), counter, id=added)
        w.value("IAdd", "uint", counter, w.uint(span.step), id=following)
        if span.tests_last:
            stays = w.value(span.stays, "bool", following, span.limit)
            w.end("BranchConditional", stays, header, merge)
        w.end("Branch", header)
    w.start(merge)
    if observed and w.chance(3):
        w.store(w.word("%out", w.uint(2 + w.below(2))), w.pick([total, counter]))


@contextmanager
def _when(w, condition):
    then, merge = w.fresh("then"), w.fresh("merge")
    w.do("SelectionMerge", merge, "None")
    w.end("BranchConditional", condition, then, merge)
    w.start(then)
    with w.scope():
        yield
        if not w.end("Branch", merge) and w.chance(4):
            w.start(w.fresh("dead"))  # as front ends write after a break
            w.end("Branch", merge)
    w.start(merge)


def _about(w, span, counter):
    """A condition on the counter that changes somewhere near its range."""
    bound = w.uint(span.base + span.step * w.below(5) + w.pick([0, 0, 1]))
    return w.value(w.pick(_COMPARISONS), "bool", *[counter, bound][:: w.pick([1, -1])])


def _anything(w, counter):
    observe(w, counter)
    if w.chance(2):
        statements(w)
    if w.block is not None and w.chance(3):
        leave(w)


def _element(w, span, counter, buffer, offset):
    """A word that moves with the counter, and stays inside the buffer."""
    first = (0 if span.step > 0 else 12) + offset
    return w.word(buffer, w.value("IAdd", "uint", counter, w.uint(first - span.base)))


def _copy_elements(w, span, counter):
    """Buffers that may be one, and offsets that differ, make dependences in each direction."""
    if w.chance(4):
        with _when(w, _about(w, span, counter)):
            w.end("Branch", w.continues)
    ends = []
    for _ in range(2):
        buffer = w.pick(["%data"] * 7 + ["%twin"])
        fixed = w.chance(8)
        place = w.word(buffer, w.uint(w.below(8))) if fixed else None
        ends.append(place or _element(w, span, counter, buffer, w.pick([0, 0, 1, 2])))
    w.store(ends[0], w.value("IAdd", "uint", w.load(ends[1]), w.uint(1 + w.below(9))))


def _scale_element(w, span, counter, offset):
    place = _element(w, span, counter, "%data", offset)
    w.store(place, w.value("IMul", "uint", w.load(place), w.uint(3 + offset)))


def marked_loop(w, fires=False):
    with _loop(w, _range(w, fires and w.chance(2)), "Unroll") as counter:
        if fires:
            observe(w, counter)
        else:
            _anything(w, counter)


def peelable_loop(w, fires=False):
    span = _range(w, fires)
    with _loop(w, span) as counter:
        for _ in range(1 + w.below(2)):
            if fires:
                with _when(w, w.value("IEqual", "bool", counter, w.uint(w.pick([0, 4])))):
                    observe(w, counter)
            else:
                with _when(w, _about(w, span, counter)):
                    _anything(w, counter)
        observe(w, counter)


def switched_loop(w, fires=False):
    outer = expression(w, "bool") if not fires and w.chance(2) else None
    if fires:  # a read of a descriptor cannot leave the loop
        outer = w.value("IEqual", "bool", _uniform(w, 1), w.uint(0))
    with _loop(w, _range(w)) as counter:
        for _ in range(1 + w.below(2)):
            with _when(w, outer or w.value("IEqual", "bool", _uniform(w, 1), w.uint(0))):
                if fires:
                    observe(w, counter)
                else:
                    _anything(w, counter)
        observe(w, counter)


def twin_loops(w, fires=False):
    span = _range(w, fires)
    for _ in range(2 + w.below(2)):
        if not fires and w.chance(8):
            span = _range(w)
        with _loop(w, span, observed=not fires) as counter:
            if fires:
                _scale_element(w, span, counter, 0)
            else:
                _copy_elements(w, span, counter)


def divisible_loop(w, fires=False):
    span = _range(w, fires)
    with _loop(w, span) as counter:
        for at in range(2 + w.below(2)):
            if fires:
                _scale_element(w, span, counter, 5 * at)
            else:
                _copy_elements(w, span, counter)


# Each pass, with the shape that is written for it.
LOOP_SHAPES = {
    "--loop-unroll-partial=2": marked_loop,
    "--loop-unroll-partial=3": marked_loop,
    "--loop-peeling": peelable_loop,
    "--loop-unswitch": switched_loop,
    "--loop-fusion=50": twin_loops,
    "--loop-fission=1": divisible_loop,
}
