"""Induction variables: integers as linear functions of the iteration, and what follows from that.

All arithmetic is modulo the integer's width, as on the device. Nothing assumes that a counter does
not wrap around: that is proved from the loop's exit test, or the answer is "unknown".
"""

from __future__ import annotations

from math import gcd

from spvopt.analysis.flow import back_edge_block, flow_of, incoming
from spvopt.analysis.locations import base_and_offset
from spvopt.analysis.loops import Loop, exit_tests
from spvopt.analysis.permissions import Permissions
from spvopt.analysis.ranges import ORDERINGS
from spvopt.analysis.simulation import simulate
from spvopt.hints import TYPE_CHECKING, Final, cast
from spvopt.ir.constants import scalar_value, signed
from spvopt.ir.core import INDUCTION, Analysis, Block, Function, Instruction, block_of
from spvopt.ir.types import width_of
from spvopt.spec.opcodes import Op

if TYPE_CHECKING:
    from spvopt.analysis.effects import Effects

NEVER: Final = 1 << 80  # an iteration later than any that a counter can tell apart
_MOST_TERMS: Final = 8
_MOST_STEPS: Final = 256
_DEEPEST: Final = 32  # an operand further down is taken as unknown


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


class ExitTest:
    """A branch that every iteration passes. Other exits may end the loop sooner."""

    def __init__(self, block: Block, leaves_on: bool, stays_while: Comparison | None) -> None:
        self.block = block
        self.leaves_on = leaves_on
        self.stays_while = stays_while
        self.trip_count = -1  # how often it stays in the loop, if that is known
        self.max_trip_count = NEVER
        self.way_on = block.targets()[int(leaves_on)]
        self.way_out = block.targets()[int(not leaves_on)]

    def last_run_of(self, block: Block) -> int:
        """No later iteration gets to this block."""
        test, most = self.block, self.max_trip_count
        beyond = block is not test and block is not self.way_out and test.dominates(block)
        return most - 1 if beyond and most < NEVER else most


def induction_of(function: Function, effects: Effects) -> Induction:
    flow_of(function)
    if INDUCTION not in function.analyses:
        function.analyses[INDUCTION] = Induction(effects)
    return cast(Induction, function.analyses[INDUCTION])


