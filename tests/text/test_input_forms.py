"""Every form of a module gives the same binary, and what is no module is told so."""

import codecs
import struct

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.text.input import to_binary

TEXT = (EXAMPLES / "groups.spvasm").read_text()
BINARY = (EXAMPLES / "groups.spv").read_bytes()
WORDS = struct.unpack(f"<{len(BINARY) // 4}I", BINARY)
FORMS = {
    "assembly": TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "bom": "\ufeff" + TEXT,
    "stray spaces": "\n \n" + TEXT.replace(" = ", "\t=\u00a0").replace("\n", " \n"),
    "words": ", ".join(f"{word:#010x}" for word in WORDS),
    "short words": "\r\n".join(f"{word:#X}" for word in WORDS),
    "bare words": " ".join(f"{word:08x}" for word in WORDS),
    "c array": "\t// 11.0\n{" + ",".join(f"{word:#010x}" for word in WORDS) + ",};\n",
    "bytes": ",".join(f"{byte:#x}" for byte in BINARY),
    "x bytes": "".join(f"x{byte:02x}" for byte in BINARY),
    "bare bytes": "\ufeff" + BINARY.hex(" "),
    "run of digits": BINARY.hex("\n", -30),
}


@pytest.mark.parametrize("form", FORMS)
def test_form(form):
    assert to_binary(FORMS[form].encode(), "in") == BINARY


def test_line_ends_in_strings_follow_those_of_the_file():
    def string_in(text):
        return to_binary(text, "in")[28:].rstrip(b"\0")

    assert string_in(b'%s = OpString "a\r\nb"\r\n') == b"a\nb"
    assert string_in(b'%s = OpString "a\r\nb\xff"\n') == b"a\r\nb\xff"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "in: the input is empty"),
        (b" ; nothing\n", "in: the input is empty but for spaces or comments"),
        (b"DXBC\0\1\2\3", "in: not a SPIR-V module: word 0 is 0x43425844"),
        (codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"), "in: the text is in UTF-16"),
        (b"0x07230203,\n 0x1g", "in:2:5: 'g': expected a hexadecimal number after 0x"),
        (b"0x03, 0x0223", "in:1:7: '0x0223': too long for a byte"),
        (b"03 02 23 7", "in:1:10: '7': expected pairs of hexadecimal digits"),
        (b"03 02 23 07 00", "in: word 1: the module is cut short"),
        (b"; void main() {}\nOpCapability\n", "in:2:1: OpCapability lacks an operand"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal(data, message):
    with pytest.raises(spvopt.Error) as refusal:
        to_binary(data, "in")
    assert str(refusal.value).startswith(message)


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf// A shader.\r\n#version 450\r\n",
        b"float4 main(float4 p : POSITION) : SV_Position { return p; }",
        b"RWBuffer<uint> b;\n[numthreads(1, 1, 1)]\nvoid main() {}",
        b"Texture2D t : register(t0);",
    ],
)
def test_shader_source_is_sent_to_a_compiler(source):
    with pytest.raises(spvopt.Error, match="through a compiler first"):
        spvopt.optimize(source, [])


def test_assembly_without_a_version_takes_that_of_the_target():
    text = TEXT.replace("; Version: 1.0", "").encode()
    assert spvopt.optimize(text, ["--target-env=vulkan1.0"]) == BINARY
