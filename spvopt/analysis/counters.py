"""Induction variables: integers as linear functions of the iteration, and what follows from that.

All arithmetic is modulo the integer's width, as on the device. Nothing assumes that a counter does
not wrap around: that is proved from the loop's exit test, or the answer is "unknown".
"""

from __future__ import annotations

from math import gcd

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import back_edge_block, flow_of
from spvopt.analysis.loops import Loop, exit_tests
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value, signed
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.types import width_of
from spvopt.spec.opcodes import Op

NEVER: Final = 1 << 80  # an iteration later than any that a counter can tell apart
_MOST_TERMS: Final = 8
_MOST_INCREMENTS: Final = 64

# Each comparison as `left < right` or `left <= right`: signed, operands swapped, strict.
_ORDERINGS: Final = {
    Op.SLessThan: (True, False, True),
    Op.SLessThanEqual: (True, False, False),
    Op.SGreaterThan: (True, True, True),
    Op.SGreaterThanEqual: (True, True, False),
    Op.ULessThan: (False, False, True),
    Op.ULessThanEqual: (False, False, False),
    Op.UGreaterThan: (False, True, True),
    Op.UGreaterThanEqual: (False, True, False),
}


class Linear:
    """constant + the sum of factor * term. A loop's header, as a term, numbers its iterations."""

    def __init__(self, width: int, constant: int, terms: dict[Instruction, int]) -> None:
        mask = (1 << width) - 1
        self.width = width
        self.constant = constant & mask
        self.terms = {term: factor & mask for term, factor in terms.items() if factor & mask}

    def plus(self, other: Linear, times: int = 1) -> Linear:
        terms = self.terms.copy()
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor * times
        return Linear(self.width, self.constant + other.constant * times, terms)

    def times(self, factor: int) -> Linear:
        return Linear(self.width, 0, {}).plus(self, factor)

    def step(self, header: Block) -> int:
        """What each iteration adds, as a signed number."""
        return signed(self.terms.get(header, 0), self.width)

    def start(self, header: Block) -> Linear:
        """Its value in the first iteration."""
        terms = {term: factor for term, factor in self.terms.items() if term is not header}
        return Linear(self.width, self.constant, terms)

    def is_known(self, header: Block) -> bool:
        """Whether the iteration alone decides it."""
        return len(self.terms) == int(header in self.terms)

    def keeps_pace_with(self, header: Block, other: Linear, other_header: Block) -> bool:
        """Whether both have the same value in the same iteration of their own loops."""
        if self.width != other.width or self.step(header) != other.step(other_header):
            return False
        gap = self.start(header).plus(other.start(other_header), -1)
        return not gap.terms and not gap.constant


def solve(factor: int, value: int, width: int) -> tuple[int, int]:
    """The least x >= 0 with factor * x = value, or NEVER; and the distance between solutions."""
    modulus = 1 << width
    common = gcd(factor, modulus)
    period = modulus // common
    if value % common:
        return NEVER, period
    return value // common * pow(factor // common, -1, period) % period, period


class Comparison:
    """`left < right` if it is ordered, else `left == right`; the opposite if it is negated."""

    def __init__(
        self, left: Linear, right: Linear, ordered: bool, is_signed: bool, negated: bool
    ) -> None:
        self.left = left
        self.right = right
        self.ordered = ordered
        self.is_signed = is_signed
        self.negated = negated

    def kind(self) -> tuple[bool, bool, bool]:
        return self.ordered, self.is_signed, self.negated

    def first(self, side: Linear) -> int:
        return signed(side.constant, side.width) if self.is_signed else side.constant

    def last_before_wrap(self, side: Linear, header: Block) -> int:
        """The last iteration before a known side runs off the end of its range."""
        step, span = side.step(header), 1 << side.width
        lowest = -(span >> 1) if self.is_signed else 0
        if step > 0:
            return (lowest + span - 1 - self.first(side)) // step
        return (self.first(side) - lowest) // -step if step else NEVER


class Outcome:
    """A condition is `usual`, except from iteration `start` to before `end`; up to `horizon`."""

    def __init__(self, usual: bool, start: int, end: int, horizon: int) -> None:
        self.usual = usual
        self.start = start
        self.end = end
        self.horizon = horizon

    def at(self, iteration: int) -> bool:
        return self.usual != (self.start <= iteration < self.end)

    def changes(self, last: int) -> list[int]:
        """The iterations up to `last` in which it differs from the one before."""
        return [at for at in (self.start, self.end) if 0 < at <= last and at < NEVER]


