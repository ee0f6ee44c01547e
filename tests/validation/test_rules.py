"""Each rule, on a module that just keeps it or just breaks it."""

import re

import pytest
from support.modules import ROOT
from support.rule_cases import CASES, shader
from support.tools import spirv_val

from spvopt import Error, assemble, optimize, validate
from spvopt.cli.main import execute
from spvopt.spec.layout import extended_set
from spvopt.spec.opcodes import Glsl, Op
from spvopt.validation import built_ins, opencl_std
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.rules import rules_of
from spvopt.validation.signatures import Signature
from spvopt.validation.validator import validate_binary

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@each_case
def test_verdict(case, tmp_path, capsys):
    path = tmp_path / "case.spv"
    path.write_bytes(case.binary())
    status = execute(["val", *case.flags, str(path)])
    message = capsys.readouterr().err
    assert (status, bool(message)) == ((1, True) if case.error else (0, False)), message
    assert case.error in message


@each_case
def test_spirv_val_agrees(case):
    refusal = spirv_val(case.binary(), *case.flags)
    assert bool(refusal) == bool(case.error), refusal
    for vuid in re.findall(r"VUID-[\w-]+", case.error):
        assert vuid in refusal


def test_every_opcode_has_rules_and_all_arithmetic_a_type_check():
    numbers = [n for names in (Op, Glsl) for name, n in vars(names).items() if name[0] != "_"]
    unchecked = {op for op in numbers if not (rules_of(op).signature or rules_of(op).check)}
    computing = [*range(Op.VectorExtractDynamic, Op.AtomicXor + 1), *range(Glsl.Round, Glsl.NClamp)]
    assert unchecked.intersection(computing) == {Op.EmitVertex, Op.EndPrimitive}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.*.spv")), ids=lambda p: p.name)
def test_the_examples_are_valid_even_strictly(path):
    assert execute(["val", "--target-env", "vulkan1.3", str(path)]) == 0
    validate_binary(path.read_bytes(), ValidatorOptions().made_strict())


def test_every_row_of_the_tables_can_be_read():
    for row in [*built_ins._ROWS.values()]:
        assert built_ins._Row(row).inputs | built_ins._Row(row).outputs
    names = {name for name, _ in extended_set("OpenCL.std").values()}
    assert set(opencl_std._ROWS) == names
    assert all(Signature(row).operands for row in opencl_std._ROWS.values())


def test_only_vulkan_cites_a_vuid():
    binary = shader(["%wide = OpTypeVector %float 5"])
    with pytest.raises(Error, match=r"3 or 4 components\n"):
        optimize(binary, [])
    with pytest.raises(Error, match=r"3 or 4 components \[VUID-StandaloneSpirv-None-12295\]\n"):
        optimize(binary, ["--target-env=vulkan1.1"])


KERNEL = """
OpCapability Kernel OpCapability Addresses OpCapability Linkage OpCapability ImageBasic
OpCapability Int64 OpCapability Pipes OpMemoryModel Physical64 OpenCL
%void = OpTypeVoid %image = OpTypeImage %void 2D 0 1 0 0 Unknown ReadOnly
"""


@pytest.mark.parametrize(
    ("environment", "text", "error"),
    [
        ("opencl2.0", KERNEL, ""),
        ("opencl1.2", KERNEL, "opencl1.2 lacks this capability"),
        ("opencl2.0embedded", KERNEL, "lacks this capability"),
        ("opencl2.0", KERNEL.replace("Physical64", "Logical"), "addressing is Physical32"),
        ("opencl2.0", KERNEL.replace("2D", "3D"), "only 1D and 2D images are arrayed"),
        ("opencl2.0", KERNEL.replace("ReadOnly", ""), "needs an access qualifier"),
    ],
)
def test_opencl_environments(environment, text, error):
    binary, flags = assemble(text, "1.0"), ["--target-env", environment]
    verdict = validate(binary, flags)
    assert verdict.valid == (not error) == (not spirv_val(binary, *flags))
    assert error in verdict.message
