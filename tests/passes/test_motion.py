"""No pass moves, merges or drops code where that can show; each still does where it cannot."""

import pytest
from support.glsl import Optimized, compiled
from support.modules import assembled

import spvopt

MOVERS = [
    "-O",
    "-Os",
    "--ssa-rewrite --if-conversion",
    "--ssa-rewrite --code-sink",
    "--ssa-rewrite --loop-invariant-code-motion",
    "--ssa-rewrite --loop-unswitch",
    "--ssa-rewrite --eliminate-common-uniform",
    "--ssa-rewrite --eliminate-dead-branches --merge-blocks",
]
each_mover = pytest.mark.parametrize("flags", MOVERS)
each_level = pytest.mark.parametrize("flags", ["-O", "-Os"])

COMPUTE = """
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 16) in;
layout(push_constant) uniform P { uint n; uint k; uint table[4]; } p;
layout(binding = 0) buffer O { uint o[]; };
layout(binding = 1) uniform U { uint v; } many[4];
layout(binding = 2) uniform V { uint v; } one;
layout(binding = 3) uniform usampler2D pictures[4];
layout(binding = 4) coherent buffer L { uint lock; uint total; } shared_state;
#define lane gl_LocalInvocationIndex
"""
FRAGMENT = """
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler point;
layout(binding = 2) uniform sampler2D combined;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
"""
READS = {
    "many[first].v": lambda result: result.loads("many"),
    "texelFetch(pictures[first], ivec2(1), 0).x": lambda _: "OpImageFetch",
    "p.table[first]": lambda result: result.loads("p"),
}


def compute(body, flags, before=""):
    return Optimized(compiled(f"{COMPUTE}{before} void main() {{ {body} }}"), flags)


def fragment(body, flags, before=""):
    return Optimized(compiled(f"{FRAGMENT}{before} void main() {{ {body} }}", "frag"), flags)


@each_mover
@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize(
    "step",
    ["if (first == mine) { r = READ; break; }", "if (first != mine) continue; r = READ; break;"],
)
def test_a_waterfall_loop_keeps_its_access(flags, read, step):
    loop = f"while (true) {{ uint first = subgroupBroadcastFirst(mine); {step} }}"
    result = compute(f"uint r, mine = lane & 3; {loop} o[lane] = r;".replace("READ", read), flags)
    access = READS[read](result)
    assert result.inside("OpLoopMerge", access) == result.count(access) == 1


@each_mover
@pytest.mark.parametrize("read", READS)
def test_a_variable_descriptor_stays_in_both_arms(flags, read):
    body = f"uint first = lane & 1; if (first == 0) o[0] = {read}; else o[1] = {read} + 1;"
    result = compute(body, flags)
    assert result.inside("OpSelectionMerge", READS[read](result)) == 2


@each_level
def test_a_fixed_descriptor_leaves_both_arms(flags):
    result = compute("if (lane == 0) o[0] = one.v; else o[1] = one.v + 1;", flags)
    assert result.count(result.loads("one")) == 1


@each_level
def test_a_variable_descriptor_merges_with_one_that_dominates(flags):
    result = compute("o[0] = many[p.k].v; if (lane == 0) o[1] = many[p.k].v;", flags)
    assert result.count(result.loads("many")) == 1


@each_mover
@pytest.mark.parametrize(
    ("merge", "body"),
    [
        ("OpSelectionMerge", "uint r = 0; if (p.n > 0) r = one.v; o[0] = r;"),
        ("OpLoopMerge", "for (uint i = 0; i < p.n; i++) o[i] = one.v;"),
        ("OpLoopMerge", "for (uint i = 0; i < p.n; i++) if (one.v > 0) o[i] = i;"),
    ],
)
def test_a_descriptor_keeps_its_guard(flags, merge, body):
    result = compute(body, flags)
    assert result.inside(merge, result.loads("one")) == result.count(result.loads("one")) == 1


def test_a_descriptor_leaves_a_loop_that_surely_runs():
    result = compute("for (uint i = 0; i < 40; i++) o[i] = one.v;", "-O")
    assert (result.count(result.loads("one")), result.inside("OpLoopMerge", "OpLoad")) == (1, 0)


