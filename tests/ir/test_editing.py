"""What passes count on when they edit a module."""

import pytest
from support.modules import assembled, compact

import spvopt
from spvopt.binary.reader import read_module
from spvopt.ir.annotations import decoration_value, name_of, undecorate
from spvopt.ir.clone import Cloner
from spvopt.ir.constants import scalar_value
from spvopt.passes.finish import finish_module, write_module
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

SHADER = """
; Include: compute
%file = OpString "a.comp"
OpName %sum "sum"
OpName %square "square"
OpName %copy "copy"
OpDecorate %group RelaxedPrecision
OpDecorate %group NoContraction
%group = OpDecorationGroup
OpGroupDecorate %group %sum %square
OpDecorate %size SpecId 7
; Include: types
%one = OpConstant %float 1
%size = OpSpecConstant %uint 4
%main = OpFunction %void None %void_function
%entry = OpLabel
OpLine %file 3 0
%sum = OpFAdd %float %one %one
%square = OpFMul %float %sum %sum
%copy = OpCopyObject %float %square
OpReturn
OpFunctionEnd
"""


@pytest.fixture
def module():
    return read_module(assembled(SHADER))


def body(module):
    return module.functions[0].blocks[0].body


def lines(module):
    finish_module(module)
    return compact(write_module(module)).splitlines()


def test_a_chain_of_replacements_takes_effect_at_settling(module):
    sum, square, copy = body(module)
    square.replace_with(sum)
    sum.replace_with(sum.args[0])
    assert copy.args == [square]
    written = lines(module)
    assert "%copy = OpCopyObject %float %float_1" in written
    assert not [line for line in written if "%sum" in line or "%square" in line]


def test_a_line_outlives_the_instruction_that_followed_its_marker(module):
    sum = body(module)[0]
    sum.replace_with(sum.args[0])
    written = lines(module)
    assert written[written.index("%square = OpFMul %float %float_1 %float_1") - 1].endswith(" 3 0")


def test_a_use_of_what_was_removed_is_an_internal_error(module):
    body(module)[0].remove()
    with pytest.raises(spvopt.InternalError, match="no longer in the module"):
        lines(module)


def test_grouped_decorations_are_seen_on_their_targets(module):
    assert [inst.has(Decoration.NoContraction) for inst in body(module)] == [True, True, False]


def test_a_target_that_loses_part_of_a_group_leaves_it(module):
    assert undecorate(body(module)[0], Decoration.RelaxedPrecision)
    written = [line for line in lines(module) if "Decorate" in line]
    assert [line for line in written if "%sum" in line] == ["OpDecorate %sum NoContraction"]
    assert any(line.startswith("OpGroupDecorate") and "%square" in line for line in written)


def test_types_and_constants_are_declared_once(module):
    count = len(module.globals)
    assert module.constants.scalar(module.types.floating(), 0x3F800000) is body(module)[0].args[0]
    assert len(module.globals) == count
    short = module.types.integer(16, signed=True)
    assert module.constants.scalar(short, -2) is module.constants.scalar(short, 0xFFFE)
    assert scalar_value(module.constants.scalar(short, -2)) == 0xFFFE
    assert lines(module).count("%short_n2 = OpConstant %short -2") == 1


def test_a_specialization_constant_is_not_taken_for_its_default(module):
    (size,) = (inst for inst in module.globals if inst.op == Op.SpecConstant)
    assert decoration_value(size, Decoration.SpecId) == 7
    assert module.constants.uint(4) is not size


def test_a_global_is_written_after_what_it_needs(module):
    module.globals.reverse()
    written = lines(module)
    assert written.index("%float = OpTypeFloat 32") < written.index(
        "%float_1 = OpConstant %float 1"
    )


def test_a_clone_uses_its_own_values_and_keeps_decorations_and_names(module):
    (block,) = Cloner().blocks(module.functions[0].blocks)
    sum, square, _ = block.body
    assert sum is not body(module)[0]
    assert square.args == [sum, sum]
    assert square.has(Decoration.NoContraction)
    assert (name_of(body(module)[1]), name_of(square)) == ("square", "square")


def test_new_ids_fill_gaps_when_the_bound_is_reached(module):
    copy = body(module)[2]
    copy.remove()
    module.constants.uint(9)
    finish_module(module)
    text = spvopt.disassemble(write_module(module, module.bound), raw_ids=True)
    assert f"%{copy.id} = OpConstant" in text
    module.constants.uint(10)
    with pytest.raises(spvopt.Error, match="--max-id-bound"):
        write_module(module, module.bound)


def test_writing_changes_nothing_that_is_written_later(module):
    module.constants.uint(9)
    finish_module(module)
    assert write_module(module) == write_module(module)
