"""-O, -Ofast and -Os choose by what code costs."""

import pytest
from support.glsl import Optimized, compiled

import spvopt

each_level = pytest.mark.parametrize("level", ["-O", "-Os"])

FRAGMENT = """
layout(binding = 0) uniform sampler2D t;
layout(binding = 1) uniform U { float u, w; int n; mat4 P, V, M; vec4 table[64]; };
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
"""
COMPUTE = """
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(push_constant) uniform P { uint n, k; };
layout(binding = 0) buffer B { uint o[]; };
#define lane gl_LocalInvocationIndex
"""


def fragment(body, flags, before=""):
    source = f"{FRAGMENT}{before} void main() {{ {body} }}"
    return Optimized(compiled(source, "frag"), f"{flags} --verify")


def compute(body, flags, before=""):
    return Optimized(compiled(f"{COMPUTE}{before} void main() {{ {body} }}"), f"{flags} --verify")


@pytest.mark.parametrize(("condition", "guarded"), [("u > 0.0", 2), ("v.w > 0.0", 0)])
def test_a_uniform_select_skips_costly_work(condition, guarded):
    result = fragment(f"vec4 c = sin(texture(t, v.xy)); o = mix(v, c, bvec4({condition}));", "-O")
    assert result.inside("OpSelectionMerge", "OpImageSample| Sin ") == guarded


def test_cheap_arms_become_a_select():
    assert fragment("float x = v.x; if (u > 0.0) x += 1.0; o = vec4(x);", "-O").count("OpPhi") == 0


@pytest.mark.parametrize(
    ("guard", "samples"),
    [("if (u > 0.0)", 1), ("if (v.w > 0.0)", 0), ("if (v.z < 0.0) discard; if (u > 0.0)", 0)],
)
def test_a_sample_sinks_only_with_all_its_lanes(guard, samples):
    body = f"vec4 c = texture(t, v.xy), s = exp(v); o = v; {guard} o = sin(c * s);"
    result = fragment(body, "-O")
    assert result.inside("OpSelectionMerge", " Exp ") == 1
    assert result.inside("OpSelectionMerge", "OpImageSample") == samples


def test_a_coordinate_that_a_call_samples_stays_with_all_its_lanes():
    sample = "vec4 f(inout vec2 p) { p *= w; return sin(cos(exp(texture(t, p) * P)) * V) * M; }"
    body = "vec2 p = v.xy + v.zw, q = v.zx; o = f(q) * f(q) * f(q); if (v.x > 0.5) o += f(p);"
    result = fragment(body, "-Os", sample)
    assert result.count("OpFunctionCall") > 0
    assert result.inside("OpSelectionMerge", "OpFAdd %v2float") == 0


@pytest.mark.parametrize(("precision", "kept"), [("highp", 0), ("mediump", 1)])
def test_a_product_with_a_unit_vector_is_scaled_afterwards(precision, kept):
    body = f"{precision} vec3 a = v.xyz, b = v.wzy; o = vec4(dot(normalize(a), b));"
    assert fragment(body, "-Ofast").count(" Normalize ") == kept


def test_invariant_work_leaves_a_loop_but_free_work_holds_no_register():
    loop = "for (int i = 0; i < (n & 7); i++) o = sin(o) * exp(v.x) + vec4(v.y);"
    result = fragment(f"o = v; {loop}", "-O")
    assert result.inside("OpLoopMerge", " Exp ") == 0
    assert result.inside("OpLoopMerge", "OpVectorShuffle") == 1


def test_a_wide_choice_stays_a_branch():
    assert fragment("o = v; if (v.w > 0.0) o *= u;", "-O").count("OpSelect ") == 0


def test_a_loop_that_the_driver_unrolls_keeps_its_invariants():
    loop = "[[unroll]] for (uint i = 0; i < 40; i++) o[lane * 64 + i] += lane / (n | 1);"
    assert compute(loop, "-O").inside("OpLoopMerge", "OpUDiv") == 1


@each_level
def test_either_of_two_equalities_takes_two_comparisons(level):
    result = compute("if (lane == n || lane == k) o[lane] = 1;", level)
    assert result.count("OpIEqual|OpINotEqual") == 2
    assert result.count("OpLogicalOr") == 1