@each_level
def test_a_shader_record_keeps_its_guard(flags):
    source = """#extension GL_EXT_ray_tracing : require
        layout(shaderRecordEXT) buffer R { int kind; float rest; } record;
        layout(location = 0) rayPayloadInEXT float hit;
        void main() { float r = 0; if (record.kind > 2) r = record.rest; hit = r; }"""
    assert Optimized(compiled(source, "rmiss"), flags).inside("OpSelectionMerge", "OpLoad") == 1


@pytest.mark.parametrize("flags", ["-Os", "--ssa-rewrite --loop-invariant-code-motion"])
def test_nothing_passes_a_call_that_discards(flags):
    check = "void check() { if (v.x * v.y + v.z * v.w > sin(v.x) * cos(v.y)) discard; }"
    step = "check(); o += texelFetch(combined, ivec2(0), 0)"
    arms = f"if (v.y > 0) {{ {step}; }} else {{ {step} * 2; }}"
    result = fragment(f"{arms} do {{ {step}; }} while (o.x < 1);", flags, check)
    assert result.count("OpFunctionCall") == 3
    assert result.inside("OpSelectionMerge", "OpImageFetch") == 2
    assert result.inside("OpLoopMerge", "OpImageFetch") == 1


@each_mover
@pytest.mark.parametrize("lock", ["shared_state.lock", "o[0]"])
def test_a_lock_is_released_inside_its_loop(flags, lock):
    step = f"if (atomicExchange({lock}, 1) != 0) continue; {lock} = 0; break;"
    assert compute(f"while (true) {{ {step} }}", flags).inside("OpLoopMerge", "OpStore") >= 1


@pytest.mark.parametrize("flags", ["-O", "-Os", "--eliminate-dead-code-aggressive"])
@pytest.mark.parametrize("flag", ["shared_state.lock", "o[5]"])
@pytest.mark.parametrize("use", ["wait();", "wait(); wait();", "o[1] = FLAG; wait();"])
def test_a_loop_that_waits_is_not_dead(flags, flag, use):
    result = compute(use.replace("FLAG", flag), flags, f"void wait() {{ while ({flag} == 0); }}")
    assert result.inside("OpLoopMerge", "OpLoad") >= 1
    assert result.count("OpLoopMerge|OpFunctionCall") >= use.count("wait")


@pytest.mark.parametrize("flags", ["-O", "--eliminate-dead-code-aggressive"])
def test_a_loop_that_only_reads_is_dead(flags):
    body = "uint sum = 0; for (uint i = lane; i < p.n; i += 16) sum += o[i];"
    assert compute(body, flags).count("OpLoopMerge") == 0


@each_level
def test_a_guarded_shift_does_not_reach_a_branch(flags):
    body = "bool b = false; if (p.n < 32) b = (lane << p.n) > 9; if (b) o[0] = 1;"
    assert compute(body, flags).count("OpLogicalAnd") == 0
    assert compute(body.replace("<< p.n", "<< 3"), flags).count("OpLogicalAnd") == 1


@pytest.mark.parametrize(
    ("index", "copies"), [("lane & 3", 1), ("p.k", 0), ("gl_WorkGroupID.x", 0)]
)
@each_level
def test_push_constants_take_only_uniform_indexes(flags, index, copies):
    result = compute(f"uint copy[4] = p.table; o[lane] = copy[{index}];", flags)
    assert result.count("OpVariable .* Function") == copies


@pytest.mark.parametrize("flags", ["-O", "-Os", "--remove-unused-interface-variables"])
def test_a_payload_that_is_named_by_location_stays(flags):
    source = """#extension GL_NV_ray_tracing : require
        layout(location = 2) callableDataNV vec4 data;
        void main() { executeCallableNV(0, 2); }"""
    result = Optimized(compiled(source, "rgen"), flags)
    assert result.count("OpVariable .* CallableData") == result.count("OpEntryPoint .* %data") == 1


