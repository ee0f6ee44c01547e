"""The flags that take an argument, and those that assign bindings, beside spirv-opt."""

import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.modules import TESTS, assembled
from support.tools import run_tool, spirv_val

import spvopt
from spvopt.passes.resources import PACKING_RULES

MEMBER_TYPES = """
%double = OpTypeFloat 64
%two = OpConstant %uint 2
%v2 = OpTypeVector %float 2
%v3 = OpTypeVector %float 3
%v4 = OpTypeVector %float 4
%d3 = OpTypeVector %double 3
%floats = OpTypeArray %float %two
%v3s = OpTypeArray %v3 %two
%d3s = OpTypeArray %d3 %two
%grid = OpTypeArray %floats %two
%inner = OpTypeStruct %float %v2 %float
%inners = OpTypeArray %inner %two
"""
MEMBERS = re.findall(r"^%(\w+) = OpType", MEMBER_TYPES, re.MULTILINE)


def golden_input(name):
    return assembled((TESTS / "passes" / f"{name}.spvasm").read_text("utf-8"))


def declarations(binary):
    """Decorations and the types of variables, which go by name here."""
    lines = spvopt.disassemble(binary, header=False, indent=False).splitlines()
    kept = [line for line in lines if re.search("Decorate|OpVariable", line)]
    return sorted(re.sub(r"(?<=[%_])\d+\b", "", line) for line in kept)


def theirs(binary, *flags):
    return run_tool("spirv-opt", *flags, "-", "-o", "-", data=binary)


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("convert-to-sampled-image/pair", "--convert-to-sampled-image=0:0 7:7"),
        ("convert-to-sampled-image/image-alone", "--convert-to-sampled-image=0:0"),
        ("convert-to-sampled-image/pair", "--convert-to-sampled-image=0:5"),
        ("switch-descriptorset/one-set", "--switch-descriptorset=3:1"),
        ("resolve-binding-conflicts/ripple", "--resolve-binding-conflicts"),
        ("descriptor-scalar-replacement/nested", "--descriptor-scalar-replacement"),
        ("descriptor-scalar-replacement/nested", "--descriptor-array-scalar-replacement"),
        ("split-combined-image-sampler/used-in-another-block", "--split-combined-image-sampler"),
    ],
)
def test_declares_what_spirv_opt_declares(name, flag):
    binary = golden_input(name)
    assert declarations(spvopt.optimize(binary, [flag])) == declarations(theirs(binary, flag))


@given(st.lists(st.sampled_from(["float", *MEMBERS]), min_size=1), st.sampled_from(PACKING_RULES))
def test_packs_as_spirv_opt_does(members, rule):
    offsets = [f"OpMemberDecorate %S {at} Offset {at * 256}" for at in range(len(members))]
    binary = assembled(
        "\n".join(
            [
                'OpCapability Float64\n; Include: compute\nOpName %S "S"',
                *offsets,
                f"; Include: types\n{MEMBER_TYPES}%S = OpTypeStruct %{' %'.join(members)}",
                "; Include: main",
            ]
        )
    )
    flag = f"--struct-packing=S:{rule}"
    assert declarations(spvopt.optimize(binary, [flag])) == declarations(theirs(binary, flag))


@pytest.mark.parametrize("rule", ["std430", "scalar"])
def test_repacks_matrices_and_nested_types_as_glslang_lays_them_out(rule, tmp_path):
    def compiled(layout):
        source = f"""#version 450
            #extension GL_EXT_scalar_block_layout : require
            struct Inner {{ float a[2]; mat2 b; }};
            layout(binding = 0, {layout}) buffer Data {{
                float a; mat2x3 b; layout(row_major) mat3x2 c; Inner d[2]; vec2 e[3]; vec3 f;
            }};
            void main() {{ d[0] = d[1]; }}"""
        path = tmp_path / f"{layout}.spv"
        run_tool("glslang", "-V", "--stdin", "-S", "comp", "-o", str(path), data=source.encode())
        return path.read_bytes()

    def layout(binary):
        return [line for line in declarations(binary) if "Decorate %Data " in line]

    packed = spvopt.optimize(compiled("std140"), [f"--struct-packing=Data:{rule}"])
    assert layout(packed) == layout(compiled(rule))
    assert not spirv_val(packed, "--target-env", "vulkan1.0", "--scalar-block-layout")


@pytest.mark.parametrize(
    ("flag", "form"),
    [
        ("--convert-to-sampled-image=0", "SET:BINDING"),
        ("--convert-to-sampled-image=0:1,0:2", "SET:BINDING"),
        ("--convert-to-sampled-image= ", "SET:BINDING"),
        ("--switch-descriptorset=1:-1", "FROM:TO"),
        ("--switch-descriptorset=1:4294967296", "FROM:TO"),
        ("--struct-packing=std140", "NAME:RULE"),
        ("--struct-packing=S:std150", "the rules are std140"),
    ],
)
def test_bad_argument_shows_the_expected_form(flag, form):
    with pytest.raises(spvopt.Error, match=form):
        spvopt.optimize(golden_input("switch-descriptorset/one-set"), [flag])


def test_two_variable_indexes_at_one_use_both_become_constants():
    text = (TESTS / "passes/legalize-multidim-array/partial-chains.spvasm").read_text("utf-8")
    text = text.replace("%image_pointer %copy %int_2", "%image_pointer %grid %i %other")
    text = text.replace("%some_row =", "%other = OpIAdd %int %i %int_1\n%some_row =")
    flags = ["--replace-desc-array-access-using-var-index", "--descriptor-scalar-replacement"]
    with warnings.catch_warnings(action="error"):
        result = spvopt.optimize(assembled(text), flags)
    bindings = re.findall(r"%grid\w+ Binding (\d)", spvopt.disassemble(result))
    assert sorted(bindings) == list("012345")
    assert not spirv_val(result, "--target-env", "vulkan1.1")
