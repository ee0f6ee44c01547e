"""Changes that keep every value in one invocation, and still break on a device."""

import pytest
from support.shader_pairs import pair, verdict_on

from spvopt.interpret.compare import DIFFERENT, SAME, compare

PIXEL = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;"
TEXTURES = PIXEL + "layout(binding = 1) uniform sampler2D maps[2];"
LANES = (
    "layout(local_size_x = 4) in; layout(binding = 0) buffer O { uint o[]; };"
    "layout(binding = 1) uniform U { uint n; uint rest[8]; } u[2];"
    "layout(push_constant) uniform P { uint flag; uint table[4]; };"
    "\n#define I gl_LocalInvocationIndex\n"
)
VOLATILE = "layout(binding = 0) volatile buffer B { uint a, b, c; };"

# By what the message must say.
HAZARDS = {
    "does not use it": ("comp", LANES + "void main() { «¦uint n = u[0].n;» o[I] = 1; }"),
    "element 1": ("comp", LANES + "void main() { «¦uint n = u[1].n;» o[I] = u[0].n; }"),
    "stops short": ("comp", LANES + "void main() { «¦uint n = u[0].rest[7];» o[I] = u[0].n; }"),
    "uses maps[1]": (
        "frag",
        TEXTURES + "void main() { «¦textureLod(maps[1], v.xy, 0);» color = v; }",
    ),
    "divides an integer by zero": (
        "comp",
        LANES
        + "void main() { «¦uint n = 9 / flag;» o[I] = 0; if (flag != 0) o[I] = «9 / flag¦n»; }",
    ),
    "reads 't' at index": (
        "comp",
        LANES + "void main() { uint t[2] = {I, 3}; «¦uint n = t[flag];»"
        "if (flag < 2) o[I] = «t[flag]¦n»; }",
    ),
    "indexes set 0, binding 1 with a value that is not uniform": (
        "comp",
        LANES + "void main() { uint e = I & 1; «¦uint n = u[e].n;»"
        "if (e == 0) o[I] = «u[e].n¦n»; else o[I] = «u[e].n¦n» + 1; }",
    ),
    "not uniform": (
        "frag",
        TEXTURES + "void main() { int e = int(v.z > 0.5);"
        "color = texelFetch(maps[«nonuniformEXT(e)¦e»], ivec2(0), 0); }",
    ),
    "indexes push constants": (
        "comp",
        LANES + "void main() { «uint copy[4] = table;¦» o[I] = «copy¦table»[I]; }",
    ),
    "OpDPdx runs in a part of a quad": (
        "frag",
        PIXEL + "void main() { «float d = dFdx(v.x);¦» if (v.y > 0.5) color.x = «d¦dFdx(v.x)»; }",
    ),
    "OpImageSampleImplicitLod runs in a part of a quad": (
        "frag",
        TEXTURES + "void main() { «vec4 t = texture(maps[0], v.xy);¦» if (v.z > 0.5) return;"
        "color = «t¦texture(maps[0], v.xy)»; }",
    ),
    "volatile access 2": ("comp", VOLATILE + "void main() { uint n = a; c = n + «a¦n»; }"),
    "not in this order": ("comp", VOLATILE + "void main() { «a = 1; b = 2;¦b = 2; a = 1;» }"),
    "waits for another invocation": (
        "comp",
        "layout(binding = 0) coherent buffer B { uint ready, done; };"
        "void main() { «while (ready == 0) {}¦» done = 1; }",
    ),
    "it waits for another invocation to write": (
        "comp",
        "layout(local_size_x = 4) in;" + VOLATILE + "void main() { for (;;) {"
        "if (atomicCompSwap(a, 0, 1) != 0) continue; «b++; a = 0;¦» break; } «¦b++; a = 0;» }",
    ),
    "it never ends": (
        "comp",
        LANES + "void main() { for (int k = 0; k < 3; k += «1¦0») o[k] = 1; }",
    ),
    "passed through": (
        "geom",
        "#extension GL_NV_geometry_shader_passthrough : require\n"
        "layout(triangles) in; layout(passthrough) in gl_PerVertex { vec4 gl_Position; } gl_in[];"
        "«layout(location = 0, passthrough) in vec2 uv[];¦» void main() { gl_Layer = 1; }",
    ),
}


@pytest.mark.parametrize("text", HAZARDS)
def test_hazard(text):
    verdict = verdict_on(*HAZARDS[text])
    assert verdict.status == DIFFERENT, verdict.message
    assert text in verdict.message


@pytest.mark.parametrize(
    "text", ["does not use it", "stops short", "uses maps[1]", "not uniform", "reads 't' at index"]
)
def test_removing_a_hazard_is_no_difference(text):
    safe, hazardous = pair(*HAZARDS[text])
    verdict = compare(hazardous, safe, runs=16)
    assert verdict.status == SAME, verdict.message
