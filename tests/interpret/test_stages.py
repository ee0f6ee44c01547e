"""What each stage can affect is seen, and what it cannot is not. The shaders are GLSL."""

import re

import pytest
from support.tools import run_tool

from spvopt.interpret.compare import DIFFERENT, SAME, compare
from spvopt.interpret.single import Runner

PROLOGUE = """#version 460
#extension GL_EXT_buffer_reference : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_ray_query : enable
#extension GL_EXT_ray_tracing : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_KHR_cooperative_matrix : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
"""
BUFFER = "layout(binding = 0) buffer B { uint words[]; };"
PIXEL = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;"
TEXTURES = PIXEL + "layout(binding = 1) uniform sampler2D maps[2];"
SCENE = "layout(binding = 2) uniform accelerationStructureEXT scene;"

# `«a¦b»` is `a` in the first shader and `b` in the second.
DIFFERENCES = {
    "Position[1]": ("vert", "void main() { gl_Position = vec4(0, «1¦2», 0, 1); }"),
    "location 0": ("vert", "layout(location = «0¦1») out float f; void main() { f = 1; }"),
    "discard": ("frag", PIXEL + "void main() { if (v.x < «0.5¦0.1») discard; }"),
    "color[0]": ("frag", TEXTURES + "void main() { color = texture(maps[0], v.«xy¦yx»); }"),
    "color[1]": ("frag", TEXTURES + "void main() { color.y = texture(maps[«0¦1»], v.xy).x; }"),
    "color[2]": ("frag", PIXEL + "void main() { color.z = «dFdx¦dFdy»(v.x); }"),
    "texel (1, 2, 0)": (
        "comp",
        "layout(binding = 0, r32ui) uniform uimage2D picture;"
        "void main() { imageAtomicAdd(picture, ivec2(1, 2), «1¦2»); }",
    ),
    "words[0]": (
        "comp",
        BUFFER + "layout(local_size_x = 4) in; shared uint s[4];"
        "void main() { uint i = gl_LocalInvocationIndex; s[i] = i;"
        "«barrier();¦» words[i] = s[3 - i]; }",
    ),
    "words[1]": (
        "comp",
        BUFFER + "layout(local_size_x = 4) in; void main() { uint i = gl_LocalInvocationIndex;"
        "«uint n = subgroupAdd(1);¦» if (i == 1) words[i] = «n¦subgroupAdd(1)»; }",
    ),
    "byte 4": (
        "comp",
        "layout(binding = 0, «row_major¦column_major») buffer B { mat2 m; };"
        "void main() { m[1][0] = 7; }",
    ),
    "device memory": (
        "comp",
        "layout(buffer_reference) buffer Node;"
        "layout(buffer_reference) buffer Node { Node next; uint n; };"
        "layout(push_constant) uniform P { Node head; }; void main() { head«.next¦».n = 77; }",
    ),
    "reals[8]": (
        "comp",
        "layout(binding = 0) buffer B { float reals[]; };"
        "\n#define M(use) coopmat<float, gl_ScopeSubgroup, 8, 8, use>\n"
        "void main() { M(0) a; coopMatLoad(a, reals, 0, «8¦16», 0);"
        "coopMatStore(coopMatMulAdd(a * 2.0, M(1)(1), M(2)(0)), reals, 0, 8, 0); }",
    ),
    "emitted vertex 1": (
        "geom",
        "layout(points) in; layout(points, max_vertices = 2) out; void main() {"
        "gl_Position = vec4(«1¦2»); EmitVertex(); gl_Position = vec4(3); EmitVertex(); }",
    ),
    "vertex 2": (
        "tesc",
        "layout(vertices = 3) out; layout(location = 0) out int n[];"
        "void main() { n[gl_InvocationID] = «gl_InvocationID¦gl_InvocationID % 2»; }",
    ),
    "Position[0]": (
        "tese",
        "layout(triangles) in; void main() { gl_Position = gl_in[«0¦1»].gl_Position; }",
    ),
    "OpSetMeshOutputsEXT": (
        "mesh",
        "layout(points, max_vertices = 2, max_primitives = 2) out;"
        "void main() { SetMeshOutputsEXT(«1¦2», 1); }",
    ),
    "task payload": (
        "task",
        "taskPayloadSharedEXT uint n; void main() { n = «1¦2»; EmitMeshTasksEXT(1, 1, 1); }",
    ),
    "OpTraceRayKHR": (
        "rgen",
        SCENE + "layout(location = 0) rayPayloadEXT float p; void main() { p = «1¦2»;"
        "traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0); }",
    ),
    "ray payload": (
        "rmiss",
        "layout(location = 0) rayPayloadInEXT float p; void main() { p «+¦*»= 2; }",
    ),
    "OpIgnoreIntersectionKHR": ("rahit", "void main() { «ignoreIntersectionEXT;¦» }"),
    "attributes of hit 1": (
        "rint",
        "hitAttributeEXT float h; void main() { h = «1¦2»; reportIntersectionEXT(1, 0); h = 3; }",
    ),
    "color[3]": (
        "frag",
        PIXEL + SCENE + "void main() { rayQueryEXT q;"
        "rayQueryInitializeEXT(q, scene, 0, 255, v.xyz, 0, vec3(«1¦2»), 9);"
        "while (rayQueryProceedEXT(q)) {} color.w = rayQueryGetIntersectionTEXT(q, true); }",
    ),
}
NO_DIFFERENCES = {
    "removed members and variables": (
        "frag",
        PIXEL + "layout(binding = 0) uniform U { «vec4 a;¦» layout(offset = 16) vec4 b; };"
        "«layout(location = 1) in float unused;¦» void main() { color = b; }",
    ),
    "regrouped interface": (
        "vert",
        "«layout(location = 1) out vec2 o[2];¦layout(location = 2, component = 1) out float f;»"
        "«layout(location = 3) in mat2 m;¦layout(location = 4) in vec2 c;»"
        "void main() { «o[1].y = m[1].x¦f = c.x»; }",
    ),
    "outputs of a discarded fragment": ("frag", PIXEL + "void main() { «color = v;¦» discard; }"),
    "a vertex that is never emitted": (
        "geom",
        "layout(points) in; layout(points, max_vertices = 1) out;"
        "void main() { gl_Position = vec4(1); EmitVertex(); «gl_Position = vec4(2);¦» }",
    ),
    "an address that wraps around": (
        "comp",
        BUFFER + "layout(buffer_reference) buffer R { uint n[4]; }; void main() { R r = R(~7ul);"
        "«uint copy[4] = r.n;¦» words[0] = «copy¦r.n»[3]; }",
    ),
    "writes of a helper": ("frag", BUFFER + "void main() { demote; «words[0] = 9;¦» }"),
    "rounding before a lookup": (
        "frag",
        TEXTURES + "void main() { color = texture(maps[0], «v.xy / 3 * 7¦v.xy * (7.0 / 3)»); }",
    ),
    "rounding before a branch": (
        "frag",
        PIXEL + "void main() { color = vec4(«v.x + 0.1 - v.x¦0.1» == 0.1 ? 1 : 0); }",
    ),
    "rounding of halves": (
        "frag",
        PIXEL
        + "void main() { f16vec4 h = f16vec4(v); color.x = «h.x + h.y + h.z¦h.z + h.y + h.x»; }",
    ),
    "separate sampler": (
        "frag",
        PIXEL + "layout(binding = 1) uniform «sampler2D t¦texture2D t»;"
        "«¦layout(binding = 1) uniform sampler s;»"
        "void main() { color = texture(«t¦sampler2D(t, s)», v.xy); }",
    ),
}


