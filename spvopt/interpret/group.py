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

QUAD: Final = 4
_SUBGROUP_SIZES: Final = (8, 8, 8, 32)
MAX_INVOCATIONS: Final = 2048
_SAMPLED_INVOCATIONS: Final = 4
_WHOLE_GROUP: Final = 16  # up to this size, invocations that cooperate all run
# These are the same for a whole draw.
_PER_DRAW: Final = (
    BuiltIn.DrawIndex, BuiltIn.BaseVertex, BuiltIn.BaseInstance, BuiltIn.ViewIndex,
    BuiltIn.DeviceIndex,
)  # fmt: skip
_WITH_WORKGROUPS: Final = (
    ExecutionModel.GLCompute, ExecutionModel.TaskEXT, ExecutionModel.MeshEXT,
    ExecutionModel.TaskNV, ExecutionModel.MeshNV,
)  # fmt: skip


class Group:
    """A workgroup, the invocations of a patch, or a subgroup of another stage."""

    def __init__(
        self, program: Program, entry: Entry, constants: Constants, inputs: Inputs
    ) -> None:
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
        self._inputs = inputs
        self.subgroup_size = _SUBGROUP_SIZES[0]
        if BuiltIn.SubgroupSize in inputs.built_ins:
            self.subgroup_size = inputs.built_ins[BuiltIn.SubgroupSize][0]
        elif self.has_workgroup:
            self.subgroup_size = inputs.choice("subgroup size", _SUBGROUP_SIZES)

    def members(self, cooperating: bool, whole: bool, lanes: int, sample: bool) -> Sequence[int]:
        """Invocations that never meet are alike enough for a few to stand for all.

        With `sample`, so are those that share memory. They come in runs of `lanes`.
        """
        lanes = min(lanes, self.subgroup_size)
        if not self.shares_outputs:
            return range(self.subgroup_size if cooperating else lanes)
        if whole or self.is_patch or self.count <= _SAMPLED_INVOCATIONS:
            return range(self.count)
        if cooperating and (not sample or self.count <= _WHOLE_GROUP):
            return range(self.count)
        choice = self._inputs.choice
        chosen = [0, choice("member", range(self.count))]
        if lanes == 1:
            chosen += [choice("early member", range(1, 4)), self.count - 1]
        elif lanes > _SUBGROUP_SIZES[0]:
            chosen.pop()
        starts = {each % self.count // lanes * lanes for each in chosen}
        return [
            at for start in sorted(starts) for at in range(start, min(start + lanes, self.count))
        ]

    def steer(self, inputs: Inputs, built_in: int, axis: int, value: int) -> bool:
        """Choose inputs so that some invocation gets this value of a built-in."""
        if built_in in inputs.built_ins or value >= 1 << 16 or axis > 2:
            return False
        stride = math.prod(self.size[:axis])
        if built_in == BuiltIn.GlobalInvocationId:
            group, value = divmod(value, self.size[axis])
            inputs.pin_choice((BuiltIn.WorkgroupId, axis), group)
        elif built_in == BuiltIn.WorkgroupId or built_in in _PER_DRAW:
            inputs.pin_choice((built_in, axis), value)
            return True
        elif built_in == BuiltIn.NumWorkgroups:
            inputs.pin_choice((built_in, axis), max(value, 1))
            inputs.pin_choice((BuiltIn.WorkgroupId, axis), 0)
            return True
        elif built_in == BuiltIn.SubgroupSize and value in (4, 8, 16, 32, 64):
            inputs.pin_choice("subgroup size", value)
            return self.has_workgroup
        elif built_in == BuiltIn.SubgroupId:
            stride = self.subgroup_size
        elif built_in not in (BuiltIn.LocalInvocationId, BuiltIn.LocalInvocationIndex):
            return False
        inputs.pin_choice("member", value * stride)
        return value * stride < self.count

    def built_ins(self, index: int) -> dict[int, Sequence[int]]:
        """Those that must agree with each other. The rest are drawn like any input."""
        inputs, lanes = self._inputs, self.subgroup_size
        lane, everyone = index % lanes, (1 << lanes) - 1
        below = (1 << lane) - 1
        width, height, _ = self.size
        local = (index % width, index // width % height, index // (width * height))
        group = self._triple(inputs, BuiltIn.WorkgroupId, (0, 0, 0, 1, 2, 3))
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
            BuiltIn.SubgroupSize: [lanes],
            BuiltIn.NumSubgroups: [-(-self.count // lanes)],
            BuiltIn.SubgroupId: [index // lanes],
            BuiltIn.SubgroupLocalInvocationId: [lane],
            BuiltIn.SubgroupEqMask: ballot_of(1 << lane),
            BuiltIn.SubgroupLtMask: ballot_of(below),
            BuiltIn.SubgroupLeMask: ballot_of(below | 1 << lane),
            BuiltIn.SubgroupGeMask: ballot_of(everyone ^ below),
            BuiltIn.SubgroupGtMask: ballot_of(everyone ^ below ^ 1 << lane),
            **{each: [inputs.choice((each, 0), (0, 1, 2, 3))] for each in _PER_DRAW},
        }

    @staticmethod
    def _triple(inputs: Inputs, built_in: int, options: Sequence[int]) -> Sequence[int]:
        given = inputs.built_ins.get(built_in)
        return given or [inputs.choice((built_in, axis), options) for axis in range(3)]


def ballot_of(lanes: int) -> tuple[int, ...]:
    return lanes & 0xFFFFFFFF, lanes >> 32, 0, 0
