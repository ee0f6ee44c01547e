"""What each float policy may change, and what it must leave."""

import pytest
from support.glsl import Optimized, compiled

each_level = pytest.mark.parametrize("level", ["-O", "-Os"])

PRELUDE = """
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_spirv_intrinsics : require
layout(binding = 0) buffer B { float a, b, c, o; float16_t h, k, m, g; double p, q, r, d; int n; };
"""


def compute(body, flags, before=""):
    return Optimized(compiled(f"{PRELUDE}{before} void main() {{ {body} }}"), flags)


# The statement, an instruction, and how many of it stay by default and with --fast-math.
BOLD = {
    "an epsilon": ("o = log(1.0 - a + 1e-8);", "OpFAdd", 1, 0),
    "a big addend": ("o = (a + 8388608.0) - 8388608.0;", "OpF(Add|Sub)", 2, 0),
    "factored halves": ("g = h * k + h * m;", "OpFMul", 2, 1),
    "merged halves": ("g = h * 3.0hf * 5.0hf;", "OpFMul", 2, 1),
    "an inexact reciprocal": ("o = a / 41.0;", "OpFDiv", 1, 0),
    "a shared divisor": ("o = a / c + b / c;", "OpFDiv", 2, 1),
    "a max of a min": ("o = max(min(a, 1.0), 0.0);", "FClamp", 0, 1),
    "a zero that divides": ("o = c / -(a - b);", "OpFNegate", 1, 0),
    "a sum that divides": ("o = 1.0 / (a + 0.0);", "OpFAdd", 1, 0),
    "an fma": ("o = fma(a, 1.0, b);", "Fma", 1, 0),
    "what is floored": ("o = floor(a * 0.1 * 30.0);", "OpFMul", 2, 1),
    "a negated order": ("n = int(!(a < b)) + int(!(a < b) == (b == c));", "OpFUnordG", 0, 1),
}


@each_level
@pytest.mark.parametrize("name", BOLD)
def test_only_fast_math_is_bold(level, name):
    statement, pattern, by_default, when_fast = BOLD[name]
    assert compute(statement, level).count(pattern) == by_default
    assert compute(statement, f"{level} --fast-math").count(pattern) == when_fast


@each_level
@pytest.mark.parametrize(
    ("statement", "pattern", "left", "when_strict"),
    [
        ("o = a * b + a * c;", "OpFMul", 1, 2),
        ("d = p * q + p * r;", "OpFMul", 1, 2),
        ("o = a * 3.0 * 5.0;", "OpFMul", 1, 2),
        ("o = a / 8.0;", "OpFDiv", 0, 1),
        ("o = min(max(a, 0.0), 1.0);", "FClamp", 1, 0),
    ],
)
def test_the_default_still_simplifies(level, statement, pattern, left, when_strict):
    assert compute(statement, level).count(pattern) == left
    assert compute(statement, f"{level} --strict-float").count(pattern) == when_strict


@pytest.mark.parametrize("flags", ["-O", "-Os", "-O --fast-math"])
@pytest.mark.parametrize("constant", ["1e30", "1e-30"])
def test_constants_do_not_merge_out_of_range(flags, constant):
    assert compute(f"o = a * {constant} * {constant};", flags).count("OpFMul") == 2


@each_level
def test_relaxed_values_are_not_factored(level):
    source = """#version 310 es
        precision mediump float;
        layout(location = 0) in vec3 v; layout(location = 0) out float o;
        void main() { o = v.x * v.y + v.x * v.z; }"""
    assert Optimized(compiled(source, "frag"), level).count("OpFMul") == 2


@pytest.mark.parametrize("flags", ["-O", "-Os", "-O --fast-math"])
@pytest.mark.parametrize("numerator", ["1.0", "3.0"])
def test_a_division_stays_ahead_of_its_loop(flags, numerator):
    loop = "for (int i = 0; i < n; i++) o += inverse * sin(o) + cos(o) * (inverse * 5.0);"
    result = compute(f"float inverse = {numerator} / a; {loop}", flags)
    assert (result.count("OpFDiv"), result.inside("OpLoopMerge", "OpFDiv")) == (1, 0)


@each_level
def test_a_folded_mod_follows_the_formula(level):
    result = compute("o = wrap(6.0);", level, "float wrap(float x) { return mod(x, 1.2); }")
    assert result.count("OpStore .* %float_0$") == 1


@pytest.mark.parametrize("flags", ["-O", "-Os", "-O --strict-float", "-O --fast-math"])
def test_an_operation_that_flushes_stays(flags):
    mode = "spirv_execution_mode(capabilities = [4465], 4460, 32);"
    assert compute("o = -(-a);", flags, mode).count("OpFNegate") > 0


@pytest.mark.parametrize("flags", ["-O", "-Os", "-O --fast-math"])
def test_position_does_not_depend_on_the_other_outputs(flags):
    """A depth pass and a colour pass must rasterize the same triangles."""

    def arithmetic(other):
        source = f"""layout(location = 0) in vec4 v; layout(location = 0) out float o;
            void main() {{
                float part = v.x * v.y; o = {other}; gl_Position = vec4(part + v.x * v.z);
            }}"""
        result = Optimized(compiled(source, "vert"), flags)
        return [line.split()[2] for line in result.lines if " = OpF" in line]

    assert arithmetic("0.0") == arithmetic("part")


@each_level
@pytest.mark.parametrize(
    "main",
    [
        "shade(); gl_Position = vec4(o);",
        "if (v.x * v.y + v.x * v.z > 0.0) gl_Position = v; else gl_Position = vec4(o = 1.0);",
    ],
)
def test_position_is_followed_through_outputs_and_branches(level, main):
    source = f"""layout(location = 0) in vec4 v; layout(location = 0) out float o;
        void shade() {{ o = v.x * v.y + v.x * v.z; }} void main() {{ {main} }}"""
    assert Optimized(compiled(source, "vert"), level).count("OpFMul") == 2
