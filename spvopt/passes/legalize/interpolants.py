"""Pointing InterpolateAt* at the input that it interpolates."""

from __future__ import annotations

from spvopt.analysis.descriptors import code_of
from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_pointer, storage_of
from spvopt.passes.context import Context
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import INTERPOLATION, has

_REARRANGEMENTS: Final = (
    Op.VectorShuffle, Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert,
    Op.CopyObject, Op.VectorExtractDynamic,
)  # fmt: skip


def is_input_pointer(value: Instruction) -> bool:
    return is_pointer(value.type) and storage_of(value.type) == StorageClass.Input


def fix_interpolants(module: Module, context: Context) -> bool:
    """
    %x = OpLoad %input
    InterpolateAtSample %x %n  ->  InterpolateAtSample %input %n

    Interpolation works lane by lane, so a swizzle of inputs becomes one of their interpolations.
    """
    splicer = Splicer(module)
    changed = False
    for inst in code_of(module):
        if not has(inst.op, INTERPOLATION) or is_input_pointer(inst.args[0]):
            continue
        interpolant = inst.args[0]
        if is_pointer(interpolant.type):
            # A local copy of the input. Once it is promoted, the next run finds the input.
            inst.args[0] = splicer.before(inst).load(interpolant)
        elif interpolant.op == Op.Load and is_input_pointer(interpolant.args[0]):
            inst.args[0] = interpolant.args[0]
        elif parts := _parts_of(interpolant):
            inst.replace_with(_interpolate_parts(splicer.before(inst), inst, parts))
        else:
            continue
        changed = True
    splicer.finish()
    return changed


def _input_of(value: Instruction) -> tuple[Instruction, tuple[int, ...]] | None:
    """The pointer from which a value was loaded, and the members that were then extracted."""
    path: tuple[int, ...] = ()
    while value.op in (Op.CompositeExtract, Op.CopyObject):
        path = value.literals + path
        value = value.args[0]
    if value.op == Op.Load and is_input_pointer(value.args[0]):
        return value.args[0], path
    return None


def _parts_of(value: Instruction) -> list[Instruction]:
    """The inputs and the rearrangements that make up a value, operands first; or none."""
    parts: dict[Instruction, None] = {}
    stack = [value]
    while stack:
        part = stack[-1]
        if part.type.op not in (Op.TypeVector, Op.TypeFloat):
            return []
        missing: list[Instruction] = []
        if _input_of(part) is None:
            if part.op not in _REARRANGEMENTS:
                return []
            sources = part.args[:1] if part.op == Op.VectorExtractDynamic else part.args
            missing = [
                arg
                for arg in sources
                if arg not in parts and arg.op != Op.Undef and not is_any_constant(arg.op)
            ]
        if missing:
            stack += missing
        else:
            parts[stack.pop()] = None
    return list(parts)


def _interpolate_parts(
    builder: Builder, interpolation: Instruction, parts: list[Instruction]
) -> Instruction:
    made: dict[Instruction, Instruction] = {}
    for part in parts:
        source = _input_of(part)
        if source is None:
            args = [made.get(arg, arg) for arg in part.args]
            made[part] = builder.emit(part.op, part.type, args, part.literals)
        else:
            pointer, path = source
            if path:
                indexes = [builder.module.constants.uint(index) for index in path]
                pointer = builder.chain(pointer, indexes, part.type)
            made[part] = builder.emit(
                interpolation.op, part.type, [pointer, *interpolation.args[1:]]
            )
        made[part].decorations = interpolation.decorations
    return made[parts[-1]]
