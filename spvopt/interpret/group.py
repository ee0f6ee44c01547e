"""Which invocations run together, and the built-in inputs that tell them apart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

from spvopt.interpret.constants import Constants
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.program import Entry, Program
from spvopt.interpret.stops import UnsuitableInputsError
from spvopt.spec.enums import BuiltIn, ExecutionMode, ExecutionModel

SUBGROUP_SIZE: Final = 8
MAX_INVOCATIONS: Final = 2048
_SAMPLED_INVOCATIONS: Final = 4
_WITH_WORKGROUPS: Final = (
    ExecutionModel.GLCompute, ExecutionModel.TaskEXT, ExecutionModel.MeshEXT,
    ExecutionModel.TaskNV, ExecutionModel.MeshNV,
)  # fmt: skip


class Group:
    """A workgroup, the invocations of a patch, or a subgroup of another stage."""

    def __init__(self, program: Program, entry: Entry, constants: Constants) -> None:
        self.has_workgroup = entry.model in _WITH_WORKGROUPS
        self.is_patch = entry.model == ExecutionModel.TessellationControl
        self.shares_outputs = self.has_workgroup or self.is_patch
        self.size: Sequence[int] = (1, 1, 1)
        if self.is_patch and (mode := entry.mode(ExecutionMode.OutputVertices)):
            self.size = (mode.literals[1], 1, 1)
        elif self.has_workgroup and program.workgroup_size is not None:
            self.size = constants[program.workgroup_size]
        elif mode := entry.mode(ExecutionMode.LocalSizeId):
            self.size = tuple(constants[arg] for arg in mode.args[1:])
        elif mode := entry.mode(ExecutionMode.LocalSize):
            self.size = mode.literals[1:]
        self.count = math.prod(self.size)
        if min(self.size) < 1 or self.count > MAX_INVOCATIONS:
            raise UnsuitableInputsError(f"a workgroup must have 1 to {MAX_INVOCATIONS} invocations")
        instances = entry.mode(ExecutionMode.Invocations)
        self._instances = max(instances.literals[1], 1) if instances else 1

    def members(self, inputs: Inputs, cooperating: bool, whole: bool) -> Sequence[int]:
        """Invocations that never meet are alike enough for a few to stand for all."""
        if not self.shares_outputs:
            return range(SUBGROUP_SIZE if cooperating else 1)
        if cooperating or whole or self.is_patch or self.count <= _SAMPLED_INVOCATIONS:
            return range(self.count)
        others = range(_SAMPLED_INVOCATIONS - 2)
        drawn = [inputs.choice(("member", each), range(self.count)) for each in others]
        return sorted({0, self.count - 1, *(each % self.count for each in drawn)})

    def built_ins(self, inputs: Inputs, index: int) -> dict[int, Sequence[int]]:
        """Those that must agree with each other. The rest are drawn like any input."""
        lane, everyone = index % SUBGROUP_SIZE, (1 << SUBGROUP_SIZE) - 1
        below = (1 << lane) - 1
        width, height, _ = self.size
        local = (index % width, index // width % height, index // (width * height))
        group = self._triple(inputs, BuiltIn.WorkgroupId, (0, 0, 0, 1, 2))
        spare = self._triple(inputs, BuiltIn.NumWorkgroups, (1, 1, 2, 5))
        launch = self._triple(inputs, BuiltIn.LaunchSizeKHR, (4, 8, 64))
        instance = inputs.choice("instance", range(self._instances))
        return {
            BuiltIn.WorkgroupSize: self.size,
            BuiltIn.WorkgroupId: group,
            BuiltIn.NumWorkgroups: [group[axis] + spare[axis] for axis in range(3)],
            BuiltIn.LocalInvocationId: local,
            BuiltIn.LocalInvocationIndex: [index],
            BuiltIn.GlobalInvocationId: [group[at] * self.size[at] + local[at] for at in range(3)],
            BuiltIn.LaunchSizeKHR: launch,
            BuiltIn.InvocationId: [index if self.is_patch else instance],
            BuiltIn.HelperInvocation: [0],
            BuiltIn.SubgroupSize: [SUBGROUP_SIZE],
            BuiltIn.NumSubgroups: [-(-self.count // SUBGROUP_SIZE)],
            BuiltIn.SubgroupId: [index // SUBGROUP_SIZE],
            BuiltIn.SubgroupLocalInvocationId: [lane],
            BuiltIn.SubgroupEqMask: [1 << lane, 0, 0, 0],
            BuiltIn.SubgroupLtMask: [below, 0, 0, 0],
            BuiltIn.SubgroupLeMask: [below | 1 << lane, 0, 0, 0],
            BuiltIn.SubgroupGeMask: [everyone ^ below, 0, 0, 0],
            BuiltIn.SubgroupGtMask: [everyone ^ below ^ 1 << lane, 0, 0, 0],
        }

    @staticmethod
    def _triple(inputs: Inputs, built_in: int, options: Sequence[int]) -> Sequence[int]:
        given = inputs.built_ins.get(built_in)
        return given or [inputs.choice(("built-in", built_in, axis), options) for axis in range(3)]
