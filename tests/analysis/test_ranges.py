"""A value always lies in the range that is claimed for it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.modules import assembled

from spvopt.analysis.ranges import Ranges
from spvopt.binary.reader import read_module
from spvopt.evaluate.operations import evaluate
from spvopt.ir.constants import signed
from spvopt.ir.core import Block, Instruction
from spvopt.rules.patterns import opcode_of

BINARY = """IAdd ISub IMul UDiv SDiv UMod SMod SRem BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical
    ShiftRightLogical ShiftRightArithmetic UMin UMax SMin SMax"""
BOUNDING = ["BitwiseAnd", "BitwiseOr", "UMin", "SMax", "SMin", "ShiftRightArithmetic", "IAdd"]
NUMBERS = st.sampled_from([0, 1, 2, 3, 4, 7, 8, 15, 16, 100, 127, 128, 129, 240, 252, 255])
BOUNDS = st.lists(st.tuples(st.sampled_from(BOUNDING), NUMBERS), max_size=2)


@pytest.mark.parametrize("name", BINARY.split())
@given(BOUNDS, BOUNDS)
def test_every_result_is_in_range(name, first, second):
    module = read_module(assembled("OpCapability Shader\nOpMemoryModel Logical GLSL450"))
    byte, block = module.types.integer(8), Block()

    def apply(name, left, right):
        op = opcode_of(name)
        values = {evaluate(op, byte, [byte, byte], [x, y]) for x in left[1] for y in right[1]}
        return block.append(Instruction(op, byte, [left[0], right[0]])), values - {None}

    def bounded(steps):
        value = (
            Instruction(opcode_of("FunctionParameter"), byte, []),
            {*range(0, 256, 17), 127, 128},
        )
        for step, number in steps:
            value = apply(step, value, (module.constants.scalar(byte, number), {number}))
        return value

    result, values = apply(name, bounded(first), bounded(second))
    claimed = Ranges().of(result)
    for value in values:
        assert claimed.umin <= value <= claimed.umax
        assert claimed.smin <= signed(value, 8) <= claimed.smax
        assert not value & ~claimed.bits
