"""What golden files cannot show: versions, warnings, and the values that new code computes."""

import itertools
import statistics
import struct

import pytest
from support.modules import assembled, compact
from support.tools import run_tool

import spvopt
from spvopt.binary.reader import read_module
from spvopt.evaluate.operations import evaluate
from spvopt.ir.constants import value_of

OLD_SHADER = "; Version: 1.0\n; Include: compute\n; Include: types\n; Include: main"


def test_memory_model_of_an_old_module_stays_with_a_warning():
    before = assembled(OLD_SHADER)
    with pytest.warns(UserWarning, match="needs SPIR-V 1.3"):
        assert spvopt.optimize(before, ["--upgrade-memory-model"]) == before


def test_memory_model_raises_the_version_where_the_target_allows():
    flags = ["--upgrade-memory-model", "--target-env=vulkan1.1"]
    after = spvopt.optimize(assembled(OLD_SHADER), flags)
    assert after[4:8] == bytes([0, 3, 1, 0])
    assert "OpMemoryModel Logical Vulkan" in compact(after)


def test_pointers_stay_typed_when_an_instruction_needs_them_so():
    before = assembled("""
        OpCapability Shader
        OpCapability Linkage
        OpCapability PhysicalStorageBufferAddresses
        OpMemoryModel PhysicalStorageBuffer64 GLSL450
        OpDecorate %matrix Restrict
        ; Include: types
        %zero = OpConstant %int 0
        %v2 = OpTypeVector %float 2
        %m2 = OpTypeMatrix %v2 2
        %to_matrix = OpTypePointer PhysicalStorageBuffer %m2
        %to_column = OpTypePointer PhysicalStorageBuffer %v2
        %signature = OpTypeFunction %void %to_matrix
        %f = OpFunction %void None %signature
        %matrix = OpFunctionParameter %to_matrix
        %entry = OpLabel
        %column = OpAccessChain %to_column %matrix %zero
        OpReturn
        OpFunctionEnd
    """)
    with pytest.warns(UserWarning, match="pointers stay typed"):
        assert spvopt.optimize(before, ["--convert-to-untyped"]) == before


def computed(extension, instruction, type, operands):
    """The bits that the portable code for one of AMD's instructions gives on three numbers."""
    scalar = "%float" if type == "%v2" else type
    constants = "\n".join(f"%c{at} = OpConstant {scalar} {x}" for at, x in enumerate(operands))
    is_cube = instruction.startswith("Cube")
    before = assembled(f"""
        OpCapability Shader
        OpCapability Linkage
        OpExtension "{extension}"
        %amd = OpExtInstImport "{extension}"
        OpMemoryModel Logical GLSL450
        ; Include: types
        %v2 = OpTypeVector %float 2
        %v3 = OpTypeVector {scalar} 3
        {constants}
        %all = OpConstantComposite %v3 %c0 %c1 %c2
        %signature = OpTypeFunction {type}
        %f = OpFunction {type} None %signature
        %entry = OpLabel
        %result = OpExtInst {type} %amd {instruction} {"%all" if is_cube else "%c0 %c1 %c2"}
        OpReturnValue %result
        OpFunctionEnd
    """)
    block = read_module(spvopt.optimize(before, ["--amd-ext-to-khr"])).functions[0].blocks[0]
    values = {}
    for inst in block.body:
        args = [values.get(arg, value_of(arg)) for arg in inst.args]
        types = [arg.type for arg in inst.args]
        values[inst] = evaluate(inst.op, inst.type, types, args, inst.literals)
    return values[block.terminator.args[0]]


def bits(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


@pytest.mark.parametrize(
    ("name", "expected"), [("Min", min), ("Max", max), ("Mid", statistics.median)]
)
@pytest.mark.parametrize(
    ("kind", "type", "numbers"),
    [("F", "%float", (-2.5, 1.0, 4.0)), ("S", "%int", (-7, 2, 5)), ("U", "%uint", (1, 2, 2**31))],
)
def test_trinary_operations(name, expected, kind, type, numbers):
    wanted = bits(expected(numbers)) if kind == "F" else expected(numbers) % 2**32
    for operands in itertools.permutations(numbers):
        instruction = f"{kind}{name}3AMD"
        assert computed("SPV_AMD_shader_trinary_minmax", instruction, type, operands) == wanted


# The table of cube map face selection in the Vulkan specification.
@pytest.mark.parametrize(
    ("direction", "face", "s", "t"),
    [
        ((4, 1, 2), 0, -2, -1),
        ((-4, 1, 2), 1, 2, -1),
        ((1, 4, 2), 2, 1, 2),
        ((1, -4, 2), 3, 1, -2),
        ((1, 2, 4), 4, 1, -2),
        ((1, 2, -4), 5, -1, -2),
        ((4, 4, 4), 4, 4, -4),
        ((4, 4, 1), 2, 4, 1),
    ],
)
def test_cube_faces(direction, face, s, t):
    extension = "SPV_AMD_gcn_shader"
    assert computed(extension, "CubeFaceIndexAMD", "%float", direction) == bits(face)
    coordinates = computed(extension, "CubeFaceCoordAMD", "%v2", direction)
    assert coordinates == (bits(s / 8 + 0.5), bits(t / 8 + 0.5))


@pytest.mark.parametrize(
    ("shader", "flag"),
    [
        ("modify-maximal-reconvergence/marked", "--modify-maximal-reconvergence=remove"),
        ("set-spec-const-default-value/scalars", "--modify-maximal-reconvergence=add"),
        (
            "set-spec-const-default-value/scalars",
            "--set-spec-const-default-value=0:false 1:0x80 2:010 3:0x100000000 4:0.1 5:1e-40 6:.1",
        ),
    ],
)
def test_flags_with_a_value_do_as_spirv_opt_does(shader, flag):
    before = assembled(f"; Include: {shader}")
    theirs = run_tool("spirv-opt", flag, "-", "-o", "-", data=before)
    assert compact(spvopt.optimize(before, [flag])) == compact(theirs) != compact(before)