class Trip:
    """A branch that every iteration passes. Other exits may end the loop sooner."""

    def __init__(self, test: Block, leaves_on: bool, stays_while: Comparison | None) -> None:
        self.test = test
        self.leaves_on = leaves_on
        self.stays_while = stays_while
        self.passes = -1  # how often it stays, if that is known
        self.most = NEVER  # how often it stays at most
        self.way_on = test.targets()[int(leaves_on)]
        self.way_out = test.targets()[int(not leaves_on)]

    def last_run_of(self, block: Block) -> int:
        """No later iteration gets to this block."""
        beyond = block is not self.test and block is not self.way_out and self.test.dominates(block)
        return self.most - 1 if beyond and self.most < NEVER else self.most


class Counters:
    """The integers of one function, until it changes."""

    def __init__(self, function: Function, effects: Effects) -> None:
        self._forms: dict[Instruction, Linear] = {}
        # Of the values that only their operands decide: the first that computes the same, and the
        # last block that makes something which they depend on.
        self._twins: dict[Instruction, Instruction] = {}
        self._anchors: dict[Instruction, Block | None] = {}
        self._trips: dict[Block, Trip | None] = {}
        known: dict[tuple[object, ...], Instruction] = {}
        for block in flow_of(function).order:
            for phi in block.phis if block.is_loop_header() else []:
                self._find_counter(phi, block)
            for inst in block.body:
                if effects.is_movable(inst):
                    args = [self._twins.get(arg, arg) for arg in inst.args]
                    key = (inst.op, inst.type, inst.literals, tuple(args))
                    self._twins[inst] = known.setdefault(key, inst)
                    self._anchors[inst] = self._last_anchor(inst.args)
                    self._derive(inst)

    def form(self, value: Instruction) -> Linear:
        """Of a scalar integer."""
        found = self._forms.get(value)
        if found is not None:
            return found
        width, bits = width_of(value.type), scalar_value(value)
        if bits >= 0:
            return Linear(width, bits, {})
        return Linear(width, 0, {self._twins.get(value, value): 1})

    def is_counter(self, phi: Instruction) -> bool:
        """Whether each iteration of its loop adds the same constant to it."""
        return phi in self._forms

    def is_invariant(self, value: Instruction, loop: Loop) -> bool:
        """Whether a value or a term that a loop uses is the same in all its iterations."""
        anchor = self._anchor(value)
        return anchor is None or anchor not in loop.inside

    def outcome(self, condition: Instruction, loop: Loop) -> Outcome | None:
        """What a condition is in each iteration, if the iteration alone decides it."""
        comparison = self._comparison(condition, False)
        return None if comparison is None else _outcome(comparison, loop.header)

    def trip(self, loop: Loop) -> Trip | None:
        """The exit test that is known to end the loop soonest."""
        if loop.header not in self._trips:
            best: Trip | None = None
            for block, leaves_on in exit_tests(loop.header):
                trip = Trip(block, leaves_on, self._comparison(block.terminator.args[0], leaves_on))
                self._count(trip, loop)
                if best is None or trip.most < best.most:
                    best = trip
            self._trips[loop.header] = best
        return self._trips[loop.header]

    def last_run_of(self, block: Block, loop: Loop) -> int:
        trip = self.trip(loop)
        return NEVER if trip is None else trip.last_run_of(block)

    def _anchor(self, value: Instruction) -> Block | None:
        return value if isinstance(value, Block) else self._anchors.get(value, value.block)

    def _last_anchor(self, values: list[Instruction]) -> Block | None:
        last: Block | None = None
        for value in values:
            anchor = self._anchor(value)
            if anchor is not None and (last is None or anchor.index > last.index):
                last = anchor
        return last

    def _find_counter(self, phi: Instruction, header: Block) -> None:
        if phi.type.op != Op.TypeInt:
            return
        latch, step = back_edge_block(header), NEVER
        starts: dict[Instruction, None] = {}
        for at in range(0, len(phi.args), 2):
            if phi.args[at + 1] is latch:
                step = _increment(phi, phi.args[at])
            else:
                starts[phi.args[at]] = None
        if step != NEVER and len(starts) == 1:
            steps = Linear(width_of(phi.type), 0, {header: step})
            self._record(phi, self.form(next(iter(starts))).plus(steps))

    def _derive(self, inst: Instruction) -> None:
        op = inst.op
        if inst.type.op != Op.TypeInt or any(arg.type.op != Op.TypeInt for arg in inst.args):
            return
        if op in (Op.CopyObject, Op.Bitcast, Op.SNegate):
            self._record(inst, self.form(inst.args[0]).times(-1 if op == Op.SNegate else 1))
        elif op in (Op.IAdd, Op.ISub, Op.IMul, Op.ShiftLeftLogical):
            left, right = self.form(inst.args[0]), self.form(inst.args[1])
            if op in (Op.IAdd, Op.ISub):
                self._record(inst, left.plus(right, 1 if op == Op.IAdd else -1))
            elif op == Op.ShiftLeftLogical:
                if not right.terms and right.constant < left.width:
                    self._record(inst, left.times(1 << right.constant))
            elif not right.terms:
                self._record(inst, left.times(right.constant))
            elif not left.terms:
                self._record(inst, right.times(left.constant))

    def _record(self, inst: Instruction, form: Linear) -> None:
        if len(form.terms) <= _MOST_TERMS:
            self._forms[inst] = form

    def _comparison(self, condition: Instruction, negated: bool) -> Comparison | None:
        while condition.op == Op.LogicalNot:
            condition, negated = condition.args[0], not negated
        op = condition.op
        if op not in _ORDERINGS and op not in (Op.IEqual, Op.INotEqual):
            return None
        left, right = self.form(condition.args[0]), self.form(condition.args[1])
        if op not in _ORDERINGS:
            return Comparison(left, right, False, False, negated != (op == Op.INotEqual))
        is_signed, swapped, strict = _ORDERINGS[op]
        if swapped == strict:  # a <= b is not b < a
            left, right = right, left
        return Comparison(left, right, True, is_signed, negated == strict)

    def _count(self, trip: Trip, loop: Loop) -> None:
        stays, header = trip.stays_while, loop.header
        if stays is None:
            return
        outcome = _outcome(stays, header)
        if outcome is not None:
            ends = outcome.changes(outcome.horizon) if outcome.at(0) else [0]
            if ends:
                trip.passes = trip.most = ends[0]
        elif not stays.ordered:
            gap = stays.left.plus(stays.right, -1)
            if stays.negated and gap.step(header) % 2 and self._is_regular(gap, loop):
                trip.most = (1 << gap.width) - 1  # an odd step gets to every number
        elif not stays.negated:
            # Whatever the limit is, a step of one gets to it before it wraps around.
            for side, step in ((stays.left, 1), (stays.right, -1)):
                if side.step(header) == step and side.is_known(header):
                    trip.most = stays.last_before_wrap(side, header)
                elif side.step(header) == step and self._is_regular(side, loop):
                    trip.most = (1 << side.width) - 1

    def _is_regular(self, form: Linear, loop: Loop) -> bool:
        return all(term is loop.header or self.is_invariant(term, loop) for term in form.terms)


