"""What the reductions make of a module, and what every candidate keeps to."""

import hashlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.modules import EXAMPLES, assembled, compact
from support.programs import programs
from support.reductions import SHADER, Reducer, applied, each_alone, limits_for, opcodes
from support.tools import spirv_val

import spvopt
from spvopt.analysis.flow import flow_of
from spvopt.binary.reader import read_module
from spvopt.errors import InternalError
from spvopt.interpret.compare import DIFFERENT, compare
from spvopt.ir.annotations import name_of
from spvopt.reduce.candidates import count_opportunities, edited
from spvopt.reduce.finders import FINDERS
from spvopt.spec.opcodes import Op

HERE = Path(__file__).parent


@pytest.mark.parametrize("finder", FINDERS, ids=lambda finder: finder.name)
def test_each_opportunity_gives_a_valid_module_without_undef(finder):
    base = SHADER
    if finder.name in ("enter callees", "promote private variables"):
        base = applied("remove entry points", SHADER, slice(1, 2))
    candidates = list(each_alone(finder, base))  # which raises at an invalid one
    assert candidates
    assert not any(Op.Undef in opcodes(candidate) for candidate in candidates)
    assert spirv_val(candidates[-1], "--target-env", "vulkan1.0") == ""


@settings(max_examples=20)
@given(programs(size=8), st.randoms(use_true_random=True))
def test_any_chunks_in_any_order_keep_a_program_valid(program, random):
    binary = spvopt.assemble(program)
    limits = limits_for(binary)
    for finder in random.sample(FINDERS, 12):
        start = random.randint(0, count_opportunities(binary, limits, finder)) // 2
        chunk = slice(start, start + random.choice([1, 2, 5, 50]))
        if candidate := edited(binary, limits, finder, chunk):
            assert opcodes(candidate.binary).count(Op.Undef) <= opcodes(binary).count(Op.Undef)
            binary = candidate.binary
    assert spirv_val(binary, "--target-env", limits.rules.target_env.name) == ""


def multiplies_in_a_loop(binary):
    functions = read_module(binary).bodies()
    for function in functions:
        flow_of(function)
    return any(i.op == Op.IMul and i.block.loop for f in functions for i in f.instructions())


def subtraction_matters(binary):
    confused = spvopt.assemble(spvopt.disassemble(binary).replace("OpISub", "OpIAdd"))
    return (
        confused != binary
        and compare(binary, confused, 4, step_limit=500, coverage=0).status == DIFFERENT
    )


TESTS = {
    "anything": lambda binary: True,
    "subtracts": lambda binary: Op.ISub in opcodes(binary),
    "multiplies-in-a-loop": multiplies_in_a_loop,
    "subtraction-matters": subtraction_matters,
}


@pytest.mark.parametrize("name", TESTS)
def test_result(name, expect_file):
    assert TESTS[name](SHADER)
    reducer = Reducer(SHADER, TESTS[name])
    assert reducer.faults == []
    expect_file(HERE / f"{name}.expected", compact(reducer.result))


def test_a_shader_with_images_under_an_arbitrary_test():
    binary = (EXAMPLES / "tonemap.frag.spv").read_bytes()

    def is_interesting(candidate):
        return Op.SampledImage in opcodes(candidate) and hashlib.md5(candidate).digest()[0] % 4

    reducer = Reducer(binary, is_interesting)
    assert reducer.faults == []
    assert len(reducer.result) < len(binary) / 4
    assert not any(Op.Undef in opcodes(candidate) for candidate in reducer.tested)
    assert spirv_val(reducer.result, "--target-env", "vulkan1.0") == ""


def test_an_unset_local_becomes_undef_only_on_request():
    assert Op.Undef not in opcodes(applied("promote locals", SHADER))
    assert Op.Undef in opcodes(applied("promote locals", SHADER, allow_undef=True))


def test_an_undef_of_the_input_gains_no_users():
    text = spvopt.disassemble(SHADER).replace("%true = ", "%unset = OpUndef %int\n%true = ")
    module = read_module(applied("promote locals", spvopt.assemble(text)))
    assert Op.Undef in [inst.op for inst in module.globals]
    assert not [inst for inst in module.instructions() for arg in inst.args if arg.op == Op.Undef]


def test_a_target_function_is_all_that_changes():
    def outside(binary):
        before, rest = spvopt.disassemble(binary, header=False).split("%helper = OpFunction")
        return set((before + rest.partition("OpFunctionEnd")[2]).splitlines())

    (helper,) = [f for f in read_module(SHADER).functions if name_of(f) == "helper"]
    result = Reducer(SHADER, lambda binary: True, target_function=helper.id).result
    assert outside(SHADER) == outside(result)
    (helper,) = [f for f in read_module(result).functions if name_of(f) == "helper"]
    assert [inst.op for inst in helper.instructions()] == [Op.ReturnValue]


def test_a_pass_that_crashes_is_reported_and_the_rest_goes_on(monkeypatch):
    monkeypatch.setattr("spvopt.passes.tidy.strip.strip_debug", lambda *_: 1 / 0)
    reducer = Reducer(SHADER, lambda binary: True)
    assert {(name, type(fault)) for name, fault in reducer.faults} == {
        ("strip debug information", InternalError)
    }
    assert compact(reducer.result) == (HERE / "anything.expected").read_text("utf-8")


def test_members_go_through_nested_types_and_one_removal_a_struct(expect_file):
    binary = assembled((HERE / "members.spvasm").read_text("utf-8"))
    result = applied("remove single members", binary)
    assert spirv_val(result) == ""
    expect_file(HERE / "members.expected", compact(result))
