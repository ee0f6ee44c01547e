"""What a module's own execution modes and decorations say about its floats."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.locations import has_decoration_within
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.spec.enums import (
    Decoration,
    ExecutionMode,
    FPFastMathMode,
    FPRoundingMode,
    StorageClass,
)

_FLOAT_CONTROLS: Final = (
    ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero, ExecutionMode.RoundingModeRTE,
    ExecutionMode.RoundingModeRTZ, ExecutionMode.SignedZeroInfNanPreserve,
    ExecutionMode.FPFastMathDefault,
)  # fmt: skip
_EVERY_FREEDOM: Final = (
    FPFastMathMode.NotNaN | FPFastMathMode.NotInf | FPFastMathMode.NSZ | FPFastMathMode.AllowRecip
    | FPFastMathMode.AllowContract | FPFastMathMode.AllowReassoc | FPFastMathMode.AllowTransform
)  # fmt: skip


class FloatControls:
    """Of one entry point."""

    def __init__(self, modes: list[Instruction], interface: list[Instruction]) -> None:
        self._modes = {mode.literals for mode in modes}
        self._defaults = {
            mode.args[1]: max(scalar_value(mode.args[2]), 0)
            for mode in modes
            if mode.literals[0] == ExecutionMode.FPFastMathDefault
        }
        # Whether every bit counts, under any policy.
        self.is_strict = any(mode[0] in _FLOAT_CONTROLS for mode in self._modes) or any(
            variable.literals[0] == StorageClass.Output
            and has_decoration_within(variable, Decoration.Invariant)
            for variable in interface
        )

    def flushes(self, width: int) -> bool:
        return (ExecutionMode.DenormFlushToZero, width) in self._modes

    def assumptions(self, inst: Instruction, type: Instruction) -> int:
        """The FPFastMathMode of an operation on this type of scalar, if the module states one."""
        mode = decoration_value(inst, Decoration.FPFastMathMode)
        return self._defaults.get(type, 0) if mode is None else mode

    def rounding(self, inst: Instruction, width: int) -> int:
        mode = decoration_value(inst, Decoration.FPRoundingMode)
        if mode is not None:
            return mode
        truncates = (ExecutionMode.RoundingModeRTZ, width) in self._modes
        return FPRoundingMode.RTZ if truncates else FPRoundingMode.RTE


def is_precise(inst: Instruction) -> bool:
    """Whether its own decorations deny it the policy's freedoms."""
    mode = decoration_value(inst, Decoration.FPFastMathMode)
    return inst.has(Decoration.NoContraction) or (mode is not None and _EVERY_FREEDOM & ~mode != 0)
