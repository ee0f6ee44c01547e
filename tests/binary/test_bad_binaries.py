"""Each kind of broken binary gets one message that says what and where."""

import struct
import tracemalloc

import pytest
from support.modules import assembled

import spvopt
from spvopt.binary.reader import MAX_INPUT_BYTES, read_module, read_stream
from spvopt.binary.writer import write_stream
from spvopt.errors import UnsupportedError
from spvopt.spec.opcodes import GRAMMAR_VERSION

EMPTY = spvopt.assemble("")
FUNCTION = "%v = OpTypeVoid %t = OpTypeFunction %v %f = OpFunction %v None %t "


def with_header_word(binary, index, word):
    return binary[: index * 4] + struct.pack("<I", word) + binary[index * 4 + 4 :]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the input is empty"),
        (b"\x7fELF" + bytes(16), "not a SPIR-V module: word 0 is 0x464c457f, not 0x07230203"),
        (EMPTY[:12], "word 3: the module is cut short in its five-word header"),
        (EMPTY + b"\x11", "word 5: the module is cut short in the middle of a word"),
        (with_header_word(EMPTY, 1, 99), "word 1: 0x00000063 is not a version of SPIR-V"),
        (
            with_header_word(spvopt.assemble("%a = OpTypeVoid"), 3, 1),
            "word 5, OpTypeVoid: id %1 is not between 1 and the id bound, 1",
        ),
    ],
)
def test_bad_header_or_length(data, message):
    with pytest.raises(spvopt.Error) as refusal:
        read_module(data)
    assert str(refusal.value) == message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("!0x00000011", "word 5, OpCapability: the word count is zero"),
        ("!0x00040011 1", "word 5, OpCapability: the module is cut short: 2 more words are needed"),
        ("OpExtension !0x41414141", "word 5, OpExtension: a string has no terminator"),
        ('OpNop OpName %a "a"', "word 6, OpName: id %1 is used but never defined"),
        ("%a = OpTypeVoid %a = OpTypeBool", "word 7, OpTypeBool: id %1 is defined twice"),
        ("!0x00020013 0", "word 5, OpTypeVoid: id %0 is not between 1 and the id bound, 1"),
        ("!0x00010013", "word 5, OpTypeVoid: the result id is missing"),
        ("!0x0002000e 0", "word 5, OpMemoryModel: an operand is missing: expected MemoryModel"),
        (
            "OpCapability !1 2 3",
            "word 5, OpCapability: 2 words are left over after the last operand",
        ),
        (
            "%l = OpTypeInt 64 0 %c = OpConstant %l !1",
            "word 9, OpConstant: a number is shorter than its type",
        ),
        ("%l = OpLabel", "word 5: OpLabel stands outside a function"),
        (FUNCTION, "word 10: OpFunction has no OpFunctionEnd"),
        (
            FUNCTION + "%l = OpLabel OpFunctionEnd",
            "word 15: OpLabel starts a block that has no terminator",
        ),
        (
            FUNCTION + "%l = OpLabel OpBranch %v OpFunctionEnd",
            "word 17: OpBranch needs a label, but %1 is OpTypeVoid",
        ),
    ],
)
def test_bad_instruction(text, message):
    with pytest.raises(spvopt.Error) as refusal:
        read_module(spvopt.assemble(text))
    assert str(refusal.value) == message


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("OpUnknown(999, 1)", "opcode 999"),
        ("OpUnknown(7004, 1)", "opcode 7004"),
        ("OpCapability !999999", "Capability 999999"),
        ("%a = OpTypeVoid OpStore %a %a !0x40000000", "MemoryAccess 1073741824"),
        ('%s = OpExtInstImport "OpenCL.std" %a = OpExtInst %s %s !999', "instruction 999 of"),
    ],
)
def test_what_the_grammar_lacks_is_named_with_its_version(text, what):
    with pytest.raises(UnsupportedError, match=f"{what}.*{GRAMMAR_VERSION}"):
        read_stream(spvopt.assemble(text))


def test_oversized_input_is_refused():
    with pytest.raises(spvopt.Error, match="larger than the limit of 256 MiB"):
        read_stream(bytes(MAX_INPUT_BYTES + 4))


def test_a_huge_bound_allocates_nothing():
    binary = assembled("; Include: compute\n; Include: types\n; Include: main")
    binary = with_header_word(binary, 3, 0xFFFFFFF0)
    tracemalloc.start()
    try:
        assert write_stream(read_stream(binary), 0xFFFFFFFF) == binary
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