def test_a_subgroup_operation_on_constants_counts_against_unrolling():
    count = "subgroupBallotBitCount(subgroupBallot(true))"
    source = f"""#extension GL_KHR_shader_subgroup_ballot : require{COMPUTE}
        void main() {{ uint r = n; for (uint i = 0; i < 8; i++) r ^= {count} + i; o[0] = r; }}"""
    assert Optimized(compiled(source, env="vulkan1.1"), "-O").count("OpLoopMerge") == 1


def test_a_vector_of_zeros_is_a_null():
    assert fragment("o = max(v, vec4(0.0));", "-Os").count("OpConstantNull") == 1


def test_invariant_parts_of_an_index_are_gathered():
    loop = "for (uint i = 0; i < (n & 3); i++) o[(lane + i + k + lane * n) & 63] += i;"
    assert compute(loop, "-O").inside("OpLoopMerge", "OpIAdd") == 3


LOCAL = "uint a[8]; [[unroll]] for (int i = 0; i < 8; i++) a[i] = o[i] * o[i + 9] + n;"
LOCAL += "[[unroll]] for (int i = 0; i < 8; i++) o[i + 20 + lane * 8] = a[7 - i] * n + k;"


def test_a_marked_loop_is_unrolled_to_remove_a_local():
    assert compute(LOCAL, "-O").count("OpLoopMerge|OpVariable .* Function") == 0
    assert compute(LOCAL, "-O --unroll-limit=20").count("OpLoopMerge .* Unroll") == 2


def test_another_marked_loop_keeps_its_mark():
    loop = "[[unroll]] for (uint i = 0; i < 32; i++) o[i * 4 + lane] += n * i + k;"
    assert compute(loop, "-O").count("OpLoopMerge .* Unroll") == 1
    assert compute(loop, "--ssa-rewrite --loop-unroll").count("OpLoopMerge") == 0


@pytest.mark.filterwarnings("ignore:a loop stays")
@pytest.mark.parametrize("flags", ["-O", "--ssa-rewrite --loop-unroll"])
def test_a_nest_is_judged_whole_before_any_copy(flags):
    nest = "".join(f"[[unroll]] for (int {i} = 0; {i} < 8; {i}++) " for i in "abcdefg")
    body = f"uint x[8]; {nest} x[(a + b + c + d + e + f + g) & 7] += n; o[0] = x[1];"
    result = Optimized(compiled(f"{COMPUTE} void main() {{ {body} }}"), flags)
    assert result.count("OpLoopMerge") == 7


def test_a_copied_array_of_many_dimensions_stays_whole():
    shape = "[4]" * 9
    body = f"uint a{shape}, b{shape}; a{'[1]' * 9} = n; b = a; o[0] = b{'[1]' * 9};"
    binary = compiled(f"{COMPUTE} void main() {{ {body} }}")
    assert Optimized(binary, "--scalar-replacement").count("OpVariable .* Function") == 2


@each_level
def test_a_phi_of_a_struct_keeps_the_members_in_use(level):
    body = """S s = S(v, exp(v));
        for (int i = 0; i < (n & 3); i++) s = near(s, S(v * i, cos(v))); o = s.a;"""
    near = "S near(S x, S y) { if (x.a.w < y.a.w) return x; y.a += x.a; return y; }"
    result = fragment(body, level, f"struct S {{ vec4 a, b; }}; {near}")
    assert result.count(" Exp | Cos |%S = ") == 0


@each_level
def test_a_wide_struct_leaves_no_variable(level):
    struct = "struct S { " + "".join(f"vec4 m{at}; " for at in range(70)) + "};"
    turn = "S turn(S s) { s.m7 += sin(s.m3); return s; }"
    result = fragment("S s; s.m7 = v; s.m3 = v.wzyx; o = turn(turn(s)).m7;", level, struct + turn)
    assert result.count("OpVariable .* Function") == 0


