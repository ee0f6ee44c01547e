"""Instructions on pointers: addresses, loads, stores and atomics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final

from spvopt.analysis.locations import is_variable, root_of
from spvopt.evaluate.conversions import regroup
from spvopt.evaluate.operations import compute
from spvopt.evaluate.values import UNDEFINED, scalars_of, vector_of
from spvopt.interpret.layouts import OPAQUE, UNSIZED, Layout, Record, Row
from spvopt.interpret.memory import Buffer, Nowhere, Pointer, Visible, number_of
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import OWN_MEMORY, is_pointer, is_scalar, storage_of, width_of
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import span

_ATOMIC_OPERATIONS: Final = {
    Op.AtomicIAdd: Op.IAdd, Op.AtomicISub: Op.ISub, Op.AtomicIIncrement: Op.IAdd,
    Op.AtomicIDecrement: Op.ISub, Op.AtomicSMin: Glsl.SMin, Op.AtomicUMin: Glsl.UMin,
    Op.AtomicSMax: Glsl.SMax, Op.AtomicUMax: Glsl.UMax, Op.AtomicAnd: Op.BitwiseAnd,
    Op.AtomicOr: Op.BitwiseOr, Op.AtomicXor: Op.BitwiseXor, Op.AtomicFAddEXT: Op.FAdd,
    Op.AtomicFMinEXT: Glsl.NMin, Op.AtomicFMaxEXT: Glsl.NMax,
}  # fmt: skip


def _index(operand: Instruction, values: Invocation) -> int | None:
    bits = values[operand]
    return None if bits == UNDEFINED else signed(bits, operand.type.literals[0])


def _walk(pointer: Pointer, indexes: Sequence[Instruction], values: Invocation) -> Pointer:
    region, address, layout = pointer
    for operand in indexes:
        if isinstance(layout, Record):
            offset, layout = layout.members[values[operand]]
            address += offset
            continue
        assert isinstance(layout, Row)
        index, count = values[operand], layout.count
        if layout.is_numeric and isinstance(region, Buffer):
            region.note_whole(address, layout)
        if not 0 <= index < 128:
            index = _index(operand, values)
        if count == UNSIZED:
            count = region.length(address, layout.stride)
        if index is not None and 0 <= index < count:
            address += index * layout.stride
        elif not isinstance(region, Nowhere):
            where = "an undefined index" if index is None else f"index {index} of {count}"
            region = values.execution.nowhere(f"{region.title()} at {where}", layout).region
        layout = layout.element
    return tuple.__new__(Pointer, (region, address, layout))  # twice as fast as the constructor


def _as_type(pointer: Pointer, type: Instruction, values: Invocation) -> Pointer:
    if pointer.layout.type is type:
        return pointer  # with the strides of the matrix that it may be part of
    layouts = values.execution.layouts
    in_bytes = isinstance(pointer.region, Buffer)
    return pointer._replace(layout=layouts.explicit(type) if in_bytes else layouts.dense(type))


def typed(operand: Instruction, type: Instruction, values: Invocation) -> Pointer:
    """An untyped pointer takes its type from the access."""
    pointer = values.pointer(operand)
    return pointer if operand.type.op == Op.TypePointer else _as_type(pointer, type, values)


def _stride(pointer_type: Instruction, pointer: Pointer) -> int:
    stride = decoration_value(pointer_type, Decoration.ArrayStride)
    return stride if stride and isinstance(pointer.region, Buffer) else pointer.layout.size


def _stepped(
    pointer: Pointer, base: Instruction, element: Instruction, values: Invocation
) -> Pointer:
    index = _index(element, values)
    if index is None:
        return values.execution.nowhere("through an undefined pointer", pointer.layout)
    return pointer._replace(address=pointer.address + index * _stride(base.type, pointer))


def _result(inst: Instruction, pointer: Pointer) -> Any:
    """A physical pointer is a number, so that it can be stored, unless that would lose the strides
    of a matrix."""
    if storage_of(inst.type) != StorageClass.PhysicalStorageBuffer:
        return pointer
    layout = pointer.layout
    while isinstance(layout, Row) and layout.type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        layout = layout.element
    is_strided = isinstance(layout, Row) and (
        layout.type.op == Op.TypeMatrix or layout.stride != layout.element.size
    )
    return pointer if is_strided or isinstance(pointer.region, Nowhere) else number_of(pointer)


def _access_chain(inst: Instruction, values: Invocation) -> Any:
    return _result(inst, _walk(values.pointer(inst.args[0]), inst.args[1:], values))


def _pointer_access_chain(inst: Instruction, values: Invocation) -> Any:
    base, element, *indexes = inst.args
    pointer = _stepped(values.pointer(base), base, element, values)
    return _result(inst, _walk(pointer, indexes, values))


def _untyped_access_chain(inst: Instruction, values: Invocation) -> Any:
    type, base, *indexes = inst.args
    pointer = _as_type(values.pointer(base), type, values)
    if inst.op in (Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR):
        pointer = _stepped(pointer, base, indexes.pop(0), values)
    return _result(inst, _walk(pointer, indexes, values))


def _array_length(inst: Instruction, values: Invocation) -> Any:
    region, address, layout = typed(inst.args[-1], inst.args[0], values)
    assert isinstance(layout, Record)
    offset, array = layout.members[inst.literals[0]]
    assert isinstance(array, Row)
    if isinstance(region, Buffer):
        values.execution.extents.setdefault((region.key, address // region.SPACING), 0)
    return (
        UNDEFINED if isinstance(region, Nowhere) else region.length(address + offset, array.stride)
    )


def _load(inst: Instruction, values: Invocation) -> Any:
    region, address, layout = typed(inst.args[0], inst.type, values)
    values.execution.steps += layout.scalars >> 2
    return layout.build(region.get, address)


def _store(inst: Instruction, values: Invocation) -> None:
    target, source = inst.args[:2]
    pointer, value = typed(target, source.type, values), values[source]
    if pointer.layout.scalars <= 4 or not values.execution.fill(pointer, source):
        values.execution.steps += pointer.layout.scalars >> 2
        values.store(pointer, value)


def _is_logical(pointer: Instruction) -> bool:
    """Whether its value is sure to be a Pointer, with its type's layout."""
    if pointer.type.op != Op.TypePointer:
        return False
    return storage_of(pointer.type) != StorageClass.PhysicalStorageBuffer and is_variable(
        root_of(pointer)
    )


