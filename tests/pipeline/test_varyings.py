"""What passes from a vertex stage to a fragment stage. `Linked` runs both, before and after."""

import pytest
from support.glsl import compiled
from support.pipelines import Linked, drawn, interface, stage
from support.tools import run_tool

import spvopt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def stages(varyings, writes, colour, reads=None, **options):
    """`varyings` has INOUT for its direction; `reads` is the fragment stage's, if that differs."""
    return (
        stage("vert", varyings.replace("INOUT", "out"), f"gl_Position = a; {writes}", **options),
        stage("frag", (reads or varyings).replace("INOUT", "in"), f"colour = {colour};", **options),
    )


def link(*texts, flags="-O", **options):
    return Linked(*stages(*texts, **options), flags=flags)


def at(*declarations):
    return " ".join(
        f"layout(location = {n}) {text};" for n, text in enumerate(declarations) if text
    )


@pytest.mark.parametrize("flags", ["-O", "-Os", ""])
@pytest.mark.parametrize("env", ["vulkan1.0", "vulkan1.3"])
def test_an_unread_output_goes_with_what_computed_it(flags, env):
    varyings = at("INOUT vec4 unread", "INOUT vec4 read")
    result = link(varyings, "unread = sin(u); read = a;", "read", flags=flags, env=env)
    assert result.passed() == ["@location(1) read: vec4f"]
    assert "sin(" not in result.code(0)
    assert [each.name for each in result.summaries[0].removed_bindings] == ["U"]


@pytest.mark.parametrize(
    ("flag", "attributes", "bindings"),
    [("", 1, 0), ("--preserve-interface", 2, 1), ("--preserve-bindings", 1, 1)],
)
def test_preserving_holds_for_the_outer_edge(flag, attributes, bindings):
    vertex = stage("vert", at("out vec4 v", "in vec4 b"), "gl_Position = a; v = b * u;")
    result = Linked(vertex, stage("frag", at("in vec4 v"), "colour = vec4(1);"), flags=f"-O {flag}")
    assert result.passed() == []
    assert len(interface(result.modules[0], "in")) == attributes
    assert result.code(0).count("@binding") == bindings


def test_lanes_close_up_and_keep_their_location():
    result = link(at("", "", "INOUT vec4 v"), "v = vec4(a.x, a.y, exp(a.z), a.w);", "v.ywyw * 2")
    assert result.passed() == ["@location(2) v: vec2f"]
    assert result.fates() == {"v.xz": "unread"}
    assert "exp(" not in result.code(0)


@pytest.mark.parametrize("flags", ["-O", ""])
def test_an_output_that_its_own_stage_reads_back_still_goes(flags):
    writes = "v = a * u; v.y += 1; w = v.xy + v.zw; if (k > 0) return; w.x = v.y;"
    result = link(at("INOUT vec4 v", "INOUT vec2 w"), writes, "vec4(w, v.w, 1)", flags=flags)
    assert result.passed() == ["@location(0) v: f32", "@location(1) w: vec2f"]


def test_members_elements_and_columns():
    varyings = """struct S { float p; vec2 q[2]; };
        layout(location = 1) INOUT Data { vec3 n; flat int i; S s; mat3 m; } data;"""
    writes = """data.n = a.xyz; data.i = k; data.s = S(a.x, vec2[](a.xy, a.zw * u.xy));
        data.m = outerProduct(a.xyz, u.xyz);"""
    result = link(varyings, writes, "vec4(data.s.q[1], data.m[2].y, data.i)")
    assert result.passed() == [
        "@location(2) @flat data_i: i32",
        "@location(5) data_s_q_1: vec2f",
        "@location(8) data_m_2: f32",
    ]


def test_what_is_all_needed_gives_the_bytes_of_a_plain_run():
    varyings = "layout(location = 0) INOUT Data { vec4 p; mat2 m; } data;"
    writes = "data.p = a; data.m = mat2(a * u);"
    result = link(varyings, writes, "data.p + vec4(data.m * u.xy, 0, 0)")
    assert list(result.modules) == [spvopt.optimize(binary) for binary in result.inputs]


