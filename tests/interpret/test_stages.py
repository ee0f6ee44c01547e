"""What each stage can affect is seen, and what it cannot is not. The shaders are GLSL."""

import pytest
from support.shader_pairs import compiled, verdict_on

from spvopt.interpret.compare import DIFFERENT, SAME
from spvopt.interpret.single import Runner

BUFFER = "layout(binding = 0) buffer B { uint words[]; };"
PIXEL = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;"
TEXTURES = PIXEL + "layout(binding = 1) uniform sampler2D maps[2];"
SCENE = "layout(binding = 2) uniform accelerationStructureEXT scene;"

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
    "sums[": (
        "comp",
        "layout(binding = 0) buffer A { uint8_t bytes[]; };"
        "layout(binding = 1) buffer B { float sums[]; };"
        "layout(buffer_reference) buffer Q { uint8_t q; };"
        "float decode(const in Q b, const in uint block[2], const in uint at[2])"
        "{ return float(uint(b.q) >> at[1] & «1¦3»); }"
        "void main() { tensorLayoutNV<2> t = createTensorLayoutNV(2);"
        "coopmat<float, gl_ScopeWorkgroup, 8, 8, 2> m; t = setTensorLayoutDimensionNV(t, 8, 8);"
        "coopMatLoadTensorNV(m, bytes, 0, setTensorLayoutBlockSizeNV(t, 1, 8), decode);"
        "coopMatStoreTensorNV(m, sums, 0, t); }",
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
    "the derivative of a constant": (
        "frag",
        PIXEL + "float edge(float d) { return fwidth(d); }"
        "void main() { color.x = v.x «+ edge(0.5)¦»; }",
    ),
    "a load that widens to its vector": (
        "frag",
        PIXEL + "layout(binding = 0) uniform U { vec4 a; };"
        "void main() { «¦vec4 all = a;» color.x = «a¦all».x; }",
    ),
    "a linear derivative": ("frag", PIXEL + "void main() { color = «dFdx(2 * v)¦2 * dFdx(v)»; }"),
    "another way to sum a workgroup": (
        "comp",
        BUFFER + "layout(local_size_x = 32) in; shared uint s[32];"
        "void main() { uint i = gl_LocalInvocationIndex; s[«i¦31 - i»] = words[i + 1]; barrier();"
        "if (i == 0) { uint n = 0; for (int k = 0; k < 32; k++) n += s[k]; words[0] = n; } }",
    ),
    "separate sampler": (
        "frag",
        PIXEL + "layout(binding = 1) uniform «sampler2D t¦texture2D t»;"
        "«¦layout(binding = 1) uniform sampler s;»"
        "void main() { color = texture(«t¦sampler2D(t, s)», v.xy); }",
    ),
}


@pytest.mark.parametrize("output", DIFFERENCES)
def test_difference(output):
    verdict = verdict_on(*DIFFERENCES[output])
    assert verdict.status == DIFFERENT, verdict.message
    assert output in verdict.message


@pytest.mark.parametrize("case", NO_DIFFERENCES)
def test_no_difference(case):
    verdict = verdict_on(*NO_DIFFERENCES[case])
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
def test_workgroup(body, expected):
    source = (
        f"{BUFFER} layout(local_size_x = 4) in; shared uint s;"
        f"void main() {{ uint i = gl_LocalInvocationIndex, n = 0; {body} words[i] = n; }}"
    )
    assert Runner(compiled("comp", source)).run({(0, 0): [9] * 4}).buffers[0, 0] == expected