@each_level
@pytest.mark.parametrize(("copy", "locals"), [("table[i]", 0), ("table[63 - i]", 1)])
def test_a_loop_that_copies_an_array_is_a_copy(level, copy, locals):
    body = f"vec4 a[64]; for (int i = 0; i < 64; i++) a[i] = {copy}; o = a[n & 63];"
    assert fragment(body, level).count("OpVariable .* Function") == locals


@each_level
def test_a_lane_passes_through_a_mix(level):
    body = "vec4 m = mix(v, texture(t, v.xy), vec4(0, v.x, 0, 1)); o = vec4(m.x + m.z);"
    assert fragment(body, level).count("OpImageSample") == 0


@each_level
@pytest.mark.filterwarnings("ignore:--verify has no verdict")  # part of the input cannot run
@pytest.mark.parametrize(
    ("body", "gone"),
    [
        ("o[lane] = min(n & 15, 20u);", "UMin"),
        ("o[lane] = (n >> 28) & 255;", "OpBitwiseAnd"),
        ("o[lane] = (n + k * 16) & 15;", "OpIAdd"),
        ("o[lane] = uint(int(n & 255) / 4);", "OpSDiv"),
        ("if (n < 8) o[lane] = n < 16 ? k : k / n;", "OpUDiv"),
        ("if (n >= k) return; o[lane] = n < k ? 1 : k / n;", "OpUDiv"),
        ("for (int i = 0; i < 40; i++) o[clamp(i, 0, 39) * 4 + lane] += n * k;", "SClamp|SM[ia]"),
        ("o[lane] = (n > k ? 3u : 5u) * 7u;", "OpIMul"),
        ("o[lane] = uint(clamp(float(n), 0.0, 1.0) > 2.0);", "FClamp"),
    ],
)
def test_what_a_range_decides_is_folded(level, body, gone):
    assert compute(body, level).count(gone) == 0


@each_level
def test_a_counter_that_may_wrap_has_no_lower_bound(level):
    body = "for (int i = 0x7ffffff0; i < int(n) && k < 9; i += 9) o[lane] += uint(max(i, 0));"
    assert Optimized(compiled(f"{COMPUTE} void main() {{ {body} }}"), level).count("SMax") == 1


@pytest.mark.parametrize(
    ("body", "pattern", "safe", "fast"),
    [
        ("o = P * V * M * v;", "OpMatrixTimesMatrix", 2, 0),
        ("o = v * P * V;", "OpVectorTimesMatrix", 2, 2),
        ("o = v * (P * V);", "OpMatrixTimesMatrix", 1, 0),
        ("o = v * u * w * v.x;", "OpVectorTimesScalar", 3, 1),
        ("float x = v.x; o = vec4(u + w*x + 3.0*x*x + 5.0*x*x*x + 7.0*x*x*x*x);", "OpFMul", 10, 4),
        ("o = mix(v, sin(texture(t, v.xy)), step(0.5, u));", "OpSelectionMerge", 0, 1),
        ("o = v + u * pow(texture(t, v.xy), v);", "OpSelectionMerge", 0, 1),
        ("precise vec4 p = v * u * w * v.x; o = p;", "OpVectorTimesScalar", 3, 3),
    ],
)
def test_fast_math_reorders(body, pattern, safe, fast):
    assert fragment(body, "-O").count(pattern) == safe
    assert fragment(body, "-Ofast").count(pattern) == fast


def test_a_division_by_an_invariant_leaves_the_loop_when_fast():
    body = "o = v; for (int i = 0; i < (n & 3); i++) o.x = sin(o.x) / v.y;"
    assert fragment(body, "-Ofast").inside("OpLoopMerge", "OpFDiv") == 0


@pytest.mark.parametrize("other", ["v", "(P * V)[0]"])
def test_a_chain_towards_position_is_reordered_whatever_else_uses_it(other):
    body = f"o = {other}; gl_Position = P * V * M * v;"
    result = Optimized(compiled(f"{FRAGMENT} void main() {{ {body} }}", "vert"), "-Ofast")
    assert result.count("OpMatrixTimesVector") == 3


