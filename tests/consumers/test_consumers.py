"""wgpu and SPIRV-Cross take what they took before, and drivers get shapes that they know."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import webgpu
from support.glsl import Optimized, compiled
from support.sources import BUFFER, WORDS, early_exits, mixed_expressions
from support.tools import run_tool

import spvopt

each_level = pytest.mark.parametrize("level", ["-O", "-Os"])
ATTRIBUTES = "#extension GL_EXT_control_flow_attributes : require\n"
DEFAULT_ONLY_SWITCH = r"OpSwitch \S+ \S+$"


def compute(body, flags, before="", env="vulkan1.0"):
    source = f"{ATTRIBUTES}{BUFFER} {before} void main() {{ {body} }}"
    return Optimized(compiled(source, env=env), flags)


def assert_same_in_wgpu(result):
    assert webgpu.computed(result.binary, WORDS) == webgpu.computed(result.input, WORDS)


def as_glsl(binary, *flags):
    return run_tool("spirv-cross", *flags, "-", data=binary).decode()


@each_level
@given(st.lists(mixed_expressions(), min_size=8, max_size=8))
def test_mixed_signedness_computes_the_same_in_wgpu(level, expressions):
    body = " ".join(f"o[{at}] = {text};" for at, text in enumerate(expressions))
    assert_same_in_wgpu(compute(body, level))


@each_level
@pytest.mark.parametrize(
    "expression",
    [
        "floatBitsToUint(float(int(a[0])))",
        "uint(max(int(a[0]) >> 16, int(a[1])))",
        "uint(int(a[0] >> 16) & 0xffff)",
        "uint(int(a[0]) ^ -1) + (0u - a[1]) + a[2] * 0xffffffffu",
    ],
)
def test_signedness_reaches_wgpu(level, expression):
    assert_same_in_wgpu(compute(f"o[0] = {expression};", level))


@each_level
@given(early_exits())
def test_early_exits_become_ifs(level, body):
    function = f"uint f(uint r) {{ {body} return r + 1u; }}"
    result = compute("o[0] = f(a[3]) + f(a[0]);", f"{level} --verify", function)
    assert result.count(DEFAULT_ONLY_SWITCH) == 0
    assert result.count("OpLoopMerge") <= result.count("Op[SU]LessThan")
    assert_same_in_wgpu(result)
    as_glsl(result.binary, "-V")


@pytest.mark.parametrize("trips", [5, 24, 25, 48, 200])
def test_many_breaks_do_not_nest_without_bound(trips):
    step = "r = r * 3u + a[i & 3]; if (r % 61u == 0u) break; o[1] += r;"
    loop = f"[[unroll]] for (int i = 0; i < {trips}; i++) {{ {step} }}"
    result = compute(f"uint r = a[2]; {loop} o[0] = r;", "--ssa-rewrite --loop-unroll -O --verify")
    assert result.count(DEFAULT_ONLY_SWITCH) == result.count("OpLoopMerge") == 0
    indents = re.findall(r"^ *", as_glsl(result.binary, "-V"), re.MULTILINE)
    assert max(map(len, indents)) // 4 < 30


@each_level
@pytest.mark.parametrize("type", ["Pair", "uint[2]", "mat2"])
def test_no_aggregate_is_selected(level, type):
    arguments = "a[I], a[3]" + ", 1, 2" * (type == "mat2")
    one, other = (f"{type}({arguments.replace('I', index)})" for index in "01")
    part = {"Pair": ".x", "uint[2]": "[a[2] & 1]", "mat2": "[0][0]"}[type]
    body = f"{type} p = {one}, q = {other}; if (a[0] < a[1]) p = q; o[0] = uint(p{part});"
    result = compute(body, level, "struct Pair { uint x, y; };", "vulkan1.2")
    assert result.count(r"OpSelect %(Pair|_arr|mat)") == 0


@each_level
@pytest.mark.parametrize(
    "construct",
    [
        "while (j > 0 && v[j] > a[1]) { v[j] = v[j - 1]; j--; }",
        "while (j > 0 && a[3] > j) { v[j] = v[j - 1]; j--; }",
        "if (a[0] > 5u) { v[j] = 4u; o[1] = v[1]; } else return;",
    ],
)
def test_no_pointer_leaves_its_construct(level, construct):
    start = "uint v[8], j = a[2]; for (uint i = 0u; i < 8u; i++) v[i] = a[i & 3u] * i;"
    assert_same_in_wgpu(compute(f"{start} {construct} v[j] += 9u; o[0] = v[a[3] & 7u];", level))


def test_a_read_only_buffer_keeps_the_mark_that_wgpu_reads():
    result = compute(
        "o[0] = source.x;", "-Os", "layout(binding = 1) readonly buffer R { uint x; } source;"
    )
    assert result.count("OpDecorate %source NonWritable") == 1


def test_a_uniform_block_keeps_a_layout_of_glsl():
    block = """struct Light { vec4 colour, direction, extra; };
        layout(binding = 1) uniform U { vec3 eye; float blur; Light lights[4]; } u;"""
    result = compute("o[0] = uint(u.blur * u.lights[a[0]].direction.x);", "-Os", block)
    assert "eye" not in as_glsl(result.binary, "-V")


@each_level
@pytest.mark.parametrize(
    "body",
    [
        "sum += texture(t, v.xy * float(i));",
        "if (sum.x > v.z) break; sum += texture(t, v.xy * float(i));",
        "if (sum.x > v.z) continue; sum += texture(t, v.xy * float(i));",
        "sum += texture(t, v.xy * float(i + 1));",
        "if (sum.x > v.z) sum += texture(t, v.xy * float(i));",
        "for (int j = 0; j < 30; j++) sum += texture(t, sum.xy + vec2(i, j));",
        "sum += find(sum * float(i));",
        "sum += texture(t, sum.xy); if (sum.x > v.z) break;",
        "sum += texture(t, at); at += v.xy;",
        "sum += float(first(sum));",
    ],
)
def test_a_counted_loop_stays_a_for_in_webgl(level, body):
    source = f"""layout(binding = 0) uniform sampler2D t;
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;
        vec4 find(vec4 p) {{
            for (int k = 0; k < 30; k++) {{ p = texture(t, p.xy); if (p.w > 0.5) return p; }}
            return p * v;
        }}
        int first(vec4 p) {{
            for (int k = 0; k < 30; k++) if (texture(t, p.xy * float(k)).w > 0.5) return k;
            return -1;
        }}
        void main() {{
            vec4 sum = v; vec2 at = v.zw; for (int i = 0; i < 20; i++) {{ {body} }} o = sum;
        }}"""
    result = Optimized(compiled(source, "frag", "vulkan1.0"), f"{level} --verify")
    loops = re.findall(r"(?:for|while) \(.*", as_glsl(result.binary, "--es", "--version", "100"))
    assert loops
    for loop in loops:
        assert re.fullmatch(r"for \(int (\w+) = 0; \1 < \d+; \1\+\+\)", loop)


@each_level
@pytest.mark.parametrize(
    "loop",
    [
        "for (int i = 0; (o.xy = p.zw * 3.0).x < float(i); i++) p = sin(p.yzwx);",
        "for (int i = 0; i < 99 && dot(p, p) < 4.0; i++) p = p * p + v; o.x = dot(p, p);",
        "for (int i = 0; i < 40; i++, p += v) { if (sin(p.x) < 0.5) continue; o = p; break; }",
        "bool done = false; while (!done) { p = cos(p); done = p.x > 0.7; } o = p;",
    ],
)
def test_unusual_loops_keep_their_meaning(level, loop):
    source = f"""layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;
        void main() {{ vec4 p = v; o = v; {loop} }}"""
    assert Optimized(compiled(source, "frag"), f"{level} --verify").count("OpLoopMerge") == 1


def test_a_precise_value_does_not_share_a_relaxed_variable():
    source = """layout(location = 0) in vec4 v; layout(location = 0) out float o;
        void main() {
            mediump float r; float s = 0.0;
            for (int i = 0; r = s, i < 40; i++) { if (sin(s) > v.y) { r = -1.0; break; } s += v.x; }
            o = r;
        }"""
    assert Optimized(compiled(source, "frag"), "-O").count("OpVariable .* Function") == 2


SAMPLING = """Texture2D t; SamplerState s; int n;
    float4 main(float2 uv : UV) : SV_Target {{
        float4 r = 0;
        for (int k = 0; k < 9; k++) for (int i = -2; i <= {last}; i++)
            r += t.SampleLevel(s, uv + r.xy, 0, int2(i, 0));
        return r;
    }}"""


@pytest.mark.parametrize("flags", ["--legalize-hlsl", "-O", "-Os"])
def test_a_loop_over_texel_offsets_is_unrolled(flags):
    binary = compiled(SAMPLING.format(last=2), "hlsl", "vulkan1.0")
    result = Optimized(binary, f"--before-hlsl-legalization {flags}")
    assert (result.count("OpImageSample"), result.count("OpLoopMerge")) == (5, 1)
    assert result.count(r"[ |]Offset %") == 0


def test_a_variable_texel_offset_is_warned_of():
    binary = compiled(SAMPLING.format(last="n"), "hlsl", "vulkan1.0")
    with pytest.warns(UserWarning, match="a texel offset is not constant"):
        Optimized(binary, "--legalize-hlsl")


@each_level
@pytest.mark.parametrize("env", ["vulkan1.0", "vulkan1.3"])
def test_specialized_workgroup_size_keeps_its_glsl_name(level, env):
    source = """layout(local_size_x_id = 0) in; layout(binding = 0) buffer B { uint o[]; };
        shared uint s[gl_WorkGroupSize.x * 2];
        void main() {
            uvec3 size = gl_WorkGroupSize;
            s[o[2]] = size.x; barrier();
            o[0] = s[o[3]] + gl_WorkGroupSize.x; o[1] = size.y;
        }"""
    result = Optimized(compiled(source, env=env), level)
    assert compiled(as_glsl(result.binary, "-V"), env=env)


@each_level
def test_a_copy_between_struct_types_stays_one_by_members(level):
    """Mesa 22 crashes on an OpCopyLogical between structs with different names."""
    types = "struct S { uint x, y; }; struct T { uint p, q; }; shared S s; shared T t[2];"
    body = "s.x = a[0]; s.y = a[1]; barrier(); S c = s; t[a[2] & 1] = T(c.x, c.y); barrier();"
    result = compute(f"{body} o[0] = t[1].p + t[a[3] & 1].q;", level, types, env="vulkan1.2")
    assert result.count("OpCopyLogical") == 0


POINTER_TO_STRUCT = """
; Version: 1.5
OpCapability Shader
OpCapability PhysicalStorageBufferAddresses
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main" %push
OpExecutionMode %main LocalSize 1 1 1
%text = OpString "pair"
OpName %Pair "Pair"
{names}
OpDecorate %Push Block
OpDecorate %reference ArrayStride 8
OpMemberDecorate %Push 0 Offset 0
OpMemberDecorate %Pair 0 Offset 0
OpMemberDecorate %Pair 1 Offset 4
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%0u = OpConstant %uint 0
%1u = OpConstant %uint 1
%Pair = OpTypeStruct %uint %uint
%reference = OpTypePointer PhysicalStorageBuffer %Pair
%word = OpTypePointer PhysicalStorageBuffer %uint
%Push = OpTypeStruct %reference
%to_push = OpTypePointer PushConstant %Push
%to_reference = OpTypePointer PushConstant %reference
%push = OpVariable %to_push PushConstant
%constant = OpConstantComposite %Pair %0u %1u
{constants}
%main = OpFunction %void None %signature
%entry = OpLabel
%slot = OpAccessChain %to_reference %push %0u
%pair = OpLoad %reference %slot
%first = OpAccessChain %word %pair %0u
%second = OpAccessChain %word %pair %1u
%a = OpLoad %uint %first Aligned 4
%b = OpLoad %uint %first Aligned 4
%a2 = OpBitReverse %uint %a
%b2 = OpBitReverse %uint %b
%product = OpIMul %uint %a2 %b2
OpStore %second %product Aligned 4
{code}
OpReturn
OpFunctionEnd
"""


def with_pointer(level, code="", names="", constants=""):
    text = POINTER_TO_STRUCT.format(code=code, names=names, constants=constants)
    return Optimized(spvopt.assemble(text), level)


@each_level
@pytest.mark.parametrize("names", ["", 'OpName %push "Pair"', 'OpName %Push "Pair"'])
def test_a_struct_behind_a_pointer_survives_a_round_trip_through_glsl(level, names, tmp_path):
    result = with_pointer(level, names=names)
    assert result.count('OpName .* "Pair"') == 1
    assert result.count("OpBitReverse") == 1
    for binary in (result.input, result.binary):
        flags = "-V", "--stdin", "-S", "comp", "-o", tmp_path / "again.spv"
        run_tool("glslang", *flags, data=as_glsl(binary, "-V").encode())


@each_level
@pytest.mark.parametrize(
    "code",
    [
        "%next = OpPtrAccessChain %word %pair %a %1u\nOpStore %next %a Aligned 4",
        "%both = OpCompositeConstruct %Pair %b2 %a\nOpStore %pair %both Aligned 4",
        "OpStore %pair %constant Aligned 4",
    ],
)
def test_a_struct_that_is_an_element_or_a_value_is_no_block(level, code):
    assert with_pointer(level, code).count("OpDecorate %Pair Block") == 0


@each_level
def test_a_value_that_only_a_debugger_sees_leaves_the_struct_a_block(level):
    described = """
        %source = OpExtInst %void %debug DebugSource %text
        %unit = OpExtInst %void %debug DebugCompilationUnit %1u %1u %source %1u
        %type = OpExtInst %void %debug DebugTypeBasic %text %1u %1u %0u
        %local = OpExtInst %void %debug DebugLocalVariable %text %type %source %1u %1u %unit %0u
        %plain = OpExtInst %void %debug DebugExpression
    """
    code = "%value = OpExtInst %void %debug DebugValue %local %constant %plain"
    result = with_pointer(level, code, constants=described)
    assert result.count("DebugValue") == result.count("OpDecorate %Pair Block") == 1