def _quick_chain(inst: Instruction) -> Handler | None:
    base, *indexes = inst.args
    return (lambda _, values: _walk(values[base], indexes, values)) if _is_logical(base) else None


def _quick_load(inst: Instruction) -> Handler | None:
    source = inst.args[0]

    def load(_: Instruction, values: Invocation) -> Any:
        region, address, layout = values[source]
        return region.get(address, layout)

    def load_vector(_: Instruction, values: Invocation) -> Any:
        region, address, layout = values[source]
        return layout.build(region.get, address)

    if not _is_logical(source):
        return None
    return load if is_scalar(inst.type) else load_vector if inst.type.op == Op.TypeVector else None


def _quick_store(inst: Instruction) -> Handler | None:
    target, source = inst.args[:2]

    def store(_: Instruction, values: Invocation) -> None:
        region, address, layout = values[target]
        region.put(address, layout, values[source])

    def forbidden(inst: Instruction, values: Invocation) -> None:
        values.execution.hazards.setdefault("NonWritable", "stores to a NonWritable variable")
        _store(inst, values)

    if root_of(target).has(Decoration.NonWritable):
        return forbidden
    is_private = storage_of(target.type) in OWN_MEMORY
    return store if is_private and _is_logical(target) and is_scalar(source.type) else None


def volatile(operands: list[Instruction], handler: Handler) -> Handler:
    """Notes each scalar that an instruction accesses through these pointers."""

    def noting(inst: Instruction, values: Invocation) -> Any:
        for operand in reversed(operands):  # a copy reads first
            reads = inst.op == Op.Load or operand is not inst.args[0]
            note_volatile(_accessed(inst, operand, values), "reads" if reads else "writes", values)
        return handler(inst, values)

    return noting


def _accessed(inst: Instruction, operand: Instruction, values: Invocation) -> Pointer:
    if inst.op == Op.CopyMemory:
        return typed(operand, _copied_type(inst), values)
    stored = {Op.Store: 1, Op.AtomicStore: 3}.get(inst.op)
    return typed(operand, inst.type if stored is None else inst.args[stored].type, values)


def note_volatile(pointer: Pointer, verb: str, values: Invocation) -> None:
    region = pointer.region
    for address, scalar in pointer.layout.places(pointer.address):
        if isinstance(region, Visible):
            if scalar.kind != OPAQUE:
                values.volatile.append((verb, region.key, address, region.place(address)))
        elif not isinstance(region, Nowhere):  # nothing ties it to the other module's variable
            values.volatile.append((verb, None, 0, "a variable"))


def _copied_type(copy: Instruction) -> Instruction:
    target, source = copy.args[:2]
    return (target if target.type.op == Op.TypePointer else source).type.args[0]