class Induction(Analysis):
    """How the loops of one function count. It looks only at the values that it is asked about."""

    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._forms: dict[Instruction, Linear] = {}
        self._counters: set[Instruction] = set()
        # Of the values that only their operands decide: one that computes the same, and the last
        # block that makes something which they depend on.
        self._twins: dict[Instruction, Instruction] = {}
        self._anchors: dict[Instruction, Block | None] = {}
        self._by_operands: dict[tuple[object, ...], Instruction] = {}
        self._exit_tests: dict[Block, list[ExitTest]] = {}

    def form(self, value: Instruction, depth: int = _DEEPEST) -> Linear:
        """Of a scalar integer."""
        found = self._forms.get(value)
        if found is None:
            found = self._derive(value, depth - 1) if depth else None
            if found is None or len(found.terms) > _MOST_TERMS:
                found = Linear(width_of(value.type), 0, {self._twin(value, _DEEPEST): 1})
                self._counters.discard(value)
            self._forms[value] = found
        return found

    def is_counter(self, phi: Instruction) -> bool:
        """Whether each iteration of its loop adds the same constant to it."""
        if phi.type.op == Op.TypeInt:
            self.form(phi)
        return phi in self._counters

    def is_invariant(self, value: Instruction, loop: Loop) -> bool:
        """Whether a value or a term that a loop uses is the same in all its iterations."""
        self._twin(value, _DEEPEST)
        anchor = self._anchor(value)
        return anchor is None or anchor not in loop.inside

    def outcome(self, condition: Instruction, loop: Loop) -> Outcome | None:
        """What a condition is in each iteration, if the iteration alone decides it."""
        comparison = self._comparison(condition, False)
        return None if comparison is None else _outcome(comparison, loop.header)

    def exit_test(
        self, loop: Loop, permissions: Permissions | None = None, most_steps: int = _MOST_STEPS
    ) -> ExitTest | None:
        """The exit test that is known to end the loop soonest.

        With `permissions`, a loop that cannot be solved is run for up to `most_steps` iterations.
        """
        tests = self._exit_tests.get(loop.header)
        if tests is None:
            tests = self._exit_tests[loop.header] = []
            for block, leaves_on in exit_tests(loop.header):
                stays_while = self._comparison(block.terminator.args[0], leaves_on)
                tests.append(ExitTest(block, leaves_on, stays_while))
                self._count(tests[-1], loop)
        best: ExitTest | None = None
        for test in tests:
            if test.trip_count < 0 and permissions is not None:
                test.trip_count = simulate(
                    loop, test.block, test.leaves_on, permissions, most_steps
                )
                if test.trip_count >= 0:
                    test.max_trip_count = test.trip_count
            if best is None or test.max_trip_count < best.max_trip_count:
                best = test
        return best

    def last_run_of(self, block: Block, loop: Loop) -> int:
        exit_test = self.exit_test(loop)
        return NEVER if exit_test is None else exit_test.last_run_of(block)

    def _twin(self, value: Instruction, depth: int) -> Instruction:
        twin = self._twins.get(value)
        if twin is None:
            twin = value
            if depth and value.block is not None and self._effects.is_function_of_operands(value):
                args = tuple([self._twin(arg, depth - 1) for arg in value.args])
                key = (value.op, value.type, value.literals, args)
                twin = self._by_operands.setdefault(key, value)
                self._anchors[value] = self._last_anchor(value.args)
            self._twins[value] = twin
        return twin

    def _anchor(self, value: Instruction) -> Block | None:
        return value if isinstance(value, Block) else self._anchors.get(value, value.block)

    def _last_anchor(self, values: list[Instruction]) -> Block | None:
        last: Block | None = None
        for value in values:
            anchor = self._anchor(value)
            if anchor is not None and (last is None or anchor.index > last.index):
                last = anchor
        return last

    def _derive(self, inst: Instruction, depth: int) -> Linear | None:
        op, bits = inst.op, scalar_value(inst)
        if bits >= 0:
            return Linear(width_of(inst.type), bits, {})
        if op == Op.Phi:
            return self._derive_counter(inst, depth)
        if op in (Op.CopyObject, Op.Bitcast, Op.SNegate) and inst.args[0].type.op == Op.TypeInt:
            return self.form(inst.args[0], depth).times(-1 if op == Op.SNegate else 1)
        if op not in (Op.IAdd, Op.ISub, Op.IMul, Op.ShiftLeftLogical):
            return None
        left, right = self.form(inst.args[0], depth), self.form(inst.args[1], depth)
        if op in (Op.IAdd, Op.ISub):
            return left.plus(right, 1 if op == Op.IAdd else -1)
        if op == Op.ShiftLeftLogical:
            is_known = not right.terms and right.constant < left.width
            return left.times(1 << right.constant) if is_known else None
        if not right.terms:
            return left.times(right.constant)
        return None if left.terms else right.times(left.constant)

    def _derive_counter(self, phi: Instruction, depth: int) -> Linear | None:
        header = block_of(phi)
        latch = back_edge_block(header) if header.is_loop_header() else None
        if latch is None:
            return None
        base, step = base_and_offset(incoming(phi, latch))
        starts = [incoming(phi, source) for source in header.predecessors if source is not latch]
        if base is not phi or not starts or any(start is not starts[0] for start in starts):
            return None
        self._counters.add(phi)
        return self.form(starts[0], depth).plus(Linear(width_of(phi.type), 0, {header: step}))

    def _comparison(self, condition: Instruction, negated: bool) -> Comparison | None:
        while condition.op == Op.LogicalNot:
            condition, negated = condition.args[0], not negated
        op = condition.op
        if op not in ORDERINGS and op not in (Op.IEqual, Op.INotEqual):
            return None
        left, right = self.form(condition.args[0]), self.form(condition.args[1])
        if op not in ORDERINGS:
            return Comparison(left, right, False, False, negated != (op == Op.INotEqual))
        is_signed, swapped, strict = ORDERINGS[op]
        if swapped == strict:  # a <= b is not b < a
            left, right = right, left
        return Comparison(left, right, True, is_signed, negated == strict)

    def _count(self, exit_test: ExitTest, loop: Loop) -> None:
        stays, header = exit_test.stays_while, loop.header
        if stays is None:
            return
        outcome = _outcome(stays, header)
        if outcome is not None:
            ends = outcome.changes(outcome.horizon) if outcome.at(0) else [0]
            if ends:
                exit_test.trip_count = exit_test.max_trip_count = ends[0]
        elif not stays.ordered:
            gap = stays.left.plus(stays.right, -1)
            if stays.negated and gap.step(header) % 2 and self._is_regular(gap, loop):
                exit_test.max_trip_count = (1 << gap.width) - 1  # an odd step gets to every number
        elif not stays.negated:
            # Whatever the limit is, a step of one gets to it before it wraps around.
            for side, step in ((stays.left, 1), (stays.right, -1)):
                if side.step(header) == step and side.is_known(header):
                    exit_test.max_trip_count = stays.last_before_wrap(side, header)
                elif side.step(header) == step and self._is_regular(side, loop):
                    exit_test.max_trip_count = (1 << side.width) - 1

    def _is_regular(self, form: Linear, loop: Loop) -> bool:
        return all(term is loop.header or self.is_invariant(term, loop) for term in form.terms)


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
