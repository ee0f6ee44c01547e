"""Any sequence of passes keeps a generated program valid, and keeps its results.

For a long run: SPVOPT_EXAMPLES=20000 pytest tests/interpret/test_generated_programs.py -k results
"""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.programs import check, flag_sequences, programs
from support.programs.loops import LOOP_SHAPES
from support.tools import spirv_val

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
EXAMPLES = int(os.environ.get("SPVOPT_EXAMPLES", "0"))
LOOPS = st.lists(st.sampled_from(list(LOOP_SHAPES.values())), max_size=1)


@settings(**{"max_examples": EXAMPLES, "derandomize": False} if EXAMPLES else {})
@given(LOOPS.flatmap(lambda shapes: programs(*shapes)), flag_sequences())
def test_passes_keep_results(program, flags):
    check(program, flags)


@settings(max_examples=15)
@given(programs(size=8), flag_sequences())
def test_spirv_val_accepts_the_output(program, flags):
    assert spirv_val(check(program, flags, runs=1), "--target-env", "vulkan1.3") == ""
