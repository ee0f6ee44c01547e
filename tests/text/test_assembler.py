import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.modules import EXAMPLES

import spvopt
from spvopt.text.numbers import DOUBLE, FLOAT

TYPES = {
    "char": "Int 8 1", "ushort": "Int 16 0", "int": "Int 32 1", "uint": "Int 32 0",
    "long": "Int 64 1", "half": "Float 16", "float": "Float 32", "double": "Float 64",
    "bfloat": "Float 16 BFloat16KHR", "e4m3": "Float 8 Float8E4M3EXT", "quad": "Float 128",
    "e2m1": "Float 4 Float4E2M1EXT", "e3m2": "Float 6 Float6E3M2EXT",
    "e8m0": "Float 8 Float8UnsignedE8M0EXT", "mxint8": "Float 8 MXInt8EXT",
}  # fmt: skip


def words(text, **options):
    binary = spvopt.assemble(text, **options)
    return list(struct.unpack(f"<{len(binary) // 4}I", binary))


def constant(type, literal):
    return f"%t = OpType{TYPES[type]}\n%c = OpConstant %t {literal}"


@pytest.mark.parametrize(
    ("type", "literal", "encoded", "spelt"),
    [
        ("char", "-128", [0xFFFFFF80], "-128"),
        ("char", "0xff", [0xFFFFFFFF], "-1"),
        ("char", "!255", [255], "!0x000000ff"),
        ("ushort", "0xFFFF", [0xFFFF], "65535"),
        ("int", "+5", [5], "5"),
        ("int", "-0x10", [0xFFFFFFF0], "-16"),
        ("uint", "010", [8], "8"),
        ("long", "-4294967296", [0, 0xFFFFFFFF], "-4294967296"),
        ("float", "0.1", [0x3DCCCCCD], "0.100000001"),
        ("float", ".5e1", [0x40A00000], "5"),
        ("float", "-0", [0x80000000], "-0"),
        ("float", "1e-999999999999", [0], "0"),
        ("float", "16777217", [0x4B800000], "16777216"),
        ("float", "16777217.0000000000001", [0x4B800001], "16777218"),
        ("float", "3.4028235e38", [0x7F7FFFFF], "3.40282347e+38"),
        ("float", "0x1p-149", [1], "0x1p-149"),
        ("float", "0x1.ffffffp+0", [0x3FFFFFFF], "1.99999988"),
        ("float", "-0x1p+128", [0xFF800000], "-0x1p+128"),
        ("float", "0x1p+999999999", [0x7F800000], "0x1p+128"),
        ("float", "0x1.000002p+128", [0x7F800001], "0x1.000002p+128"),
        ("half", "0.3", [0x34CC], "0x1.33p-2"),
        ("half", "0", [0], "0x0p+0"),
        ("half", "0x1.8p+16", [0x7E00], "0x1.8p+16"),
        ("double", "0.1", [0x9999999A, 0x3FB99999], "0.10000000000000001"),
        ("double", "5e-324", [1, 0], "0x1p-1074"),
        ("bfloat", "0.3", [0x3E99], "0x1.32p-2"),
        ("e4m3", "448", [0x7E], "0x1.cp+8"),
        ("e2m1", "-6", [0xF], "-0x1.8p+2"),
        ("e2m1", "1.3", [0x2], "0x1p+0"),
        ("e3m2", "28", [0x1F], "0x1.cp+4"),
        ("e8m0", "1", [0x7F], "0x1p+0"),
        ("e8m0", "!255", [0xFF], "!0x000000ff"),
        ("mxint8", "-1.5", [0xA0], "-0x1.8p+0"),
        ("mxint8", "0", [0], "0x0p+0"),
        ("quad", "!1 2 3 4", [1, 2, 3, 4], "!0x00000001 !0x00000002 !0x00000003 !0x00000004"),
    ],
)
def test_literal(type, literal, encoded, spelt):
    text = constant(type, literal)
    assert words(text)[-len(encoded) - 1 :] == [2, *encoded]
    listing = spvopt.disassemble(spvopt.assemble(text), raw_ids=True)
    assert listing.endswith(f"%2 = OpConstant %1 {spelt}\n")


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(-1e38, 1e38))
def test_decimals_round_as_the_machine_does(wide, narrow):
    assert DOUBLE.parse(repr(wide)) == struct.unpack("<2I", struct.pack("<d", wide))
    assert FLOAT.parse(f"{narrow:.160e}") == struct.unpack("<I", struct.pack("<f", narrow))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!0x00020011 !1", [0x20011, 1]),
        ('!262187 %a "ab" 1.5 -3 OpNop', [262187, 1, 0x6261, 0x3FC00000, 0xFFFFFFFD, 0x10000]),
        ("%a = OpVariable !9 7", [0x4003B, 9, 1, 7]),
        ("OpCapability Shader !0x10000", [0x20011, 1, 0x10000]),
        ('OpUnknown(999, 3) %a "b"', [0x303E7, 1, 0x62]),
        ("OpStore %a %b Aligned|Volatile 4", [0x5003E, 1, 2, 3, 4]),
        ('OpName %a "\\"\\\\\\n" ; a "comment', [0x30005, 1, 0x6E5C22]),
        ("%a=OpTypeVoid;comment\n%b\n=\nOpTypeBool", [0x20013, 1, 0x20014, 2]),
        ('OpDecorateStringGOOGLE %a HlslSemanticGOOGLE ""', [0x41600, 1, 5635, 0]),
    ],
)
def test_instruction(text, expected):
    assert words(text)[5:] == expected


