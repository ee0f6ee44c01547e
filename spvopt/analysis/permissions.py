"""What an entry point's modes, capabilities and decorations let a rewrite do."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.locations import has_decoration_within, is_variable
from spvopt.hints import Final, cast
from spvopt.ir.core import Annotation, Function, Instruction
from spvopt.ir.float_policy import FINITE, NO_FLUSH, REASSOCIATE, STRICT, UNSAFE
from spvopt.ir.module import Module
from spvopt.ir.types import nested_types, scalar_of, width_of
from spvopt.spec.enums import (
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    FPFastMathMode,
    StorageClass,
)
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import APPROXIMATE, MOVES_VALUES, has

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


# What an entry point asks of the floats in all the code that it runs.
_ROUNDS_OTHERWISE: Final = 1
_EXACT: Final = 2


def float_demands(module: Module) -> dict[Function, int]:
    """For each function, what the entry points that can reach it ask. Pass one to Permissions."""
    demands = dict.fromkeys(module.functions, 0)
    for mode in module.execution_modes:
        if mode.literals[0] in _OTHER_ARITHMETIC:
            demands[cast(Function, mode.args[0])] |= _ROUNDS_OTHERWISE | _EXACT
        elif mode.literals[0] in _EXACTING:
            demands[cast(Function, mode.args[0])] |= _EXACT
    for entry in module.entry_points:
        # An invariant output must come out the same in shaders that we see one at a time.
        for variable in entry.args:
            if is_variable(variable) and variable.literals[0] == StorageClass.Output:
                if has_decoration_within(variable, Decoration.Invariant):
                    demands[entry_function(entry)] |= _EXACT
    if len(demands) > 1 and any(demands.values()):
        graph = CallGraph(module)
        pending = module.functions.copy()
        while pending:
            caller = pending.pop()
            for callee in graph.callees[caller]:
                if demands[caller] & ~demands[callee]:
                    demands[callee] |= demands[caller]
                    pending.append(callee)
    return demands


class Permissions:
    def __init__(self, module: Module, policy: int, demands: int = 0) -> None:
        self._rounds_as_ieee = not demands & _ROUNDS_OTHERWISE
        is_exact = demands & _EXACT or module.has_capability(Capability.Kernel)
        self._freedoms = STRICT if is_exact else policy
        if not self._rounds_as_ieee:
            self._freedoms &= ~NO_FLUSH
        # Narrow types that the module may only load, store and convert.
        self._storage_only: set[Instruction] = set()
        for inst in module.globals:
            if inst.op in (Op.TypeInt, Op.TypeFloat) and inst.literals[0] < 32:
                needed = Capability.Int16 if inst.literals[0] == 16 else Capability.Int8
                if not module.has_capability(
                    Capability.Float16 if inst.op == Op.TypeFloat else needed
                ):
                    self._storage_only.add(inst)

    def allows(self, inst: Instruction, needed: int) -> bool:
        """Whether a rewrite of it may take all these freedoms of ir.float_policy."""
        granted = self._freedoms
        if needed & REASSOCIATE and not granted & UNSAFE:
            # Ordinary numbers overflow a half, and a relaxed value may be one.
            if width_of(inst.type) < 32 or is_relaxed(inst):
                return False
        for decoration in inst.decorations:
            if decoration.kind == Decoration.NoContraction or (
                decoration.kind == Decoration.FPFastMathMode
                and _ALL_FREEDOMS & ~decoration.literals[0]
            ):
                granted &= STRICT
        return not needed & ~granted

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
        if has(op, MOVES_VALUES) or op == Op.Bitcast:
            return True
        if Op.TypeFloat not in (scalar_of(inst.type).op, scalar_of(inst.args[0].type).op):
            return True
        return self._rounds_as_ieee and (not has(op, APPROXIMATE) or self.allows(inst, FINITE))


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


def strictest_decorations(instructions: list[Instruction]) -> list[Annotation]:
    """The float decorations for an instruction that stands for all of these."""
    found: list[Annotation] = []
    modes: list[Annotation] = []
    floats = [inst for inst in instructions if scalar_of(inst.args[0].type).op == Op.TypeFloat]
    for inst in instructions:
        for decoration in inst.decorations:
            if decoration.kind == Decoration.FPFastMathMode:
                modes.append(decoration)
            elif decoration.kind == Decoration.NoContraction and not found:
                found.append(decoration)
    if all(is_relaxed(inst) for inst in instructions):
        found += [d for d in instructions[0].decorations if d.kind == Decoration.RelaxedPrecision]
    if modes:
        mask = modes[0].literals[0]
        for mode in modes:
            mask &= mode.literals[0]
        if len(modes) < len(floats):  # the others follow a default, which may grant anything
            if not _ALL_FREEDOMS & ~mask:
                return found
            mask = 0
        found.append(Annotation(modes[0].op, -1, modes[0].kind, (mask,), [], modes[0].order))
    return found


def may_go_to_webgl(module: Module) -> bool:
    stages = (ExecutionModel.Vertex, ExecutionModel.Fragment)
    return any(entry.literals[0] in stages for entry in module.entry_points)
