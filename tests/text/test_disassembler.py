import random
import re
from pathlib import Path

import pytest
from support.grammar_modules import drawn_module, grammar
from support.modules import EXAMPLES, compact
from support.tools import run_tool

import spvopt
from spvopt.binary.reader import read_stream
from spvopt.spec.opcodes import Op
from spvopt.text.disassembler import Printer

HERE = Path(__file__).parent
LOOP = spvopt.assemble((HERE / "loop.spvasm").read_text())
each_example = pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.spv")), ids=lambda p: p.name)


def results(text):
    return re.findall(r"^ *%(\w+) =", spvopt.disassemble(spvopt.assemble(text)), re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain", {}),
        ("bare", {"raw_ids": True, "header": False, "indent": False, "offsets": True}),
        ("readable", {"comments": True, "nested_indent": True, "reorder_blocks": True}),
    ],
)
def test_layout(name, options, expect_file):
    expect_file(HERE / f"loop.{name}.expected", spvopt.disassemble(LOOP, **options))


def test_friendly_names():
    text = """OpDecorate %id BuiltIn WorkgroupId
        %f = OpTypeFloat 32  %v = OpTypeVector %f 3  %m = OpTypeMatrix %v 2  %i = OpTypeInt 8 0
        %two = OpConstant %i 2  %a = OpTypeArray %m %two  %s = OpTypeStruct %a
        %p = OpTypePointer Input %s  %c = OpConstant %f -1.5  %id = OpVariable %p Input"""
    assert results(text) == [
        "float", "v3float", "mat2v3float", "uchar", "uchar_2", "_arr_mat2v3float_uchar_2",
        "_struct_8", "_ptr_Input__struct_8", "float_n1_5", "gl_WorkGroupID",
    ]  # fmt: skip


def test_names_never_collide():
    text = """OpName %a "x.y" OpName %b "x_y" OpName %c "x_y_0" OpName %d "5"
        %a = OpLabel %b = OpLabel %c = OpLabel %d = OpLabel %e = OpLabel"""
    assert results(text) == ["x_y", "x_y_0", "x_y_0_0", "5", "5_0"]


def test_names_of_deeply_nested_types_stay_short():
    arrays = [f"%t{depth + 1} = OpTypeRuntimeArray %t{depth}" for depth in range(300)]
    assert max(map(len, results("%t0 = OpTypeBool " + " ".join(arrays)))) < 600


def test_renumbered_text_does_not_depend_on_ids():
    text = "%5 = OpTypeStruct %9 = OpTypeFunction %5"
    assert compact(spvopt.assemble(text, preserve_numeric_ids=True)) == compact(
        spvopt.assemble(text)
    )


def test_one_instruction():
    stream = read_stream(LOOP)
    (add,) = (inst for inst in stream.instructions if inst.op == Op.IAdd)
    assert Printer(stream).line(add) == "%next = OpIAdd %int %i %int_1"


def test_colour_adds_only_colour():
    options = {"comments": True, "offsets": True}
    coloured = spvopt.disassemble(LOOP, colour=True, **options)
    assert "\x1b[33m%int\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == spvopt.disassemble(LOOP, **options)


def test_a_string_cannot_steer_the_terminal():
    binary = spvopt.assemble('%s = OpString "\x1b[2J"')
    assert "\x1b[2J" not in spvopt.disassemble(binary, colour=True)


def test_a_string_cannot_leave_a_comment():
    binary = spvopt.assemble('OpDecorateString %a UserSemantic "\nOpKill" %a = OpTypeBool')
    assert spvopt.assemble(spvopt.disassemble(binary, comments=True)) == binary


def test_undefined_ids_are_listed():
    text = "OpDecorate %1 Flat\nOpStore %2 %3\n"
    assert spvopt.disassemble(spvopt.assemble(text), header=False, indent=False) == text


def test_unknown_instructions_are_listed_on_request():
    text = '%1 = OpExtInstImport "GLSL.std.450"\nOpUnknown(999, 2) 7\nOpUnknown(12, 5) 2 3 1 99\n'
    binary = spvopt.assemble(text)
    assert spvopt.disassemble(binary, header=False, indent=False, unknown_opcodes=True) == text
    with pytest.raises(spvopt.Error, match="word 11: opcode 999 is not in the grammar"):
        spvopt.disassemble(binary)


@each_example
def test_same_text_and_words_as_the_khronos_tools(path):
    text = run_tool("spirv-dis", "--no-header", str(path))
    assert spvopt.disassemble(path.read_bytes(), header=False) == text.decode()
    assert (
        spvopt.assemble(text.decode())[12:] == run_tool("spirv-as", "-", "-o", "-", data=text)[12:]
    )


def test_spirv_as_reads_our_literals_and_operands():
    wanted = (Op.Constant, Op.Switch, Op.Name, Op.SpecConstantOp, Op.Store, Op.ImageFetch)
    entries = [entry for entry in grammar()["instructions"] if entry["opcode"] in wanted]
    binary = drawn_module(random.Random(2), entries * 60)
    text = spvopt.disassemble(binary, raw_ids=True).encode(errors="surrogateescape")
    theirs = run_tool("spirv-as", "--preserve-numeric-ids", "-", "-o", "-", data=text)
    assert theirs[20:] == binary[20:]
