"""Two GLSL shaders in one text: `«a¦b»` is `a` in the first and `b` in the second."""

import re

from spvopt.interpret.compare import compare
from support import glsl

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
#extension GL_EXT_bfloat16 : enable
#extension GL_EXT_float_e4m3 : enable
#extension GL_EXT_float_e5m2 : enable
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_NV_cooperative_matrix2 : enable
"""


def compiled(stage, source):
    if stage in ("mesh", "task"):
        source = "#extension GL_EXT_mesh_shader : enable\n" + source
    return glsl.compiled(PROLOGUE + source, stage, "vulkan1.3")


def pair(stage, source):
    return [compiled(stage, re.sub("«(.*?)¦(.*?)»", rf"\{side}", source)) for side in (1, 2)]


def verdict_on(stage, source, **options):
    return compare(*pair(stage, source), **options)