def _copy_memory(inst: Instruction, values: Invocation) -> None:
    (target, source), type = inst.args[:2], _copied_type(inst)
    pointer = typed(source, type, values)
    values.execution.steps += pointer.layout.scalars >> 1
    values.store(typed(target, type, values), pointer.load())


def _compare(inst: Instruction, values: Invocation) -> Any:
    first, second = (values[arg] for arg in inst.args)
    if inst.op != Op.PtrDiff and 0 in (first, second):  # a null pointer
        return UNDEFINED if UNDEFINED in (first, second) else int((first == second) == _equal(inst))
    first, second = (values.pointer(arg) for arg in inst.args)
    if isinstance(first.region, Nowhere) or isinstance(second.region, Nowhere):
        return UNDEFINED
    same_region = first.region is second.region
    if inst.op != Op.PtrDiff:
        return int((same_region and first.address == second.address) == _equal(inst))
    elements = (first.address - second.address) // max(_stride(inst.args[0].type, first), 1)
    return elements & ((1 << width_of(inst.type)) - 1) if same_region else UNDEFINED


def _equal(inst: Instruction) -> bool:
    return inst.op == Op.PtrEqual


def cast(inst: Instruction, values: Invocation) -> Any:
    """A conversion or a bit cast with a pointer on either side."""
    source = inst.args[0]
    value = values[source]
    if is_pointer(source.type) and storage_of(source.type) != StorageClass.PhysicalStorageBuffer:
        if inst.type.op != Op.TypePointer:
            return value
        return _as_type(values.pointer(source), inst.type.args[0], values)
    if is_pointer(source.type):
        address = number_of(value)
    elif isinstance(value, int):
        address = value
    else:
        address = regroup(scalars_of(value), width_of(source.type), 64)[0]
    if is_pointer(inst.type):
        return address
    lanes = regroup([address], 64, width_of(inst.type))
    return vector_of(lanes if inst.op == Op.Bitcast else lanes[:1])


def _atomic(inst: Instruction, values: Invocation) -> Any:
    op, type = inst.op, inst.args[-1].type if inst.op == Op.AtomicStore else inst.type
    pointer = typed(inst.args[0], type, values)
    operand = 1 if op in (Op.AtomicIIncrement, Op.AtomicIDecrement) else values[inst.args[-1]]
    if op == Op.AtomicStore:
        return values.store(pointer, operand)
    old = pointer.load()
    if op == Op.AtomicExchange:
        values.store(pointer, operand)
    elif op in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak):
        if UNDEFINED in (old, operand):
            values.store(pointer, UNDEFINED)
        elif old == operand:
            values.store(pointer, values[inst.args[-2]])
    elif op != Op.AtomicLoad:
        values.store(
            pointer, compute(_ATOMIC_OPERATIONS[op], type, [type, type], [old, operand], ())
        )
    return values.blank(type) if values.is_helper else old


def operand_with_layout(operand: Instruction, values: Invocation) -> tuple[Layout, Any]:
    """A value, or what a pointer points to."""
    value = values[operand]
    if isinstance(value, Pointer):
        return values.execution.layouts.dense(value.layout.type), value.load()
    return values.execution.layouts.dense(operand.type), value


# Each gives a handler for a common case, or None.
SPECIALISTS: Final[dict[int, Callable[[Instruction], Handler | None]]] = {
    Op.Load: _quick_load,
    Op.Store: _quick_store,
    **dict.fromkeys((Op.AccessChain, Op.InBoundsAccessChain), _quick_chain),
}
HANDLERS: Final[dict[int, Handler]] = {
    Op.Load: _load,
    Op.Store: _store,
    Op.CopyMemory: _copy_memory,
    **dict.fromkeys((Op.AccessChain, Op.InBoundsAccessChain), _access_chain),
    **dict.fromkeys((Op.PtrAccessChain, Op.InBoundsPtrAccessChain), _pointer_access_chain),
    **dict.fromkeys((Op.UntypedAccessChainKHR, Op.UntypedPtrAccessChainKHR), _untyped_access_chain),
    Op.UntypedInBoundsAccessChainKHR: _untyped_access_chain,
    Op.UntypedInBoundsPtrAccessChainKHR: _untyped_access_chain,
    **dict.fromkeys((Op.ArrayLength, Op.UntypedArrayLengthKHR), _array_length),
    **dict.fromkeys((Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff), _compare),
    **dict.fromkeys((Op.ConvertUToPtr, Op.ConvertPtrToU), cast),
    **dict.fromkeys((*span(Op.AtomicLoad, Op.AtomicXor), *_ATOMIC_OPERATIONS), _atomic),
}
