"""Instructions that speak to the rest of the pipeline: discards, vertices, meshes and rays."""

from __future__ import annotations

import math
from typing import Any, Final

from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.interface import built_in_address
from spvopt.interpret.layouts import OPAQUE, Scalar
from spvopt.interpret.memory import Pointer, Visible
from spvopt.interpret.oracle import Digest, digest_of
from spvopt.interpret.pointers import operand_with_layout
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass
from spvopt.spec.names import OPCODE_NAMES
from spvopt.spec.opcodes import Op

DISCARD: Final = "discard"
_PAYLOAD_BY_LOCATION: Final = {
    Op.TraceNV: StorageClass.RayPayloadKHR,
    Op.TraceMotionNV: StorageClass.RayPayloadKHR,
    Op.ExecuteCallableNV: StorageClass.CallableDataKHR,
}


def discard(_: Instruction, values: Invocation) -> None:
    if not values.is_helper:
        values.record(DISCARD)
    values.is_helper = True


def _demote(inst: Instruction, values: Invocation) -> None:
    discard(inst, values)
    values.inputs().cells[built_in_address(BuiltIn.HelperInvocation)] = 1


def announce(inst: Instruction, values: Invocation) -> None:
    operands = [operand_with_layout(arg, values) for arg in inst.args]
    values.record(opcode_name(inst.op), operands)


def _emit_vertex(inst: Instruction, values: Invocation) -> None:
    announce(inst, values)
    outputs = values.outputs()
    key = ("vertex", values.index, len(values.events))
    number = sum(event.endswith("Vertex") for event in values.events)
    values.execution.visible[key] = outputs.copy_as(key, f"emitted vertex {number}")
    outputs.cells.clear()
    outputs.written.clear()


def _is_state(value: Any) -> bool:
    """Whether it points to a ray query or a hit object."""
    return (
        isinstance(value, Pointer)
        and isinstance(value.layout, Scalar)
        and value.layout.kind == OPAQUE
    )


def _digest(inst: Instruction, values: Invocation, with_state: bool = True) -> Digest:
    """Of its operands, with the history of the ray query or hit object among them."""
    digest = digest_of(inst.op, values)
    for arg in inst.args:
        value = values[arg]
        if not isinstance(value, Pointer):
            digest = digest.with_value(arg.type, value)
        elif with_state and _is_state(value):
            state = value.load()
            if not isinstance(state, Digest):
                return digest.with_tag(UNDEFINED)
            digest = digest.with_tag(state.discrete)._replace(phase=digest.phase + state.phase)
    return digest


def _operands(inst: Instruction, values: Invocation) -> list[Instruction]:
    """With the payload's variable last, where the instruction only gives its location."""
    if inst.op not in _PAYLOAD_BY_LOCATION:
        return inst.args
    return inst.args + [
        variable
        for variable in values.execution.program.module.globals
        if variable.op == Op.Variable
        and variable.literals[0] == _PAYLOAD_BY_LOCATION[inst.op]
        and decoration_value(variable, Decoration.Location) == values[inst.args[-1]]
    ]


def _fill_payloads(inst: Instruction, digest: Digest, values: Invocation) -> None:
    for arg in _operands(inst, values):
        value = values[arg]
        if isinstance(value, Pointer) and not _is_state(value):
            value.store(digest.answer(value.layout.type, values))


def _call_shader(inst: Instruction, values: Invocation, with_state: bool = True) -> Digest:
    """The callee sees the operands and the payload, and answers in the payload."""
    digest = _digest(inst, values, with_state)
    args = _operands(inst, values)
    operands = [operand_with_layout(arg, values) for arg in args if not _is_state(values[arg])]
    if with_state and any(_is_state(values[arg]) for arg in inst.args):
        witness = values.execution.program.module.types.floating()
        operands.append((values.execution.layouts.dense(witness), digest.answer(witness, values)))
    values.record(opcode_name(inst.op), operands)
    _fill_payloads(inst, digest.with_tag(len(values.events)), values)
    return digest


def _trace_into_object(inst: Instruction, values: Invocation) -> None:
    values.pointer(inst.args[0]).store(_call_shader(inst, values, with_state=False))


