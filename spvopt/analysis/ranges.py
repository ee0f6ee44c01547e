"""What an integer can be: its bounds as a signed and as an unsigned number, and its possible bits.

A value is followed a few operands back on demand, and narrowed by the tests that lead to the block
in which it is asked about.
"""

from __future__ import annotations

from spvopt.hints import Final, cast
from spvopt.ir.constants import scalar_value, signed, value_of
from spvopt.ir.core import Block, Instruction, block_of, resolve
from spvopt.ir.types import scalar_of, width_of
from spvopt.spec.classes import is_constant, opcode_table
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import SHIFT, has

_DEPTH: Final = 5
_MOST_TESTS: Final = 12  # of one value; earlier ones are forgotten
_MOST_JOINED: Final = 8

# Each comparison as `left < right` or `left <= right`: signed, operands swapped, strict.
ORDERINGS: Final = {
    Op.SLessThan: (True, False, True),
    Op.SLessThanEqual: (True, False, False),
    Op.SGreaterThan: (True, True, True),
    Op.SGreaterThanEqual: (True, True, False),
    Op.ULessThan: (False, False, True),
    Op.ULessThanEqual: (False, False, False),
    Op.UGreaterThan: (False, True, True),
    Op.UGreaterThanEqual: (False, True, False),
}


