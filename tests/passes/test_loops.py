"""The passes that reshape loops fire where they should, and keep results everywhere."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.programs import check, programs
from support.programs.loops import LOOP_SHAPES

import spvopt

each_pass = pytest.mark.parametrize("flag", LOOP_SHAPES)


@each_pass
@settings(max_examples=5)
@given(data=st.data())
def test_fires_on_its_shape(flag, data):
    program = data.draw(programs(partial(LOOP_SHAPES[flag], fires=True), size=1))
    assert check(program, [flag]) != spvopt.assemble(program)


@each_pass
@settings(max_examples=25)
@given(data=st.data())
def test_keeps_results_on_near_misses(flag, data):
    check(data.draw(programs(LOOP_SHAPES[flag], size=2)), [flag])


@settings(max_examples=20)
@given(data=st.data(), flags=st.permutations([*LOOP_SHAPES, "--ssa-rewrite", "-O"]))
def test_keeps_results_after_the_others(flags, data):
    shapes = data.draw(st.lists(st.sampled_from(list(LOOP_SHAPES.values())), max_size=2))
    check(data.draw(programs(*shapes, size=3)), flags)


@pytest.mark.parametrize("flag", ["--loop-unroll-partial", "--loop-fusion", "--loop-fission"])
@pytest.mark.parametrize("value", ["0", "-1", "two"])
def test_needs_a_positive_number(flag, value):
    with pytest.raises(spvopt.Error, match=f"{flag}: bad value '{value}'"):
        spvopt.optimize(b"", [f"{flag}={value}"])