def test_an_array_with_a_variable_index_stays_whole_if_the_reader_has_it():
    varyings = "layout(location = 0) INOUT Data { vec4 unread; vec2 taps[3]; } data;"
    writes = "data.unread = a; for (int i = 0; i < 3; i++) data.taps[(i + k) % 3] = a.xy * i;"
    whole = link(varyings, writes, "data.taps[k % 3].xyxy")
    assert whole.passed() == ["@location(1) data_taps: array<vec2f, 3>"]
    assert link(varyings, writes, "data.taps[2].xyxy").passed() == [
        "@location(3) data_taps_2: vec2f"
    ]


def test_64_bit_lanes_take_two_components():
    varyings = at("flat INOUT dvec4 d", "", "flat INOUT dvec3 e", "", "flat INOUT int64_t n")
    writes = "d = dvec4(a); e = dvec3(a.xyz * u.xyz); n = int64_t(k) << 33;"
    result = link(varyings, writes, "vec4(d.w, e) + float(n >> 32)")
    assert result.fates() == {"d.xy": "unread", "d.z": "unread", "d.w": "moved"}
    assert (result.boundaries[0].locations_before, result.boundaries[0].locations_after) == (5, 4)


def test_shared_locations():
    varyings = """layout(location = 0) INOUT vec2 p;
        layout(location = 0, component = 2) INOUT vec2 q;
        layout(location = 1, component = 3) INOUT float r;"""
    result = link(varyings, "p = a.xy; q = a.zw; r = u.x;", "vec4(q.y, r, 0, 0)")
    assert result.passed() == [
        "@location(0) @component(2) q: f32",
        "@location(1) @component(3) r: f32",
    ]


def test_an_output_may_be_wider_than_its_input():
    result = link(at("out vec4 v"), "v = a;", "v.xyzz", at("in vec3 v"))
    assert result.passed() == ["@location(0) v: vec3f"]


def test_constants_are_not_passed_and_fold_in_the_next_stage():
    varyings = at("INOUT vec4 v", "flat INOUT int mode", "INOUT float sometimes", "INOUT float two")
    writes = "v = vec4(a.xyz, 1); mode = -2; sometimes = 0.5; two = 1; if (k > 0) two = 2;"
    result = link(varyings, writes, "mode < 0 ? v * sometimes * two : sin(v)")
    assert result.passed() == ["@location(0) v: vec3f", "@location(3) two: f32"]
    assert [change.detail for change in result.boundaries[0].changes] == ["1", "-2", "0.5"]
    assert "sin(" not in result.code(1)


def test_a_constant_can_leave_another_varying_unread():
    varyings = at("flat INOUT int mode", "INOUT vec4 v")
    assert link(varyings, "mode = 0; v = a;", "mode > 0 ? v : u").passed() == []


def test_a_specialization_constant_is_passed_until_it_is_specialized():
    varyings = "layout(constant_id = 3) const float SCALE = 2; " + at("INOUT float v")
    modules = stages(varyings, "v = SCALE;", "vec4(v)", at("in float v"))
    assert Linked(*modules).passed() == ["@location(0) v: f32"]
    result = spvopt.optimize_pipeline(modules, ["--strip-debug", "-O", "--specialize=SCALE:5"])
    assert "vec4f(5.0)" in spvopt.show(result.modules[1])


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("", "", 1),
        ("flat", "flat", 1),
        ("", "flat", 2),
        ("", "noperspective", 2),
        ("centroid", "", 2),
        ("mediump", "", 2),
    ],
)
def test_equal_varyings_merge_only_if_they_are_interpolated_alike(first, second, count):
    varyings = at(f"{first} INOUT vec2 p", f"{second} INOUT vec2 q").replace(
        "mediump INOUT", "INOUT mediump"
    )
    assert len(link(varyings, "p = a.xy; q = a.yx;", "vec4(p, q)").passed()) == count


def test_equal_lanes_are_found_through_arithmetic():
    writes = "p = a.xxxy + vec4(-1, 0.5, 1, -1); q = a.xxxy + vec4(-1, 0.5, 1, 1);"
    assert link(at("INOUT vec4 p", "INOUT vec4 q"), writes, "p * q").fates() == {
        "q.xyz": "duplicate"
    }


def test_varyings_that_differ_on_one_path_stay():
    writes = "p = a.x; q = a.x; if (k > 1) { q = a.y; return; }"
    assert link(at("INOUT float p", "INOUT float q"), writes, "vec4(p, q, 0, 0)").fates() == {}


