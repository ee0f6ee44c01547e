"""Telling the user what legalization could not resolve."""

from __future__ import annotations

from spvopt.analysis.descriptors import holds_opaque, innermost, slot_of
from spvopt.hints import Final
from spvopt.ir.annotations import describe, name_of
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import pointee_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.arrays import is_array_of_resource_arrays
from spvopt.passes.legalize.interpolants import is_input_pointer
from spvopt.passes.legalize.legality import Legality
from spvopt.rules.images import has_variable_offset
from spvopt.spec.classes import is_access_chain
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import INTERPOLATION, has

_MOST_TRACED: Final = 64  # values looked at to name the resources behind a choice


def warn_unresolved(module: Module, context: Context) -> bool:
    """Warn of each resource that the code still reaches in a way that Vulkan forbids."""
    legality = Legality(module)
    if not legality.applies:
        return False
    for inst in module.globals:
        if inst.op != Op.Variable:
            continue
        if legality.is_illegal_holder(inst):
            context.warn(f"unresolved resource: static variable {describe(inst)} still holds one")
        elif innermost(pointee_of(inst.type)).op == Op.TypeStruct and holds_opaque(
            inst.type.args[0]
        ):
            context.warn(
                f"unresolved resource: {describe(inst)} is a struct of resources; "
                "--descriptor-composite-scalar-replacement gives each a binding"
            )
        elif is_array_of_resource_arrays(inst):
            context.warn(f"unresolved resource: {describe(inst)} is still an array of arrays")
    for function in module.bodies():
        for problem in _problems_in(function, legality):
            context.warn(f"unresolved resource in {describe(function)}: {problem}")
    return False


def _problems_in(function: Function, legality: Legality) -> list[str]:
    problems = [
        f"{kind} {describe(inst)} still holds one" if inst.names else f"a {kind} still holds one"
        for kind, holders in (("parameter", function.parameters), ("local", function.variables))
        for inst in holders
        if legality.is_illegal_holder(inst)
    ]
    if legality.is_pinned(function.type):
        problems.append("the function returns one")
    for inst in function.instructions():
        if inst.op in (Op.Phi, Op.Select) and legality.is_pinned(inst.type):
            problems.append(f"{_origins_of(inst)} is chosen at run time")
        elif has(inst.op, INTERPOLATION) and not is_input_pointer(inst.args[0]):
            problems.append(f"{describe(inst.args[0])} is interpolated, but is no input")
        elif has_variable_offset(inst):
            problems.append("a texel offset is not constant")
    return problems


def _origins_of(choice: Instruction) -> str:
    values = [choice]
    names: dict[str, None] = {}
    for value in values:
        if len(values) > _MOST_TRACED:
            break
        if value.op == Op.Variable:
            slot = slot_of(value)
            unnamed = slot is not None and not name_of(value)
            names[f"set {slot[0]} binding {slot[1]}" if slot and unnamed else describe(value)] = (
                None
            )
        elif value.op in (Op.Phi, Op.Select):
            options = value.args[::2] if value.op == Op.Phi else value.args[1:]
            values += [option for option in options[:_MOST_TRACED] if option not in values]
        elif value.op in (Op.Load, Op.CopyObject, Op.SampledImage) or is_access_chain(value.op):
            values.append(value.args[0])
    return " or ".join(names) or describe(choice)