def test_cases_are_as_wide_as_the_selector():
    text = "%long = OpTypeInt 64 1 %x = OpUndef %long OpSwitch %x %a -2 %b"
    assert words(text)[-5:] == [2, 3, 0xFFFFFFFE, 0xFFFFFFFF, 4]


def test_numeric_ids_are_kept_on_request():
    text = "%a = OpTypeStruct %9 %1 %b"
    assert words(text)[3:] == [5, 0, 0x5001E, 1, 2, 3, 4]
    assert words(text, preserve_numeric_ids=True)[3:] == [10, 0, 0x5001E, 2, 9, 1, 3]


@pytest.mark.parametrize(
    ("text", "version", "word"),
    [
        ("OpNop", None, 0x10600),
        ("; SPIR-V\n; Version: 1.3\nOpNop", None, 0x10300),
        ("; Version: 1.3\nOpNop", "1.1", 0x10100),
        ("OpNop", "vulkan1.2", 0x10500),
        ('%s = OpString "\n; Version: 1.3\n"', None, 0x10600),
    ],
)
def test_version(text, version, word):
    assert words(text, version=version)[1] == word


def test_unknown_version_is_refused():
    with pytest.raises(spvopt.Error, match=r"'2\.0' is no version"):
        spvopt.assemble("", "2.0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OpNop\n  OpCapabilty Shader", "2:3: 'OpCapabilty': unknown opcode; did you mean OpCapa"),
        ("OpCapability shader", "1:14: 'shader': unknown Capability; did you mean Shader?"),
        ("OpCapability Shader Kernel", "1:21: 'Kernel': OpCapability takes no more operands"),
        ("OpMemoryModel Logical\nOpNop", "1:1: OpMemoryModel lacks an operand: expected MemoryM"),
        ("OpDecorate %a Location", "1:1: OpDecorate lacks an operand: expected a number"),
        ("OpTypeVoid", "1:1: 'OpTypeVoid': it has a result, so write `%name = OpTypeVoid`"),
        ("%a = OpReturn", "1:6: 'OpReturn': it has no result to call %a"),
        ("%a OpTypeVoid", "1:4: 'OpTypeVoid': expected '='"),
        ("%a =", "1:4: '=': the text ends here"),
        ("%a = OpUndef", "1:6: 'OpUndef': the result type is missing"),
        ("\x1b[34m%a", "1:1: the text has a terminal's colour codes"),
        ("hello", "1:1: 'hello': expected an opcode or a result id"),
        ("OpBranch %a.b", "1:10: '%a.b': expected an id"),
        ("OpName %a b", "1:11: 'b': expected a string"),
        ('OpName %a "b\nOpNop', "1:11: this string is never closed"),
        ('OpName %a "b\0"', "1:11: '\"b\\x00\"': a string cannot hold a zero byte"),
        ('OpName %a "\ud800"', "1:11: "),
        ('%s = OpString "a\nb" 1', "2:4: '1': OpString takes no more operands"),
        (constant("char", "128"), "2:20: '128': out of range for a signed 8-bit integer"),
        (constant("uint", "-1"), "2:20: '-1': out of range for an unsigned 32-bit integer"),
        (constant("int", "1.0"), "2:20: '1.0': expected a signed 32-bit integer"),
        (constant("half", "70000"), "2:20: '70000': out of range for a 16-bit float"),
        (constant("float", "1e39"), "2:20: '1e39': out of range for a 32-bit float"),
        (constant("float", "inf"), "2:20: 'inf': expected a 32-bit float (infinity is 0x1p+128,"),
        ("%c = OpConstant %t 1", "1:20: '1': a number needs an integer or float type"),
        ('%s = OpExtInstImport "GLSL"', "1:22: '\"GLSL\"': unknown extended instruction set"),
        ("%a = OpExtInst %t %s Sin", "1:19: '%s': not an earlier OpExtInstImport"),
        ("OpStore !1 %a Volatile", "1:15: 'Volatile': expected a number, a string or an id"),
        ("OpUnknown(9, 3) 1", "1:1: OpUnknown has 2 words, not 3"),
        ("; Version: 1.9\n", "1:12: '1.9' is no version from 1.0 to 1.6"),
        pytest.param(f'%s = OpString "{"a" * 300000}"', "1:6: 75003 words are too many", id="long"),
    ],
)
def test_error_gives_file_line_and_column(text, message):
    with pytest.raises(spvopt.Error) as refusal:
        spvopt.assemble(text, name="a.spvasm")
    assert str(refusal.value).startswith(f"a.spvasm:{message}")


@given(st.randoms(use_true_random=True))
def test_shuffled_tokens_assemble_or_get_a_located_error(rng):
    tokens = (EXAMPLES / "groups.spvasm").read_text().split("\n", 2)[2].split()
    for _ in range(5):
        start = rng.randrange(len(tokens))
        piece = tokens[start : start + 12]
        piece[rng.randrange(len(piece))] = rng.choice([*tokens, "!1", '"', "(", "OpUnknown"])
        while piece and not piece[0].startswith("Op") and piece[1:2] != ["="]:
            del piece[0]
        try:
            assert spvopt.assemble(" ".join(piece)).startswith(b"\x03\x02\x23\x07")
        except spvopt.Error as refusal:
            assert str(refusal).startswith("<text>:1:")