def test_size_inlines_what_folds_and_is_no_larger_than_speed():
    before = """struct A { uint d[4]; };
        A ramp(uint x) { return A(uint[](x, x * 2, x * 3, x * 4)); }
        A mul(A a, A b) {
            return A(uint[](a.d[0] * b.d[0], a.d[1] * b.d[1], a.d[2] * b.d[2], a.d[3] * b.d[3]));
        }"""
    body = "o[lane] = mul(mul(ramp(n), ramp(k)), ramp(lane)).d[1];"
    small, fast = (compute(body, f"{level} --strip-debug", before) for level in ("-Os", "-O"))
    assert small.count("OpFunctionCall") == 0
    assert len(small.binary) <= len(fast.binary)


def test_equal_functions_merge():
    code = "(vec4 x) { return sin(x) * cos(x * 3.0) + exp(x.wzyx) / (x * x + 2.0) - tan(x); }"
    body = "o = f(g(f(v))) + g(v * u) + g(v * w) + f(v + u);"
    assert fragment(body, "-Os", f"vec4 f{code} vec4 g{code}").count("= OpFunction ") == 2


def test_size_declares_only_the_built_ins_in_use():
    source = f"{FRAGMENT} invariant gl_Position; void main() {{ gl_Position = v; }}"
    result = Optimized(compiled(source, "vert"), "-Os --verify")
    assert (result.count("BuiltIn"), result.count("OpDecorate %gl_Position Invariant")) == (1, 1)
    assert Optimized(result.input, "-Os --preserve-interface").count("BuiltIn") == 4


@pytest.mark.parametrize(("value", "capabilities"), [("float(h)", 0), ("float(h * h)", 1)])
def test_halves_that_are_only_stored_need_no_arithmetic(value, capabilities):
    source = f"""#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 0) buffer B {{ float16_t h; float f; }};
        void main() {{ bool never = false; if (never) h += 1.0hf; f = {value}; }}"""
    assert Optimized(compiled(source), "-Os").count("OpCapability Float16") == capabilities


def test_an_unused_addressing_model_goes():
    source = """#extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer W { uint w; }; layout(binding = 0) buffer B { uvec2 a; };
        void main() { bool never = false; if (never) W(a).w = 1; a.x = 3; }"""
    assert Optimized(compiled(source), "-Os").count("PhysicalStorageBuffer") == 0


def test_fast_is_speed_with_fast_math():
    binary = compiled(f"{FRAGMENT} void main() {{ o = P * V * v / 3.0; }}", "frag")
    assert spvopt.optimize(binary, ["-Ofast"]) == spvopt.optimize(binary, ["-O", "--fast-math"])


def test_a_coordinate_stays_where_the_whole_quad_computes_it():
    result = fragment("vec2 at = sin(v.xy); o = v; if (v.x > 0.5) o = texture(t, at);", "-O")
    assert (result.count(" Sin "), result.inside("OpSelectionMerge", " Sin ")) == (1, 0)


def test_relaxed_constants_do_not_merge_past_a_half():
    source = """#version 310 es
        precision mediump float;
        layout(location = 0) in vec2 v; layout(location = 0) out float o;
        void main() { o = sin(v.x) * 300.0 * v.y * 400.0; }"""
    assert Optimized(compiled(source, "frag"), "-Ofast").count("OpConstant %float 120000") == 0


def test_a_matrix_chain_is_not_opened_inside_a_loop():
    body = "mat4 m = P * V * M; for (int i = 0; i < n; i++) gl_Position += m * table[i];"
    result = Optimized(compiled(f"{FRAGMENT} void main() {{ {body} }}", "vert"), "-Ofast")
    assert result.inside("OpLoopMerge", "OpMatrixTimes") == 1


def test_only_the_loop_that_counts_offsets_must_unroll():
    source = """Texture2D t; SamplerState s;
        float4 main(float2 uv : UV) : SV_Target {
            float4 r = 0;
            [unroll] for (int k = 0; k < 30; k++) [unroll] for (int i = -1; i <= 1; i++)
                r += t.SampleLevel(s, uv + r.xy * k, 0, int2(i, 0));
            return r;
        }"""
    result = Optimized(compiled(source, "hlsl", "vulkan1.0"), "--before-hlsl-legalization -Os")
    assert result.count("OpImageSample") == 3