def _report_intersection(inst: Instruction, values: Invocation) -> Any:
    announce(inst, values)
    attributes = values.execution.visible.get(("hit attributes", values.index))
    if isinstance(attributes, Visible):
        key = ("hit", values.index, len(values.events))
        copy = attributes.copy_as(key, f"attributes of hit {len(values.events)}")
        values.execution.visible[key] = copy
    return _digest(inst, values).answer(inst.type, values)


def _start(inst: Instruction, values: Invocation) -> None:
    values.pointer(inst.args[0]).store(_digest(inst, values, with_state=False))


def _advance(inst: Instruction, values: Invocation) -> None:
    values.pointer(inst.args[0]).store(_digest(inst, values))


def _proceed(inst: Instruction, values: Invocation) -> Any:
    """Floats have no say, so that rounding cannot change the length of the loop."""
    digest = _digest(inst, values)
    values.pointer(inst.args[0]).store(digest)
    return UNDEFINED if math.isnan(digest.wave(0)) else digest.discrete >> 8 & 1


def _ask(inst: Instruction, values: Invocation) -> Any:
    return _digest(inst, values).answer(inst.type, values)


def _ask_type(inst: Instruction, values: Invocation) -> Any:
    answer = _ask(inst, values)
    return answer if answer == UNDEFINED else answer % 2  # the values that both kinds share


def _ask_attributes(inst: Instruction, values: Invocation) -> None:
    _fill_payloads(inst, _digest(inst, values), values)


def _acceleration_structure(inst: Instruction, values: Invocation) -> Any:
    lanes = scalars_of(values[inst.args[0]])
    return UNDEFINED if UNDEFINED in lanes else sum(x << 32 * at for at, x in enumerate(lanes))


def _named(*prefixes: str) -> list[int]:
    return [op for op, names in OPCODE_NAMES.items() if names[0].startswith(prefixes)]


HANDLERS: Final[dict[int, Handler]] = {
    Op.DemoteToHelperInvocation: _demote,
    Op.IsHelperInvocationEXT: lambda _, values: int(values.is_helper),
    **dict.fromkeys((Op.EmitVertex, Op.EmitStreamVertex), _emit_vertex),
    **dict.fromkeys((Op.EndPrimitive, Op.EndStreamPrimitive, Op.SetMeshOutputsEXT), announce),
    Op.WritePackedPrimitiveIndices4x8NV: announce,
    **dict.fromkeys((Op.TraceRayKHR, Op.TraceRayMotionNV, Op.ExecuteCallableKHR), _call_shader),
    **dict.fromkeys(_PAYLOAD_BY_LOCATION, _call_shader),
    **dict.fromkeys(_named("OpHitObjectExecuteShader", "OpHitObjectReorderExecute"), _call_shader),
    **dict.fromkeys(_named("OpHitObjectTrace"), _trace_into_object),
    **dict.fromkeys(_named("OpRayQueryInitialize", "OpHitObjectRecord"), _start),
    **dict.fromkeys(
        _named("OpRayQueryGet", "OpRayQueryIs", "OpHitObjectGet", "OpHitObjectIs"), _ask
    ),
    **dict.fromkeys(_named("OpHitObjectGetAttributes"), _ask_attributes),
    **dict.fromkeys(_named("OpRayQueryTerminate", "OpRayQueryGenerate"), _advance),
    **dict.fromkeys(_named("OpRayQueryConfirm", "OpHitObjectSet"), _advance),
    Op.RayQueryProceedKHR: _proceed,
    Op.RayQueryGetIntersectionTypeKHR: _ask_type,
    Op.ReportIntersectionKHR: _report_intersection,
    Op.ConvertUToAccelerationStructureKHR: _acceleration_structure,
}
EVENTS: Final = frozenset(
    op
    for op, handler in HANDLERS.items()
    if handler
    in (_demote, announce, _emit_vertex, _call_shader, _trace_into_object, _report_intersection)
) | {Op.IgnoreIntersectionNV, Op.TerminateRayNV}
# They order or schedule work, which here happens in one order anyway.
WITHOUT_EFFECT: Final = frozenset((
    Op.Nop, Op.MemoryBarrier, Op.BeginInvocationInterlockEXT, Op.EndInvocationInterlockEXT,
    Op.LifetimeStart, Op.LifetimeStop, Op.AssumeTrueKHR, *_named("OpReorderThread"),
))  # fmt: skip
