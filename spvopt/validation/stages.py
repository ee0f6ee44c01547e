"""Execution models as bits."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.spec.enums import ExecutionModel

VERTEX: Final = 1
TESS_CONTROL: Final = 1 << 1
TESS_EVALUATION: Final = 1 << 2
GEOMETRY: Final = 1 << 3
FRAGMENT: Final = 1 << 4
COMPUTE: Final = 1 << 5
KERNEL: Final = 1 << 6
TASK_NV: Final = 1 << 7
MESH_NV: Final = 1 << 8
TASK_EXT: Final = 1 << 9
MESH_EXT: Final = 1 << 10
RAY_GENERATION: Final = 1 << 11
INTERSECTION: Final = 1 << 12
ANY_HIT: Final = 1 << 13
CLOSEST_HIT: Final = 1 << 14
MISS: Final = 1 << 15
CALLABLE: Final = 1 << 16
# These join the stage of an entry point that lacks a mode which some instructions need.
NO_DERIVATIVES: Final = 1 << 17
NO_INTERLOCK: Final = 1 << 18

TESSELLATION: Final = TESS_CONTROL | TESS_EVALUATION
TASK: Final = TASK_NV | TASK_EXT
MESH: Final = MESH_NV | MESH_EXT
WORKGROUPS: Final = COMPUTE | TASK | MESH
TRACING: Final = RAY_GENERATION | CLOSEST_HIT | MISS
RAYS: Final = TRACING | INTERSECTION | ANY_HIT | CALLABLE
ALL: Final = NO_DERIVATIVES - 1

STAGE_OF_MODEL: Final = {
    ExecutionModel.Vertex: VERTEX,
    ExecutionModel.TessellationControl: TESS_CONTROL,
    ExecutionModel.TessellationEvaluation: TESS_EVALUATION,
    ExecutionModel.Geometry: GEOMETRY,
    ExecutionModel.Fragment: FRAGMENT,
    ExecutionModel.GLCompute: COMPUTE,
    ExecutionModel.Kernel: KERNEL,
    ExecutionModel.TaskNV: TASK_NV,
    ExecutionModel.MeshNV: MESH_NV,
    ExecutionModel.TaskEXT: TASK_EXT,
    ExecutionModel.MeshEXT: MESH_EXT,
    ExecutionModel.RayGenerationKHR: RAY_GENERATION,
    ExecutionModel.IntersectionKHR: INTERSECTION,
    ExecutionModel.AnyHitKHR: ANY_HIT,
    ExecutionModel.ClosestHitKHR: CLOSEST_HIT,
    ExecutionModel.MissKHR: MISS,
    ExecutionModel.CallableKHR: CALLABLE,
}


def all_but(stages: int) -> int:
    return ALL & ~stages


def stage_names(stages: int) -> str:
    from spvopt.spec.classes import enumerant_name

    models = [model for model, bit in STAGE_OF_MODEL.items() if bit & stages]
    return " or ".join([enumerant_name("ExecutionModel", model) for model in models])