def test_explicit_interpolation_follows_its_varying():
    colour = "vec4(interpolateAtCentroid(v).w, interpolateAtOffset(v.y, u.xy), 0, 0)"
    result = link(at("INOUT vec4 v"), "v = a;", colour)
    assert result.passed() == ["@location(0) v: vec2f"]
    assert result.code(1).count("interpolateAt") == 2


def test_inputs_for_each_vertex_of_the_primitive():
    reads = at("pervertexEXT in vec4 v[]")
    result = link(at("out vec4 v"), "v = a;", "vec4(v[0].z, v[1].z, v[k % 3].w, 0)", reads)
    assert result.fates() == {"v.xy": "unread"}


def test_what_forces_per_sample_shading_stays():
    varyings = at("sample INOUT vec2 unread", "sample INOUT float one")
    assert len(link(varyings, "unread = a.xy; one = 1;", "vec4(one)").passed()) == 2


def test_an_output_alone_forces_nothing():
    assert link(at("sample out vec2 v"), "v = a.xy;", "u", " ").passed() == []


def test_transform_feedback_stays():
    outputs = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 kept; " + at(
        "", "out vec4 v"
    )
    result = link(outputs, "kept = sin(a); v = a;", "u", " ")
    assert result.fates() == {"v": "unread"}
    assert "kept = sin(a)" in result.code(0)


def test_built_ins_for_the_rasterizer_stay():
    result = link("", "gl_PointSize = a.x; gl_ClipDistance[0] = a.y;", "u")
    assert all(
        f"gl_{name}" in result.code(0).partition("fn main")[2] for name in ("Pos", "Point", "Clip")
    )


def test_an_array_of_open_length_stays_or_goes_whole():
    varyings = "layout(constant_id = 0) const int N = 2; layout(location = 1) INOUT float v[N];"
    assert link(varyings, "v[0] = a.x;", "vec4(v[0])", flags="-O --pack-varyings").fates() == {}
    assert link(varyings, "v[0] = a.x;", "u").passed() == []


def test_halves_that_are_only_stored_stay_or_go_whole():
    texts = (
        at("INOUT f16vec4 p", "INOUT f16vec4 q"),
        "p = f16vec4(a); q = f16vec4(a);",
        "vec4(q).yyyy",
    )
    listings = [spvopt.disassemble(binary) for binary in stages(*texts)]
    result = Linked(
        *(spvopt.assemble(text.replace("OpCapability Float16", "")) for text in listings)
    )
    assert result.passed() == ["@location(1) q: vec4h"]


@pytest.mark.parametrize("writes", ["v.y = a.x;", "if (k > 0) v = a;"])
def test_an_initializer_is_a_write(writes):
    vertex, fragment = stages(at("INOUT vec4 v"), writes, "v.xyxy")
    text = spvopt.disassemble(vertex, indent=False)
    declaration = "%v = OpVariable %_ptr_Output_v4float Output"
    vertex = spvopt.assemble(
        text.replace(declaration, f"%z = OpConstantNull %v4float\n{declaration} %z")
    )
    assert Linked(vertex, fragment).boundaries[0].scalars_after == (2 if "if" in writes else 1)


def test_a_lane_that_is_never_written_gets_a_warning():
    with pytest.warns(UserWarning, match=r"location 0 \('v'\) that the vertex stage never writes"):
        spvopt.optimize_pipeline(stages(at("INOUT vec4 v"), "v.xyz = a.xyz;", "v"))


@pytest.mark.parametrize("flags", [["-g"], ["-gV"]])
def test_debug_information_changes_no_decision(flags):
    texts = at("INOUT vec4 v", "INOUT vec2 w"), "v = a; w = v.xy * v.zw;", "vec4(w, v.y, 1)"
    assert Linked(*stages(*texts, flags=flags)).passed() == link(*texts).passed()


def test_packing_joins_what_is_interpolated_alike():
    varyings = at(
        "",
        "INOUT vec3 p",
        "flat INOUT float f",
        "",
        "INOUT vec2 q",
        "INOUT float r",
        "INOUT vec2 s",
    )
    writes = "p = a.xyz; f = a.w; q = a.xy * 2; r = a.w; s = a.zw * 3;"
    result = link(varyings, writes, "vec4(p, r) * f + vec4(q, s)", flags="-O --pack-varyings")
    assert result.passed() == [
        "@location(0) p_r: vec4f",
        "@location(1) @flat f: f32",
        "@location(2) q_s: vec4f",
    ]


