"""What the invocations that reach an instruction together learn from each other."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Final

from spvopt.evaluate.operations import compute
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.group import QUAD
from spvopt.interpret.images import descriptors_of
from spvopt.interpret.meetings import (
    DERIVATIVES,
    NEED_A_QUAD,
    descriptor_operands,
    push_constant_indexes,
)
from spvopt.interpret.memory import Buffer, Pointer
from spvopt.interpret.state import PUSH_CONSTANTS, Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_pointer
from spvopt.spec.classes import opcode_name
from spvopt.spec.opcodes import Glsl, Op

# The bits of a lane's number along which each derivative looks, and whether it is coarse.
_DIRECTIONS: Final = {
    Op.DPdx: ((1,), False), Op.DPdy: ((2,), False), Op.Fwidth: ((1, 2), False),
    Op.DPdxFine: ((1,), False), Op.DPdyFine: ((2,), False), Op.FwidthFine: ((1, 2), False),
    Op.DPdxCoarse: ((1,), True), Op.DPdyCoarse: ((2,), True), Op.FwidthCoarse: ((1, 2), True),
}  # fmt: skip


def convene(inst: Instruction, invocations: list[Invocation]) -> None:
    """Ahead of the instruction's own handler, if it has one."""
    if inst.op in NEED_A_QUAD:
        _form_quads(inst, invocations)
    if len(invocations) > 1:
        _check_uniformity(inst, invocations)


def _form_quads(inst: Instruction, invocations: list[Invocation]) -> None:
    execution = invocations[0].execution
    present = {values.index: values for values in invocations}
    for index, values in present.items():
        # An invocation that does not run is taken to be like this one.
        lanes = range(index - index % QUAD, index - index % QUAD + QUAD)
        quad = [present.get(lane) if lane in execution.events else values for lane in lanes]
        whole = [each for each in quad if each is not None]
        values.has_quad = len(whole) == QUAD
        operands = [each[inst.args[0]] for each in whole]
        if not values.has_quad:
            execution.broken_quad = f"{opcode_name(inst.op)} runs in a part of a quad"
        if inst.op not in DERIVATIVES:
            values.has_quad &= len(set(operands)) == 1  # one image, or the level is undefined
        elif values.has_quad:
            values[inst] = _derivative(inst, operands, index)
        else:
            values[inst] = values.blank(inst.type)


def _derivative(inst: Instruction, quad: list[Any], index: int) -> Any:
    def apply(op: int, *operands: Any) -> Any:
        return compute(op, inst.type, [inst.type], list(operands), ())

    axes, is_coarse = _DIRECTIONS[inst.op]
    lane = 0 if is_coarse else index % QUAD
    slopes = [apply(Op.FSub, quad[lane | axis], quad[lane & ~axis]) for axis in axes]
    if len(slopes) == 1:
        return slopes[0]
    return apply(Op.FAdd, *(apply(Glsl.FAbs, slope) for slope in slopes))


def _check_uniformity(inst: Instruction, invocations: list[Invocation]) -> None:
    execution = invocations[0].execution

    def note(key: Hashable, name: str) -> None:
        hazard = f"indexes {name} with a value that is not uniform"
        execution.hazards.setdefault(("divergent", key), hazard)

    for index in push_constant_indexes(inst):
        if len({values[index] for values in invocations}) > 1:
            note(PUSH_CONSTANTS, PUSH_CONSTANTS)
    for operand in descriptor_operands(inst) if execution.entry.selects_descriptors else ():
        used = [_descriptors(operand, values) for values in invocations]
        for alike in zip(*used, strict=False):
            if len(set(alike)) > 1:
                for key, name, _ in alike:
                    note(key, name)


def _descriptors(operand: Instruction, values: Invocation) -> list[tuple[Hashable, str, int]]:
    """The binding's key and name, and what tells its elements apart."""
    value = values[operand]
    if is_pointer(operand.type):
        if isinstance(value, Pointer) and isinstance(value.region, Buffer):
            return [(value.region.key, value.region.name, value.address // Buffer.SPACING)]
        return []
    known = values.execution.inputs.handles
    handles = [] if value == UNDEFINED else descriptors_of(value)
    return [(known[each].key, known[each].binding, each) for each in handles if each in known]