def _increment(phi: Instruction, value: Instruction) -> int:
    """The constant by which `value` exceeds `phi`; NEVER if it is made in another way."""
    total = 0
    for _ in range(_MOST_INCREMENTS):
        if value is phi:
            return total
        if value.op in (Op.CopyObject, Op.Bitcast):
            value = value.args[0]
        elif value.op in (Op.IAdd, Op.ISub) and scalar_value(value.args[1]) >= 0:
            total += scalar_value(value.args[1]) * (1 if value.op == Op.IAdd else -1)
            value = value.args[0]
        elif value.op == Op.IAdd and scalar_value(value.args[0]) >= 0:
            total += scalar_value(value.args[0])
            value = value.args[1]
        else:
            break
    return NEVER


def _outcome(comparison: Comparison, header: Block) -> Outcome | None:
    left, right, negated = comparison.left, comparison.right, comparison.negated
    if not comparison.ordered:
        gap = left.plus(right, -1)
        if not gap.is_known(header):
            return None
        if not gap.terms:
            return Outcome(negated != (gap.constant == 0), NEVER, NEVER, NEVER)
        meeting, period = solve(gap.step(header), -gap.constant, gap.width)
        return Outcome(negated, meeting, meeting + 1, meeting + period - 1)
    if not left.is_known(header) or not right.is_known(header):
        return None
    room = comparison.first(right) - comparison.first(left) - 1  # it holds until this is negative
    growth = right.step(header) - left.step(header)
    change = NEVER
    if room >= 0 > growth:
        change = room // -growth + 1
    elif room < 0 < growth:
        change = -(room // growth)
    horizon = min([comparison.last_before_wrap(side, header) for side in (left, right)])
    return Outcome(negated != (room >= 0), change, NEVER, horizon)
