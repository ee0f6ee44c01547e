"""Listings against the files in cases/, which `pytest --regenerate` rewrites."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.modules import EXAMPLES, assembled

import spvopt
from spvopt.binary.reader import read_module
from spvopt.cli.main import execute
from spvopt.ir.core import NOTHING, Instruction
from spvopt.listing.lister import list_module
from spvopt.listing.names import Names
from spvopt.listing.terms import number_text
from spvopt.spec.opcodes import Op
from spvopt.text.naming import Numbers
from spvopt.text.numbers import FLOAT

CASES = Path(__file__).parent / "cases"
START = (
    "; Include: compute\n; Include: types\n%true = OpConstantTrue %bool %one = OpConstant %int 1"
)
MAIN = START + " %main = OpFunction %void None %void_function %entry = OpLabel "


@pytest.mark.parametrize(
    "path", sorted([*CASES.glob("*.spvasm"), *EXAMPLES.glob("*.spv")]), ids=lambda path: path.name
)
def test_listing(path, tmp_path, capsys, expect_file):
    binary = path.read_bytes() if path.suffix == ".spv" else assembled(path.read_text())
    (tmp_path / "in.spv").write_bytes(binary)
    status = execute(["show", str(tmp_path / "in.spv")])
    listing, errors = capsys.readouterr()
    assert (status, errors) == (0, "")
    expect_file(CASES / f"{path.stem}.expected", listing)
    if path.parent == EXAMPLES:
        assert listing.count("\n") < spvopt.disassemble(binary).count("\n") / 2


def test_an_invalid_module_is_sent_to_the_disassembler(tmp_path, capsys):
    (tmp_path / "in.spv").write_bytes(
        assembled(MAIN + "%x = OpCompositeExtract %int %one 3 OpReturn OpFunctionEnd")
    )
    assert execute(["show", str(tmp_path / "in.spv")]) == 1
    assert "spvopt dis" in capsys.readouterr().err


def test_a_function_is_global_even_if_a_call_comes_first():
    text = MAIN + "%r = OpFunctionCall %void %f OpReturn OpFunctionEnd"
    text += " %f = OpFunction %void None %void_function %b = OpLabel OpReturn OpFunctionEnd"
    module = read_module(assembled(text))
    names = Names(Numbers(module.bound))
    list_module(module, names)
    assert names.globals == {"main", f"f_{module.functions[1].id}"}


@given(st.integers(0, 0x7F7FFFFF) | st.integers(1, 254).map(lambda exponent: exponent << 23))
def test_a_float_reads_back_as_itself(bits):
    type = Instruction(Op.TypeFloat, NOTHING, [], (32,))
    assert FLOAT.parse(number_text(type, bits)) == (bits,)


def test_a_long_chain_of_values_makes_short_lines():
    chain = " ".join(f"%v{n + 1} = OpIAdd %int %v{n} %one" for n in range(2000))
    binary = assembled(f"{MAIN} %v0 = OpIAdd %int %one %one {chain} OpReturn OpFunctionEnd")
    lines = list_module(read_module(binary))
    assert "".join(lines).count("+") == 2001
    assert max(map(len, lines)) < 120


def test_deep_nesting_needs_no_recursion_and_no_wide_margin():
    depth = 1000
    down = [
        f"OpSelectionMerge %m{n} None OpBranchConditional %true %t{n} %m{n} %t{n} = OpLabel"
        for n in range(depth)
    ]
    up = [f"OpBranch %m{n} %m{n} = OpLabel" for n in reversed(range(depth))]
    binary = assembled(" ".join([MAIN, *down, *up, "OpReturn OpFunctionEnd"]))
    lines = list_module(read_module(binary))
    assert "".join(lines).count("if true") == depth
    assert max(map(len, lines)) < 200
