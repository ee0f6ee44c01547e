"""What a module's modes, capabilities and decorations let a rewrite do."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import nested_types, scalar_of
from spvopt.spec.enums import Capability, Decoration, ExecutionMode, FPFastMathMode
from spvopt.spec.opcodes import Glsl, Op

_ALL_FREEDOMS: Final = (
    FPFastMathMode.NotNaN | FPFastMathMode.NotInf | FPFastMathMode.NSZ | FPFastMathMode.AllowRecip
    | FPFastMathMode.AllowContract | FPFastMathMode.AllowReassoc | FPFastMathMode.AllowTransform
)  # fmt: skip
_OTHER_ARITHMETIC: Final = (
    ExecutionMode.DenormFlushToZero,
    ExecutionMode.RoundingModeRTZ,
    ExecutionMode.RoundingModeRTPINTEL,
    ExecutionMode.RoundingModeRTNINTEL,
    ExecutionMode.FloatingPointModeALTINTEL,
)
_EXACTING: Final = (
    ExecutionMode.DenormPreserve,
    ExecutionMode.SignedZeroInfNanPreserve,
    ExecutionMode.RoundingModeRTE,
    ExecutionMode.ContractionOff,
    ExecutionMode.FPFastMathDefault,
)


class Permissions:
    def __init__(self, module: Module, strict_float: bool) -> None:
        modes = [mode.literals[0] for mode in module.execution_modes]
        self._rounds_as_ieee = not any(mode in _OTHER_ARITHMETIC for mode in modes)
        exacting = strict_float or module.has_capability(Capability.Kernel)
        self._fast = self._rounds_as_ieee and not (exacting or any(m in _EXACTING for m in modes))
        # Narrow types that the module may only load, store and convert.
        self._storage_only: set[Instruction] = set()
        for inst in module.globals:
            if inst.op in (Op.TypeInt, Op.TypeFloat) and inst.literals[0] < 32:
                needed = Capability.Int16 if inst.literals[0] == 16 else Capability.Int8
                if not module.has_capability(
                    Capability.Float16 if inst.op == Op.TypeFloat else needed
                ):
                    self._storage_only.add(inst)
            # An invariant output must come out the same in shaders that we see one at a time.
            for decoration in inst.decorations:
                if decoration.kind == Decoration.Invariant:
                    self._fast = False

    def is_fast(self, inst: Instruction) -> bool:
        """Whether its floats may be reassociated, and taken to be finite with no signed zero."""
        for decoration in inst.decorations:
            if decoration.kind == Decoration.NoContraction:
                return False
            if (
                decoration.kind == Decoration.FPFastMathMode
                and _ALL_FREEDOMS & ~decoration.literals[0]
            ):
                return False
        return self._fast

    def can_compute(self, type: Instruction) -> bool:
        """Whether constants and operations of this type are allowed."""
        return not self._storage_only or not any(
            t in self._storage_only for t in nested_types(type)
        )

    def can_fold(self, inst: Instruction) -> bool:
        """Whether the evaluator's result may stand for the device's."""
        if not self.can_compute(inst.type) or not is_understood(inst):
            return False
        op = inst.op
        if Op.VectorExtractDynamic <= op <= Op.Transpose or op in (Op.Bitcast, Op.Select):
            return True
        if Op.TypeFloat not in (scalar_of(inst.type).op, scalar_of(inst.args[0].type).op):
            return True
        return self._rounds_as_ieee and (not _is_approximate(op) or self.is_fast(inst))


def _is_approximate(op: int) -> bool:
    """Whether devices differ in the last bits of the result."""
    if op in (Op.FDiv, Op.FRem, Op.FMod, Glsl.FMix, Glsl.SmoothStep, Glsl.Fma, Glsl.Round):
        return True
    if Op.VectorTimesMatrix <= op <= Op.Dot:
        return True
    return Glsl.Radians <= op <= Glsl.MatrixInverse or Glsl.Length <= op <= Glsl.Refract


def is_understood(inst: Instruction) -> bool:
    """Whether its decorations leave its value what the opcode says. A rounding mode does not."""
    for decoration in inst.decorations:
        if decoration.kind not in (
            Decoration.RelaxedPrecision, Decoration.NoContraction, Decoration.FPFastMathMode,
            Decoration.NonUniform, Decoration.NoSignedWrap, Decoration.NoUnsignedWrap,
            Decoration.Uniform, Decoration.UniformId,
        ):  # fmt: skip
            return False
    return True


def is_relaxed(inst: Instruction) -> bool:
    return inst.has(Decoration.RelaxedPrecision)
