"""What the analysis of loops claims, against running them. Eight bits wrap around often."""

import operator
import re

from hypothesis import given, settings
from hypothesis import strategies as st

import spvopt
from spvopt.analysis.dependences import EARLIER, LATER, SAME, Dependences, accesses_in
from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import flow_of
from spvopt.analysis.induction import NEVER, induction_of
from spvopt.analysis.loops import Loop
from spvopt.binary.reader import read_module

ORDERS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
comparisons = st.sampled_from(["IEqual", "INotEqual", *(s + o for s in "US" for o in ORDERS)])
numbers = st.one_of(st.sampled_from([0, 1, 2, 127, 128, 254, 255]), st.integers(0, 255))


def holds(comparison, left, right):
    if comparison[0] == "I":
        return (left == right) == (comparison == "IEqual")
    bias = 128 if comparison[0] == "S" else 0
    return ORDERS[comparison[1:]](left ^ bias, right ^ bias)


def run(first, step, stays, limit):
    """The counter's value in each iteration; there are 600 if the loop does not end."""
    values = []
    while len(values) < 600 and holds(stays, first, limit):
        values.append(first)
        first = (first + step) % 256
    return values


def analyse(first, step, stays, limit, body=""):
    """`limit` may be `unknown`, and each byte N is %bN."""
    used = {first, step, limit, 255, *map(int, re.findall(r"%b(\d+)", body))} - {"unknown"}
    constants = "\n".join(f"%b{number} = OpConstant %byte {number}" for number in sorted(used))
    text = f"""
        OpCapability Shader
        OpCapability Int8
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        %void = OpTypeVoid
        %bool = OpTypeBool
        %byte = OpTypeInt 8 0
        {constants}
        %array = OpTypeArray %byte %b255
        %whole = OpTypePointer Function %array
        %element = OpTypePointer Function %byte
        %type = OpTypeFunction %void %byte
        %function = OpFunction %void None %type
        %bunknown = OpFunctionParameter %byte
        %entry = OpLabel
        %memory = OpVariable %whole Function
        OpBranch %header
        %header = OpLabel
        %i = OpPhi %byte %b{first} %entry %next %body
        %stays = Op{stays} %bool %i %b{limit}
        OpLoopMerge %merge %body None
        OpBranchConditional %stays %body %merge
        %body = OpLabel
        {body}
        %next = OpIAdd %byte %i %b{step}
        OpBranch %header
        %merge = OpLabel
        OpReturn
        OpFunctionEnd
    """
    module = read_module(spvopt.assemble(text))
    function, effects = module.functions[0], Effects(module)
    loop = Loop(flow_of(function), function.blocks[1])
    return loop, induction_of(function, effects), effects


@settings(max_examples=100)
@given(numbers, numbers, comparisons, numbers, st.booleans())
def test_counts_are_exact_and_bounds_hold(first, step, stays, limit, is_known):
    loop, induction, _ = analyse(first, step, stays, limit if is_known else "unknown")
    exit_test, count = induction.exit_test(loop), len(run(first, step, stays, limit))
    assert exit_test.trip_count in (-1, count)
    assert count <= exit_test.max_trip_count
    assert count < 600 or exit_test.max_trip_count == NEVER
    if is_known and (stays == "INotEqual" or (step == 1 and stays.endswith("LessThan"))):
        assert exit_test.trip_count == (count if count < 600 else -1)


@settings(max_examples=100)
@given(numbers, numbers, comparisons, numbers)
def test_outcomes_hold_up_to_their_horizon(first, step, comparison, bound):
    body = f"%condition = Op{comparison} %bool %b{bound} %i"
    loop, induction, _ = analyse(first, step, "INotEqual", "unknown", body)
    outcome = induction.outcome(loop.latch.body[0], loop)
    for iteration in range(min(outcome.horizon, 600) + 1):
        assert outcome.at(iteration) == holds(comparison, bound, (first + step * iteration) % 256)


@settings(max_examples=100)
@given(numbers, numbers, numbers, st.one_of(st.none(), numbers), numbers)
def test_no_dependence_is_missed(limit, factor, offset, other_factor, other_offset):
    indexes = [(factor, offset), (factor if other_factor is None else other_factor, other_offset)]
    body = "".join(
        f"""%scaled{at} = OpIMul %byte %i %b{times}
            %index{at} = OpIAdd %byte %scaled{at} %b{plus}
            %pointer{at} = OpAccessChain %element %memory %index{at}
            OpStore %pointer{at} %i
        """
        for at, (times, plus) in enumerate(indexes)
    )
    loop, induction, effects = analyse(0, 1, "ULessThan", limit, body)
    found = Dependences(induction, loop, loop).directions(*accesses_in(loop, effects))
    one, other = ([(times * i + plus) % 256 for i in range(limit)] for times, plus in indexes)
    meetings = {i - j for i, x in enumerate(one) for j, y in enumerate(other) if x == y}
    real = sum({EARLIER if gap < 0 else LATER if gap else SAME for gap in meetings})
    assert found & real == real
    if other_factor is None and limit:
        assert found == real