@each_level
def test_passthrough_inputs_stay(flags):
    source = """#extension GL_NV_geometry_shader_passthrough : require
        layout(triangles) in;
        layout(location = 1, passthrough) in vec3 normal[];
        void main() { gl_Layer = 1; }"""
    assert Optimized(compiled(source, "geom"), flags).count("OpEntryPoint .* %normal") == 1


@each_level
@pytest.mark.parametrize("value", ["v.rgb", "v.bgr", "v.rrr", "vec3(v.x + 1)", "vec3(1, 2, 3)"])
def test_an_undefined_output_lane_stays_undefined(flags, value):
    assert fragment(f"vec4 r; r.rgb = {value}; o = r;", flags).count("OpUndef") >= 1


@each_level
def test_calls_have_their_callees_effects(flags):
    source = """; Include: compute
        ; Include: words
        %type = OpTypeFunction %uint %uint
        %square = OpFunction %uint DontInline %type
        %x = OpFunctionParameter %uint
        %start = OpLabel
        %product = OpIMul %uint %x %x
        OpReturnValue %product
        OpFunctionEnd
        %main = OpFunction %void None %void_function
        %entry = OpLabel
        ; Include: load-words
        %unused = OpFunctionCall %uint %square %b
        %first = OpFunctionCall %uint %square %a
        %second = OpFunctionCall %uint %square %a
        %sum = OpIAdd %uint %first %second
        OpStore %result %sum
        OpReturn
        OpFunctionEnd"""
    assert Optimized(assembled(f"; Version: 1.3\n{source}"), flags).count("OpFunctionCall") == 1


@each_level
@pytest.mark.parametrize("texture", ["combined", "sampler2D(picture, point)"])
def test_a_repeated_sample_merges(flags, texture):
    sample = f"textureLod({texture}, v.xy, 0)"
    result = fragment(f"o = {sample}; if (v.z > 0) o *= {sample};", flags)
    assert result.count("OpImageSample") == 1


@each_level
def test_a_store_to_the_next_element_does_not_stop_forwarding(flags):
    result = compute("o[lane] = 7; o[lane + 1] = 9; shared_state.total = o[lane];", flags)
    assert result.count(r"OpStore \S+ %uint_7") == 2


@pytest.mark.parametrize("flags", ["-O", "-Os"])
def test_a_resource_that_stays_unresolved_is_reported(flags):
    source = f"""{FRAGMENT} layout(binding = 3) uniform sampler2D grid[2][2];
        void main() {{ o = texture(grid[int(v.z)][1], v.xy); }}"""
    with pytest.warns(UserWarning, match="unresolved resource: 'grid'"):
        spvopt.optimize(compiled(source, "frag"), [flags])


def test_float_permissions_follow_the_entry_point():
    text = """; Version: 1.4
        OpCapability Shader
        OpCapability SignedZeroInfNanPreserve
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %exact "exact" %data
        OpEntryPoint GLCompute %loose "loose" %data
        OpExecutionMode %exact LocalSize 1 1 1
        OpExecutionMode %loose LocalSize 1 1 1
        OpExecutionMode %exact SignedZeroInfNanPreserve 32
        ; Include: floats
        %zero = OpConstant %float 0
    """
    for name in ("exact", "loose"):
        text += f"""%{name} = OpFunction %void None %void_function
            %{name}_0 = OpLabel
            %{name}_1 = OpAccessChain %buffer_float %data %uint_0
            %{name}_2 = OpLoad %float %{name}_1
            %{name}_3 = OpFMul %float %{name}_2 %zero
            OpStore %{name}_1 %{name}_3
            OpReturn
            OpFunctionEnd
        """
    assert Optimized(assembled(text), "-O").count("OpFMul") == 1


@each_level
def test_a_parameter_may_be_poison(flags):
    test = "bool test(bool fits, bool hit) { return fits ? hit : false; }"
    result = compute("if (test(p.n < 32, ((1u << p.n) & p.k) != 0)) o[0] = 1;", flags, test)
    assert result.count("OpLogicalAnd") == 0