def test_packing_cuts_vectors_to_save_a_location_and_goes_around_what_stays():
    varyings = at("INOUT vec3 p", "sample INOUT float s", "INOUT vec3 q", "INOUT vec2 r")
    varyings += "layout(location = 9) INOUT float t[2];"
    writes = "p = a.xyz; s = a.w; q = p * 2; r = a.xy * 3; t = float[](a.x * 5, a.y * 5);"
    result = link(
        varyings, writes, "vec4(p + q, s) + r.xyxy * t[k & 1]", flags="-O --pack-varyings"
    )
    assert result.passed() == [
        "@location(0) p_q: vec4f",
        "@location(2) q_r: vec4f",
        "@location(3) t: array<f32, 2>",
        "@sample @location(1) s: f32",
    ]
    assert result.boundaries[0].locations_after == 5


@pytest.mark.parametrize(
    ("outputs", "inputs", "message"),
    [
        ("out vec3 v", "in vec4 v", "writes vec3 'v', but the fragment stage reads vec4 'v'"),
        (
            "out vec4 v",
            "flat in ivec4 v",
            "writes vec4 'v', but the fragment stage reads ivec4 'v'",
        ),
        ("out uvec4 v", "flat in ivec4 v", "writes uvec4 'v', but the fragment stage reads ivec4"),
        ("", "in vec4 v", "writes nothing, but the fragment stage reads vec4 'v'"),
    ],
)
def test_stages_that_do_not_match_are_refused(outputs, inputs, message):
    with pytest.raises(spvopt.Error, match=f"at location 1: the vertex stage {message}"):
        link(at("", outputs), "", "vec4(v)", at("", inputs))


def test_an_input_that_is_never_read_need_not_match():
    assert link(at("out vec2 v"), "v = a.xy;", "u", at("flat in int w"), flags="").passed() == []


def test_outputs_that_overlap_are_refused():
    vertex, fragment = stages(at("INOUT vec2 p", "INOUT vec2 q"), "p = a.xy; q = a.zw;", "p.xyxy")
    text = spvopt.disassemble(vertex).replace("%q Location 1", "%q Location 0")
    with pytest.raises(spvopt.Error, match="module 0: 'p' and 'q' overlap at location 0"):
        spvopt.optimize_pipeline([spvopt.assemble(text), fragment])


def test_a_huge_varying_is_refused_at_once():
    with pytest.raises(spvopt.Error, match="'v' is past the limit of 8192 parts"):
        vertex, fragment = stages(at("INOUT float v[7]"), "v[k] = a.x;", "u")
        text = spvopt.disassemble(vertex).replace(
            "OpConstant %uint 7", "OpConstant %uint 2000000000"
        )
        spvopt.optimize_pipeline([spvopt.assemble(text), fragment])


@pytest.mark.parametrize("flags", ["-O", "-Os", "-O --pack-varyings"])
def test_wgpu_draws_the_same_and_spirv_cross_links(flags):
    varyings = at(
        "INOUT vec4 p", "INOUT vec4 unread", "INOUT vec3 q", "flat INOUT ivec2 n", "INOUT vec2 r"
    )
    vertex = f"""{varyings.replace("INOUT", "out")} void main() {{
        vec2 c = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1; gl_Position = vec4(c, 0, 1);
        p = vec4(c, c * 2); unread = p * p; q = vec3(c.y, 0.25, unread.x); r = p.wz + 1;
        n = ivec2(7, gl_VertexIndex + 3); }}"""
    fragment = f"""{varyings.replace("INOUT", "in")} layout(location = 0) out vec4 colour;
        void main() {{ colour = vec4(p.yw * n + r, q.xz + q.y); }}"""
    modules = compiled(vertex, "vert", "vulkan1.0"), compiled(fragment, "frag", "vulkan1.0")
    result = Linked(*modules, flags=flags)
    assert result.boundaries[0].scalars_after == 6
    before = drawn(*modules)
    assert len(set(before)) > 8
    assert drawn(*result.modules) == pytest.approx(before, abs=1e-5)
    # OpenGL ES 3.0 matches varyings by name.
    sources = [
        run_tool("spirv-cross", "--es", "--version", "300", "-", data=b) for b in result.modules
    ]
    names = [
        sorted(line.split()[-1] for line in text.splitlines() if word in line.split()[:2])
        for text, word in zip(sources, (b"out", b"in"), strict=True)
    ]
    assert names[0] == names[1] != []