@pytest.fixture
def compiled(tmp_path):
    def compile_(stage, source):
        output, options = (
            tmp_path / "out.spv",
            ["--target-env", "vulkan1.2", "--stdin", "-S", stage],
        )
        if stage in ("mesh", "task"):
            source = "#extension GL_EXT_mesh_shader : enable\n" + source
        run_tool("glslang", *options, "-o", output, data=(PROLOGUE + source).encode())
        return output.read_bytes()

    return compile_


def verdict_on(compiled, stage, source):
    sources = [re.sub("«(.*?)¦(.*?)»", rf"\{side}", source) for side in (1, 2)]
    return compare(*(compiled(stage, each) for each in sources))


@pytest.mark.parametrize("output", DIFFERENCES)
def test_difference(compiled, output):
    verdict = verdict_on(compiled, *DIFFERENCES[output])
    assert verdict.status == DIFFERENT, verdict.message
    assert output in verdict.message


@pytest.mark.parametrize("case", NO_DIFFERENCES)
def test_no_difference(compiled, case):
    verdict = verdict_on(compiled, *NO_DIFFERENCES[case])
    assert verdict.status == SAME, verdict.message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("n = subgroupExclusiveAdd(i + 1);", [0, 1, 3, 6]),
        ("n = subgroupShuffleXor(i, 1) + subgroupMax(i);", [4, 3, 6, 5]),
        ("if (i % 2 == 1) n = subgroupBallot(true).x; n += 100 * subgroupAdd(1);", [400, 410] * 2),
        ("for (uint k = 0; k < i; k++) n = 10 * n + subgroupAdd(1);", [0, 3, 32, 321]),
        ("if (i == 0) s = 0; barrier(); atomicAdd(s, i); barrier(); n = s;", [6] * 4),
        ("n = s;", [None] * 4),
        ("n = words.length() + pack32(u8vec4(0, i, 0, 0));", [4, 260, 516, 772]),
    ],
)
def test_workgroup(compiled, body, expected):
    source = (
        f"{BUFFER} layout(local_size_x = 4) in; shared uint s;"
        f"void main() {{ uint i = gl_LocalInvocationIndex, n = 0; {body} words[i] = n; }}"
    )
    assert Runner(compiled("comp", source)).run({(0, 0): [9] * 4}).buffers[0, 0] == expected
