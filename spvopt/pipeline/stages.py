"""Which entry points make up a pipeline, and in what order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from spvopt.errors import Error
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.tidy.entry_points import entry_name, stage_name
from spvopt.spec.enums import ExecutionModel

VERTEX: Final = ExecutionModel.Vertex
CONTROL: Final = ExecutionModel.TessellationControl
EVALUATION: Final = ExecutionModel.TessellationEvaluation
GEOMETRY: Final = ExecutionModel.Geometry
FRAGMENT: Final = ExecutionModel.Fragment
TASKS: Final = (ExecutionModel.TaskEXT, ExecutionModel.TaskNV)
MESHES: Final = (ExecutionModel.MeshEXT, ExecutionModel.MeshNV)

# In the order of the pipeline: each stage, and those that may come next.
_SUCCESSORS: Final[dict[int, tuple[int, ...]]] = {
    VERTEX: (CONTROL, GEOMETRY, FRAGMENT),
    CONTROL: (EVALUATION,),
    EVALUATION: (GEOMETRY, FRAGMENT),
    GEOMETRY: (FRAGMENT,),
    ExecutionModel.TaskEXT: (ExecutionModel.MeshEXT,),
    ExecutionModel.TaskNV: (ExecutionModel.MeshNV,),
    ExecutionModel.MeshEXT: (FRAGMENT,),
    ExecutionModel.MeshNV: (FRAGMENT,),
    FRAGMENT: (),
}


class Stage(NamedTuple):
    model: int
    file: int  # the position of its module
    path: str  # what messages call that module

    @property
    def name(self) -> str:
        return stage_name(self.model)

    @property
    def shares_outputs(self) -> bool:
        """Whether its invocations can read what the others write."""
        return self.model == CONTROL or self.model in MESHES

    def entry_in(self, module: Module) -> Instruction:
        return next(entry for entry in module.entry_points if entry.literals[0] == self.model)


def find_stages(modules: Sequence[Module], paths: Sequence[str]) -> list[Stage]:
    found: dict[int, tuple[Stage, str]] = {}
    for file, (module, path) in enumerate(zip(modules, paths, strict=True)):
        entries = [entry for entry in module.entry_points if entry.literals[0] in _SUCCESSORS]
        if not entries:
            raise Error(f"{path} has no entry point for a stage of a graphics pipeline")
        for entry in entries:
            stage, label = Stage(entry.literals[0], file, path), f"{entry_name(entry)!r} in {path}"
            if stage.model in found:
                other, other_label = found[stage.model]
                hint = "; choose with --entry-point" if other.file == file else ""
                raise Error(f"there are two {stage.name} stages: {other_label} and {label}{hint}")
            found[stage.model] = stage, label
    stages = [found[model][0] for model in _SUCCESSORS if model in found]
    for first, second in pairwise(stages):
        if second.model not in _SUCCESSORS[first.model]:
            raise Error(
                f"the {second.name} stage of {second.path} cannot follow "
                f"the {first.name} stage of {first.path}"
            )
    return stages


def boundaries(stages: Sequence[Stage]) -> list[tuple[Stage, Stage]]:
    """The neighbours between which varyings pass. A task stage passes a payload instead."""
    return [pair for pair in pairwise(stages) if pair[0].model not in TASKS]
