"""Tessellation, geometry and mesh pipelines, and stages that share a module."""

import pytest
from support.glsl import compiled
from support.pipelines import Linked, interface, stage
from support.tools import run_tool

import spvopt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
each_mode = pytest.mark.parametrize("flags", ["-O", "", "-Os --pack-varyings"])

EMIT = "gl_Position = gl_in[i].gl_Position; EmitVertex();"
LEVELS = "gl_TessLevelInner[0] = 2; for (int n = 0; n < 3; n++) gl_TessLevelOuter[n] = u[n];"


def tessellated():
    return (
        stage(
            "vert",
            """layout(location = 1) in vec4 b; layout(location = 0) out vec4 p;
            layout(location = 1) out vec4 far; layout(location = 2) out float one;""",
            "p = a; far = sin(b); one = 1; gl_Position = cos(b);",
        ),
        stage(
            "tesc",
            """layout(location = 0) in vec4 p[]; layout(location = 1) in vec4 far[];
            layout(location = 2) in float one[];
            layout(location = 0) out vec4 p2[]; layout(location = 1) out vec4 far2[];
            layout(location = 2) out float one2[]; layout(location = 3) out vec2 shared2[];
            layout(location = 4) patch out vec4 middle;""",
            f"""
            #define i gl_InvocationID
            p2[i] = p[i]; far2[i] = far[i]; one2[i] = one[i];
            shared2[i] = p[i].xy * 2; barrier();
            if (i == 0) {{ middle = vec4(shared2[1] + shared2[2], 3, 4); {LEVELS} }}""",
        ),
        stage(
            "tese",
            """layout(location = 0) in vec4 p2[]; layout(location = 1) in vec4 far2[];
            layout(location = 2) in float one2[]; layout(location = 4) patch in vec4 middle;
            layout(location = 0) out vec4 far3; layout(location = 1) out vec4 v;""",
            """gl_Position = p2[0] * a.x + p2[1] * a.y + p2[2] * a.z; far3 = far2[0];
            v = vec4(middle.xyz, one2[k % 3]);""",
        ),
        stage("frag", "layout(location = 1) in vec4 v;", "colour = v;"),
    )


@each_mode
def test_what_is_unread_goes_all_the_way_back_and_constants_all_the_way_on(flags):
    result = Linked(*tessellated(), flags=flags)
    assert [each.scalars_after for each in result.boundaries] == [4, 8, 2]
    assert [each.name for each in result.summaries[0].removed_attributes] == ["b"]
    assert result.boundaries[0].unread_built_ins == ("Position",)
    assert "shared2" in result.code(1)
    assert "gl_TessLevelOuter[" in result.code(1)


def test_the_order_of_the_files_is_free():
    modules = tessellated()
    expected = spvopt.optimize_pipeline(modules).modules
    assert spvopt.optimize_pipeline(modules[::-1]).modules == expected[::-1]


def test_the_last_stage_that_is_given_keeps_its_outputs():
    result = Linked(*tessellated()[:3])
    assert len(interface(result.modules[2], "out")) == 2


@each_mode
def test_a_geometry_stage_completes_each_vertex(flags):
    result = Linked(
        stage(
            "vert",
            "layout(location = 0) out Data { vec4 p; vec4 q; } data;",
            "data.p = a * u; data.q = a; gl_Position = a; gl_PointSize = 2;",
        ),
        stage(
            "geom",
            f"""layout(location = 0) in Data {{ vec4 p; vec4 q; }} data[];
            layout(location = 0) out vec4 v; layout(location = 1) out float same;
            layout(location = 2) out float other; void emit(int i) {{ {EMIT} }}""",
            """for (int i = 0; i < 3; i++) {
                v = data[i].p; same = v.y; other = v.z + i; emit(i);
            }""",
        ),
        stage(
            "frag",
            """layout(location = 0) in vec4 v; layout(location = 1) in float same;
            layout(location = 2) in float other;""",
            "colour = vec4(v.y, same, other, 1);",
        ),
        flags=flags,
    )
    assert result.fates(0)["data.q"] == result.fates(1)["v.xzw"] == "unread"
    assert result.boundaries[0].unread_built_ins == ("PointSize",)


def test_outputs_that_are_equal_only_between_vertices_stay():
    outputs = "layout(location = 0) out float p; layout(location = 1) out float q;"
    body = f"int i = 0; p = u.x; q = u.y; {EMIT} p = u.z; q = u.z; {EMIT}"
    fragment = stage(
        "frag",
        outputs.replace("out ", "in ").replace("layin ", "layout"),
        "colour = vec4(p, q, 0, 0);",
    )
    assert Linked(stage("geom", outputs, body), fragment).fates() == {}