class Range:
    """Holds for every lane. Bounds that contradict each other mean that the code cannot run."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.bits = self.umax = (1 << width) - 1  # `bits` are those that may be set
        self.umin = 0
        self.smax = self.umax >> 1
        self.smin = -self.smax - 1

    def low(self, is_signed: bool) -> int:
        return self.smin if is_signed else self.umin

    def high(self, is_signed: bool) -> int:
        return self.smax if is_signed else self.umax

    def narrow(self, is_signed: bool, low: int, high: int) -> None:
        half = 1 << self.width - 1
        if is_signed:
            self.smin, self.smax = max(self.smin, low), min(self.smax, high)
            if self.smin >= 0:
                self.umin, self.umax = max(self.umin, self.smin), min(self.umax, self.smax)
        else:
            self.umin, self.umax = max(self.umin, low), min(self.umax, high)
        if self.umax < half:
            self.smin, self.smax = max(self.smin, self.umin), min(self.smax, self.umax)
            self.bits &= (1 << max(self.umax, 0).bit_length()) - 1

    def narrow_unless_wrapped(self, is_signed: bool, low: int, high: int) -> None:
        least = -(1 << self.width - 1) if is_signed else 0
        if least <= low and high < least + (1 << self.width):
            self.narrow(is_signed, low, high)

    def mask(self, bits: int) -> None:
        self.bits &= bits
        self.narrow(False, 0, self.bits)

    def join(self, ranges: list[Range]) -> None:
        """It is one of these."""
        first = ranges[0]
        bits, umin, umax, smin, smax = first.bits, first.umin, first.umax, first.smin, first.smax
        for one in ranges:
            bits |= one.bits
            umin, umax = min(umin, one.umin), max(umax, one.umax)
            smin, smax = min(smin, one.smin), max(smax, one.smax)
        self.mask(bits)
        self.narrow(False, umin, umax)
        self.narrow(True, smin, smax)

    def alignment(self) -> int:
        """The greatest power of two that divides it."""
        return self.bits & -self.bits or 1 << self.width


class _Test:
    """From `arm` on, `left` is at least `gap` below `right`."""

    def __init__(
        self, arm: Block, left: Instruction, right: Instruction, is_signed: bool, gap: int
    ) -> None:
        self.arm = arm
        self.left = left
        self.right = right
        self.is_signed = is_signed
        self.gap = gap


_NO_TESTS: Final[list[_Test]] = []


class Ranges:
    """For one walk that visits dominators first."""

    def __init__(self) -> None:
        self._block = Block()
        self._known: dict[Instruction, Range] = {}
        self._tests: dict[Instruction, list[_Test]] = {}

    def enter(self, block: Block) -> None:
        self._block = block
        if self._known:
            self._known = {}
        if len(block.predecessors) == 1 and len(block.predecessors[0].successors) == 2:
            end = block.predecessors[0].terminator
            if end.op == Op.BranchConditional:
                self._assume(resolve(end.args[0]), end.args[1] is block, _DEPTH)

    def _assume(self, condition: Instruction, truth: bool, depth: int) -> None:
        op = condition.op
        if op == (Op.LogicalAnd if truth else Op.LogicalOr) and depth:
            for part in condition.args:
                self._assume(resolve(part), truth, depth - 1)
        elif op in ORDERINGS:
            is_signed, swapped, strict = ORDERINGS[op]
            at = int(swapped == truth)
            self._add_test(condition.args[at], condition.args[1 - at], is_signed, strict == truth)
        elif op == (Op.IEqual if truth else Op.INotEqual):
            for at in (0, 1):
                self._add_test(condition.args[at], condition.args[1 - at], False, False)

    def _add_test(self, left: Instruction, right: Instruction, is_signed: bool, gap: bool) -> None:
        test = _Test(self._block, resolve(left), resolve(right), is_signed, int(gap))
        for value in (test.left, test.right):
            if value.op == Op.Undef:
                return
        for value in (test.left, test.right):
            if not is_constant(value.op):
                tests = self._tests.setdefault(value, [])
                tests.append(test)
                if len(tests) > _MOST_TESTS:
                    del tests[0]

    def _tests_of(self, value: Instruction, block: Block) -> list[_Test]:
        return [test for test in self._tests.get(value, _NO_TESTS) if test.arm.dominates(block)]

    def is_below(self, left: Instruction, right: Instruction, is_signed: bool, gap: int) -> bool:
        """Whether left + gap <= right."""
        if self.of(left).high(is_signed) + gap <= self.of(right).low(is_signed):
            return True
        for test in self._tests.get(left, _NO_TESTS):
            if test.left is left and test.right is right and test.is_signed == is_signed:
                if test.gap >= gap and test.arm.dominates(self._block):
                    return True
        return False

    def of(self, value: Instruction, depth: int = _DEPTH) -> Range:
        value = resolve(value)
        found = self._known.get(value)
        if found is not None:
            return found
        found = Range(width_of(value.type))
        if value.block is None:
            _of_constant(found, value)
        elif depth:
            self._derive(found, value, depth - 1)
        if value in self._tests and depth:
            for test in self._tests_of(value, self._block):
                side = test.is_signed
                if test.left is value:
                    high = self.of(test.right, depth - 1).high(side) - test.gap
                    found.narrow(side, found.low(side), high)
                else:
                    low = self.of(test.left, depth - 1).low(side) + test.gap
                    found.narrow(side, low, found.high(side))
        if depth:
            self._known[value] = found
        return found

    def _derive(self, found: Range, inst: Instruction, depth: int) -> None:
        op, args = inst.op, inst.args
        if inst.decorations and inst.has(Decoration.RelaxedPrecision):
            return  # it may be cut to 16 bits
        if op == Op.Phi:
            self._of_phi(found, inst, depth)
        elif op == Op.Select:
            found.join([self.of(args[1], depth), self.of(args[2], depth)])
        elif op in (Op.CompositeConstruct, Op.VectorShuffle):
            if len(args) <= _MOST_JOINED and 0xFFFFFFFF not in inst.literals:
                found.join([self.of(arg, depth) for arg in args])
        elif op in (Op.Bitcast, Op.CompositeExtract):
            source = scalar_of(args[0].type)
            is_plain = args[0].type.op in (Op.TypeInt, Op.TypeVector) and source.op == Op.TypeInt
            if is_plain and width_of(source) == found.width:
                found.join([self.of(args[0], depth)])
        elif op in (Op.UConvert, Op.SConvert):
            old, side = self.of(args[0], depth), op == Op.SConvert
            found.narrow_unless_wrapped(side, old.low(side), old.high(side))
        elif op == Op.BitCount:
            found.narrow(False, 0, width_of(args[0].type))
        elif op == Op.BitFieldUExtract:
            if 0 <= scalar_value(args[2]) < found.width:
                found.mask((1 << scalar_value(args[2])) - 1)
        elif op in (Glsl.UClamp, Glsl.SClamp):
            side, low, high = op == Glsl.SClamp, self.of(args[1], depth), self.of(args[2], depth)
            if low.high(side) <= high.low(side):
                found.narrow(side, low.low(side), high.high(side))
        elif _IS_BINARY[op]:
            _of_binary(found, op, self.of(args[0], depth), self.of(args[1], depth))

    def _of_phi(self, found: Range, phi: Instruction, depth: int) -> None:
        block, args = block_of(phi), phi.args
        if not any(block.dominates(cast(Block, source)) for source in args[1::2]):
            if 0 < len(args) <= 2 * _MOST_JOINED:
                found.join([self.of(value, depth) for value in args[::2]])
            return
        if len(args) != 4:
            return
        back = 0 if block.dominates(cast(Block, args[1])) else 2
        step = resolve(args[back])
        if step.op != Op.IAdd or resolve(step.args[0]) is not phi or step.decorations:
            return
        # A counter that a test keeps from wrapping around never falls below its start.
        amount = scalar_value(resolve(step.args[1]))
        for test in self._tests_of(phi, block_of(step)):
            side = test.is_signed
            limit = Range(found.width)
            _of_constant(limit, resolve(test.right))
            stays = limit.high(side) - test.gap + amount <= Range(found.width).high(side)
            if test.left is phi and 0 < amount < 1 << found.width - 1 and stays:
                found.narrow(side, self.of(args[2 - back], depth).low(side), found.high(side))


def _of_constant(found: Range, inst: Instruction) -> None:
    value = value_of(inst) if inst.block is None else None
    if isinstance(value, int):
        found.bits = found.umin = found.umax = value
        found.smin = found.smax = signed(value, found.width)
    elif value is not None:
        lanes = [cast(int, lane) for lane in value]
        found.bits = 0
        for lane in lanes:
            found.bits |= lane
        found.umin, found.umax = min(lanes), max(lanes)
        lanes = [signed(lane, found.width) for lane in lanes]
        found.smin, found.smax = min(lanes), max(lanes)


# fmt: off
_IS_BINARY: Final = opcode_table((1, [
    Op.IAdd, Op.ISub, Op.IMul, Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.SRem, Op.BitwiseAnd,
    Op.BitwiseOr, Op.BitwiseXor, Op.ShiftLeftLogical, Op.ShiftRightLogical,
    Op.ShiftRightArithmetic, Glsl.UMin, Glsl.UMax, Glsl.SMin, Glsl.SMax,
]))
# fmt: on


def _of_binary(found: Range, op: int, x: Range, y: Range) -> None:
    if op == Op.BitwiseAnd:
        found.mask(x.bits & y.bits)
        found.narrow(False, 0, min(x.umax, y.umax))
    elif op in (Op.BitwiseOr, Op.BitwiseXor):
        found.mask(x.bits | y.bits)
        found.narrow(False, max(x.umin, y.umin) if op == Op.BitwiseOr else 0, found.umax)
    elif op in (Op.IAdd, Op.ISub, Op.IMul):
        _of_arithmetic(found, op, x, y)
    elif has(op, SHIFT):
        if 0 <= y.umin <= y.umax < found.width:
            _of_shift(found, op, x, y.umin, y.umax)
    elif op in (Glsl.UMin, Glsl.SMin):
        side = op == Glsl.SMin
        found.narrow(side, min(x.low(side), y.low(side)), min(x.high(side), y.high(side)))
    elif op in (Glsl.UMax, Glsl.SMax):
        side = op == Glsl.SMax
        found.narrow(side, max(x.low(side), y.low(side)), max(x.high(side), y.high(side)))
    elif y.umin > 0 and y.umax > 0 and (op in (Op.UDiv, Op.UMod) or min(x.smin, y.smin) >= 0):
        if op in (Op.UDiv, Op.SDiv):
            found.narrow(False, x.umin // y.umax, x.umax // y.umin)
        else:
            found.narrow(False, 0, min(x.umax, y.umax - 1))


def _of_arithmetic(found: Range, op: int, x: Range, y: Range) -> None:
    for side in (False, True):
        low, high, other_low, other_high = x.low(side), x.high(side), y.low(side), y.high(side)
        if op == Op.IAdd:
            found.narrow_unless_wrapped(side, low + other_low, high + other_high)
        elif op == Op.ISub:
            found.narrow_unless_wrapped(side, low - other_high, high - other_low)
        elif low >= 0 and other_low >= 0:
            found.narrow_unless_wrapped(side, low * other_low, high * other_high)
    first, second = x.alignment(), y.alignment()
    found.mask(-(first * second if op == Op.IMul else min(first, second)))


def _of_shift(found: Range, op: int, x: Range, least: int, most: int) -> None:
    if op == Op.ShiftLeftLogical:
        found.mask(x.bits << least if least == most else -(x.alignment() << least))
        found.narrow_unless_wrapped(False, x.umin << least, x.umax << most)
    elif op == Op.ShiftRightLogical or x.smin >= 0:
        found.narrow(False, x.umin >> most, x.umax >> least)
        if least == most:
            found.mask(x.bits >> least)
    else:
        found.narrow(True, x.smin >> least, max(x.smax >> least, -1))
