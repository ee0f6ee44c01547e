"""Pipelines written in GLSL, what passes between their stages, and drawing with them."""

import re
import struct
from unittest import mock

import spvopt
from spvopt.driver.verify import Verify
from support import webgpu
from support.glsl import compiled
from support.tools import spirv_val

EXTENSIONS = """
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_fragment_shader_barycentric : enable
"""
# What each stage needs besides its varyings. `a` and `k` are values that it cannot foresee.
_UNIFORMS = "layout(set = 0, binding = 0) uniform U { vec4 u; int k; };"
_HEADS = {
    "vert": "layout(location = 0) in vec4 a;",
    "tesc": "layout(vertices = 3) out;\n#define a (u * float(gl_InvocationID + 1))",
    "tese": "layout(triangles) in;\n#define a (u + gl_TessCoord.xyzx)",
    "geom": "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;\n#define a u",
    "task": "#extension GL_EXT_mesh_shader : require",
    "mesh": """#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 3) in; layout(triangles, max_vertices = 3, max_primitives = 3) out;
        #define a (u * float(gl_LocalInvocationIndex + 1))""",
    "frag": "layout(location = 0) out vec4 colour;",
}


def stage(kind, declarations, body, env="vulkan1.2", flags=()):
    source = f"{_HEADS[kind]}\n{_UNIFORMS}\n{declarations}\nvoid main() {{ {body} }}"
    return compiled(EXTENSIONS + source, kind, env, flags)


def interface(binary, direction):
    """The declarations of the varyings, as in `@location(1) @flat uv: vec2f`, sorted."""
    found = re.findall(
        rf"^(.*@location.*)var<{direction}> (.*?)(?: = .*)?;$", spvopt.show(binary), re.M
    )
    return sorted(attributes + rest for attributes, rest in found)


class Linked:
    """The result of some flags, which is valid and computes what the stages did."""

    def __init__(self, *modules, flags="-O"):
        # Passes on one module have tests of their own, and checking them takes most of the time.
        with mock.patch.object(Verify, "_check"):
            result = spvopt.optimize_pipeline(modules, [*flags.split(), "--verify=required"])
        self.inputs, self.modules, self.boundaries = modules, result.modules, result.boundaries
        self.summaries = result.summaries
        for binary in self.modules:
            assert spirv_val(binary, "--target-env", "vulkan1.3") == ""

    def passed(self, at=0):
        """The outputs of a module, which must be the inputs of the next."""
        outputs = interface(self.modules[at], "out")
        assert outputs == interface(self.modules[at + 1], "in")
        return outputs

    def fates(self, at=0):
        return {change.name: change.fate for change in self.boundaries[at].changes}

    def code(self, at):
        return spvopt.show(self.modules[at])


def drawn(vertex, fragment):
    """The floats of a 4 by 4 target after one triangle, from shaders without resources."""
    gpu = webgpu.device()
    target = gpu.create_texture(
        size=(4, 4, 1), format="rgba32float", usage="RENDER_ATTACHMENT|COPY_SRC"
    )
    pipeline = gpu.create_render_pipeline(
        layout="auto",
        vertex={"module": webgpu.translated(vertex), "entry_point": "main"},
        fragment={
            "module": webgpu.translated(fragment),
            "entry_point": "main",
            "targets": [{"format": "rgba32float"}],
        },
    )
    encoder = gpu.create_command_encoder()
    attachment = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}
    commands = encoder.begin_render_pass(color_attachments=[attachment])
    commands.set_pipeline(pipeline)
    commands.draw(3)
    commands.end()
    gpu.queue.submit([encoder.finish()])
    data = gpu.queue.read_texture({"texture": target}, {"bytes_per_row": 64}, (4, 4, 1))
    return struct.unpack("<64f", data)
