"""What each float policy lets the second module change, and the encodings of floats."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.shader_pairs import compiled, pair

from spvopt.interpret.compare import DIFFERENT, SAME, compare
from spvopt.interpret.formats import HALF, SINGLE, Format
from spvopt.interpret.single import Runner
from spvopt.spec.enums import FPRoundingMode

SHADER = """{}
layout(binding = 0) readonly buffer A {{ float x, y, z, w; mat4 p, q; }};
layout(binding = 1) buffer O {{ float r; vec4 s; }};
void main() {{ {} }}"""
POLICIES = {"strict": {"strict_float": True}, "default": {}, "fast": {"fast_math": True}}
EVERY, NONE = "strict default fast", ""


@pytest.mark.parametrize(
    ("body", "differs_under"),
    [
        ("r = «x * y + x * z¦x * (y + z)»;", "strict"),
        ("r = «x * 0.0 + y¦y»;", "strict"),
        ("r = «x - x¦0.0»;", "strict"),
        ("s = «p * q * vec4(x, y, z, w)¦p * (q * vec4(x, y, z, w))»;", "strict"),
        ("r = «y * x * x * x + z * x * x + w * x¦((y * x + z) * x + w) * x»;", "strict"),
        ("r = floor(«x / 41.0¦x * (1.0 / 41.0)»);", "strict default"),
        ("r = «max(min(x, 1.0), 0.0)¦clamp(x, 0.0, 1.0)»;", "strict default"),
        ("r = «!(x < y)¦x >= y» ? 1.0 : 2.0;", "strict default"),
        ("r = log(«1.0 - x + 1e-8¦1.0 - x»);", "strict default"),
        ("r = «fma(fma(x, 1.0, 8388608.0), 1.0, -8388608.0)¦x»;", "strict default"),
        ("r = «isnan(x * 2.0)¦false» ? 1.0 : y;", "strict default"),
        (
            "f16vec2 h = f16vec2(x, y); r = «h.x / 2.0hf + h.y / 2.0hf¦(h.x + h.y) / 2.0hf»;",
            "strict default",
        ),
        ("r = «isnan(x) ? 1.0 : ¦»y;", EVERY),
        ("r = «isinf(x) ? 1.0 : ¦»y;", EVERY),
        ("r = exp(x «+ (y > z ? uintBitsToFloat(0xff800000u) : 0.0)¦» - w);", EVERY),
        ("precise float t = «(x * y) * z¦x * (y * z)»; r = t; s.x = x / 3.0;", EVERY),
        ("r = «fract(x)¦(fract(x) + 1e7) - 1e7 + 5.0»;", EVERY),
        ("r = float(«bfloat16_t¦float16_t»(x));", "strict default"),
        ("r = float(«floate4m3_t¦floate5m2_t»(x));", "strict default"),
        ("precise float t = x * y; r = t; s.x = «x * 3.0 * 5.0¦x * 15.0»;", "strict"),
        ("r = «x + y¦y + x»;", NONE),
    ],
)
def test_policies(body, differs_under):
    binaries = pair("comp", SHADER.format("", body))
    for policy, options in POLICIES.items():
        expected = DIFFERENT if policy in differs_under else SAME
        verdict = compare(*binaries, runs=None if expected == DIFFERENT else 32, **options)
        assert verdict.status == expected, f"{policy}: {verdict.message}"


FLUSH = "spirv_execution_mode(capabilities = [4465], 4460, 32);"
TOWARD_ZERO = "spirv_execution_mode(capabilities = [4468], 4463, 32);"


def test_a_float_control_binds_under_every_policy():
    binaries = pair("comp", SHADER.format(FLUSH, "r = «-(-x)¦x»;"))
    assert compare(*binaries, fast_math=True).status == DIFFERENT


@pytest.mark.parametrize(
    ("mode", "expression", "x", "expected"),
    [
        ("", "x + 0.0", 1e-40, 1e-40),
        (FLUSH, "x + 0.0", 1e-40, 0.0),
        (FLUSH, "x * 1e-10", -1e-30, -0.0),
        ("", "x - 1e-10", 1.0, 1.0),
        (TOWARD_ZERO, "x - 1e-10", 1.0, 1 - 2**-24),
        ("", "float(bfloat16_t(x))", 1.01171875, 1.015625),
        ("", "float(floate4m3_t(x))", 450.0, 448.0),
        ("", "float(floate4m3_t(x))", 2**-9, 2**-9),
        ("", "float(floate5m2_t(x))", 62000.0, math.inf),
    ],
)
def test_results(mode, expression, x, expected):
    runner = Runner(compiled("comp", SHADER.format(mode, f"r = {expression};")))
    outcome = runner.run({(0, 0): [SINGLE.encode(x)], (0, 1): [7]})
    assert outcome.buffers[0, 1] == [SINGLE.encode(expected)]


@given(st.floats(allow_nan=False, min_value=-1e6, max_value=1e6))
def test_the_general_format_agrees_with_ieee_halves(value):
    general = Format(16, 10, 2)
    assert general.encode(value) == HALF.encode(value)
    assert general.decode(HALF.encode(value)) == HALF.decode(HALF.encode(value))


@given(st.floats(min_value=-6e4, max_value=6e4))
def test_directed_rounding_encloses_the_value(value):
    down, up = (
        HALF.redirected(HALF.encode(value), Fraction(value), mode)
        for mode in (FPRoundingMode.RTN, FPRoundingMode.RTP)
    )
    assert HALF.decode(down) <= value <= HALF.decode(up)
    assert abs(down - up) <= 1