@each_mode
def test_a_mesh_stage_with_outputs_for_vertices_and_primitives(flags):
    varyings = """layout(location = 0) INOUT Data { vec4 p; vec3 n; } data EACH;
        layout(location = 2) perprimitiveEXT INOUT vec4 face EACH;
        layout(location = 3) INOUT float fog EACH;"""
    mesh = stage(
        "mesh",
        varyings.replace("INOUT", "out").replace("EACH", "[]"),
        """uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(3, 1);
        gl_MeshVerticesEXT[i].gl_Position = a; data[i].p = a; data[i].n = sin(a.xyz);
        fog[i] = a.x * a.y;
        if (i == 0) { face[0] = vec4(u.xy, 1, u.w); }
        if (i == 1) { gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2); }""",
    )
    fragment = stage(
        "frag",
        "#extension GL_EXT_mesh_shader : require\n"
        + varyings.replace("INOUT", "in").replace("EACH", ""),
        "colour = vec4(data.p.zw * fog, face.yz);",
    )
    result = Linked(stage("task", "", "EmitMeshTasksEXT(1, 1, 1);"), mesh, fragment, flags=flags)
    assert result.boundaries[0].scalars_after == 4
    assert result.boundaries[0].locations_after == (2 if "pack" in flags else 3)
    assert "sin(" not in result.code(1)


def test_a_whole_patch_may_be_loaded_at_once():
    vertex = stage("vert", "layout(location = 0) out vec4 p;", "p = a; gl_Position = a;")
    geometry = stage(
        "geom",
        "layout(location = 0) in vec4 p[];",
        "vec4 all[3] = p; gl_Position = vec4(all[0].y, all[2].y, 0, 1); EmitVertex();",
    )
    result = Linked(vertex, geometry, flags="--scalar-replacement --ssa-rewrite")
    assert result.fates() == {"p.xzw": "unread"}


def test_a_passthrough_geometry_stage_is_left_alone():
    source = """#extension GL_NV_geometry_shader_passthrough : require
        layout(triangles) in; layout(location = 0, passthrough) in vec4 v[]; void main() {}"""
    vertex = stage("vert", "layout(location = 0) out vec4 v;", "v = a;")
    modules = [
        vertex,
        compiled(source, "geom"),
        stage("frag", "layout(location = 0) in vec4 v;", "colour = v;"),
    ]
    with pytest.warns(UserWarning, match="passthrough"):
        result = spvopt.optimize_pipeline(modules)
    assert list(result.modules) == [spvopt.optimize(binary) for binary in modules]


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ("vert vert", "two vertex stages: 'main' in module 0 and 'main' in module 1"),
        ("vert tese frag", "tessellation-evaluation stage of module 1 cannot follow the vertex"),
        ("tesc frag", "fragment stage of module 1 cannot follow the tessellation-control"),
        ("vert mesh", "mesh stage of module 1 cannot follow the vertex"),
    ],
)
def test_stages_that_make_no_pipeline_are_refused(kinds, message):
    with pytest.raises(spvopt.Error, match=message):
        spvopt.optimize_pipeline([stage(kind, "", "") for kind in kinds.split()])


def test_a_compute_shader_is_refused():
    with pytest.raises(spvopt.Error, match="module 0 has no entry point for a stage"):
        spvopt.optimize_pipeline([compiled("void main() {}")])


@pytest.fixture
def one_module(tmp_path):
    outputs = "layout(location = 0) out vec4 p; layout(location = 1) out vec4 q;"
    modules = {
        "vs": stage("vert", outputs, "p = a; q = sin(a); gl_Position = a;"),
        "plain": stage("frag", "layout(location = 0) in vec4 p;", "colour = p.xyxy;"),
        "fancy": stage("frag", "layout(location = 1) in vec4 q;", "colour = q;"),
    }
    for name, binary in modules.items():
        (tmp_path / name).write_bytes(
            spvopt.optimize(binary, [f"--rename-entry-point=main:{name}"])
        )
    return run_tool(
        "spirv-link", "--target-env", "vulkan1.2", *(tmp_path / n for n in modules), "-o", "-"
    )


def test_stages_may_be_entry_points_of_one_module(one_module):
    with pytest.raises(spvopt.Error, match=r"two fragment stages.*choose with --entry-point"):
        spvopt.optimize_pipeline([one_module])
    result = Linked(one_module, flags="-O --entry-point vs --entry-point plain --quiet")
    assert result.fates() == {"p.zw": "unread", "q": "unread"}
    assert "sin(" not in result.code(0)


def test_a_name_need_only_be_in_one_module():
    modules = stage("vert", "", ""), stage("frag", "", "")
    result = spvopt.optimize_pipeline(modules, ["--rename-entry-point=main@fragment:shade"])
    assert ["fn shade" in spvopt.show(binary) for binary in result.modules] == [False, True]
    for flag in ("--specialize=N:1", "--entry-point=N", "--rename-entry-point=N:M"):
        with pytest.raises(spvopt.Error, match=r"no module has the .* 'N'"):
            spvopt.optimize_pipeline(modules, [flag])
