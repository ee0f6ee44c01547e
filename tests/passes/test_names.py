"""Entry points, and the names and debug values that outlast optimization."""

import re

import pytest
from support.glsl import Optimized, compiled
from support.modules import EXAMPLES
from support.tools import run_tool, spirv_val

import spvopt

FRAGMENT = "layout(location = 0) in vec4 a; layout(location = 0) out vec4 o;"


def names_in(binary):
    return set(re.findall(r'Op(?:Member)?Name .*"(.*)"', spvopt.disassemble(binary)))


def test_stripping_can_leave_the_names_of_the_interface():
    source = f"""#extension GL_EXT_buffer_reference : require
        {FRAGMENT} layout(constant_id = 0) const int N = 1; struct Own {{ float hidden; }};
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node {{ Node next; float weight; }};
        struct Light {{ vec4 power; Node first; }}; Own global;
        layout(binding = 0) uniform Scene {{ Light lights[2]; }} scene;
        float helper(float x) {{ global.hidden = x; return x * scene.lights[N].first.weight; }}
        void main() {{ float local = helper(a.x); o = vec4(local); }}"""
    result = Optimized(
        compiled(source, "frag", flags=["-gVS"]), "--strip-debug --keep-interface-names"
    )
    expected = "a o N Node next weight Light power first Scene lights scene"
    assert names_in(result.binary) == set(expected.split())
    assert result.count("OpSource|OpString|OpLine") == 0


@pytest.mark.parametrize("level", ["-O", "-Os"])
def test_a_promoted_value_keeps_its_name(level):
    source = f"""{FRAGMENT} struct S {{ float near; float far; }};
        float fade(float x) {{ float squared = x * x; return squared + sin(squared); }}
        void main() {{
            float total = a.x; S range; range.far = exp(a.z);
            for (int step = 0; step < a.y; step++) total += fade(total + 1);
            o = vec4(total, fade(a.w), range.far, 0);
        }}"""
    binary = compiled(source, "frag")
    result = Optimized(binary, level)
    assert result.count("OpVariable .* Function") == 0
    assert result.count(r"^%(total|step)\w* = OpPhi") == 2
    assert result.count(r"^%squared\w* = OpFMul") > 0
    assert result.count(r"^%range_far = .* Exp") == 1
    assert result.count("^%param") == 0
    assert names_in(Optimized(binary, f"{level} --strip-debug").binary) == set()


@pytest.mark.parametrize("value", ["S(p, q, T(r, p))", "make(p, q, r)"])
def test_each_member_of_a_split_struct_has_its_debug_value_once(value):
    source = f"""{FRAGMENT} struct T {{ float c; float d; }}; struct S {{ float a; float b; T t; }};
        S make(float p, float q, float r) {{ return S(p, q, T(r, p)); }}
        void main() {{
            float p = sin(a.x), q = cos(a.y), r = exp(a.z);
            S whole = {value}; o = vec4(whole.a, q, r, 1);
        }}"""
    text = "\n".join(Optimized(compiled(source, "frag", flags=["-gV"]), "-O").lines)
    name = re.search(r'(%\w+) = OpString "whole"', text)[1]
    variable = re.search(rf"(%\w+) = .* DebugLocalVariable {name} ", text)[1]
    values = re.findall(rf"DebugValue {variable} %(\w+) %\w+ (.*)", text)
    assert sorted((re.sub(r"%u?int_", "", path), value) for value, path in values) == [
        ("0", "p"),
        ("1", "q"),
        ("2 0", "r"),
        ("2 1", "p"),
    ]


@pytest.fixture(scope="module")
def library():
    names = "blur.comp", "sprites.geom", "model.vert", "model.frag"
    return run_tool("spirv-link", *(EXAMPLES / f"{name}.spv" for name in names), "-o", "-")


def test_one_entry_point_is_kept_with_what_it_needs(library):
    kept = spvopt.optimize(library, ["--entry-point", "main@fragment", "--preserve-interface"])
    assert spirv_val(kept, "--target-env", "vulkan1.0") == ""
    alone = (EXAMPLES / "model.frag.spv").read_bytes()
    assert names_in(kept) == names_in(alone)
    assert not re.search("Geometry|LocalSize|WorkgroupSize", spvopt.disassemble(kept))


def test_renaming(library):
    flags = ["--rename-entry-point=main:all", "--rename-entry-point=all@vertex:größe"]
    text = spvopt.disassemble(spvopt.optimize(library, flags))
    assert re.findall(r'OpEntryPoint \w+ \S+ "(.*)"', text) == ["all", "all", "größe", "all"]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--entry-point=main", "'main' is ambiguous: choose main@compute or main@geometry or"),
        ("--entry-point=other", "no entry point is 'other'; the module has main@compute, main@geo"),
        ("--rename-entry-point=other:x", "no entry point is 'other'"),
        ("--rename-entry-point=main", "expected <old>:<new>"),
    ],
)
def test_mistakes(library, flag, message):
    with pytest.raises(spvopt.Error, match=message):
        spvopt.optimize(library, [flag])


def test_a_stage_cannot_have_two_entry_points_of_one_name():
    text = spvopt.disassemble(compiled("void main() {}"))
    text = re.sub(r'(OpEntryPoint.*)"main"(.*)', r'\g<0>\n\1"other"\2', text)
    with pytest.raises(spvopt.Error, match="there is a compute entry point 'other' already"):
        spvopt.optimize(text.encode(), ["--rename-entry-point=main:other"])
