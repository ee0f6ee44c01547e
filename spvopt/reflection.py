"""What a module asks of the application: its bindings, inputs and specialization constants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from spvopt.analysis.locations import data_type_of, is_variable
from spvopt.ir.annotations import decoration_value, name_of
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import member_count, scalar_of
from spvopt.passes.tidy.entry_points import stage_name
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

_ARRAYS: Final = (Op.TypeArray, Op.TypeRuntimeArray)
# GLSL's names for scalars, and how it starts those of their vectors.
_USUAL_SCALARS: Final = {
    "f32": ("float", ""),
    "f64": ("double", "d"),
    "i32": ("int", "i"),
    "u32": ("uint", "u"),
}


@dataclass(frozen=True)
class Binding:
    set: int
    binding: int
    name: str


@dataclass(frozen=True)
class Input:
    stage: str
    location: int
    component: int
    name: str
    type: str


@dataclass(frozen=True)
class Constant:
    id: int
    name: str
    type: str


@dataclass(frozen=True)
class Reflection:
    bindings: tuple[Binding, ...]
    push_constants: bool
    inputs: tuple[Input, ...]  # without built-ins
    constants: tuple[Constant, ...]


def reflect(module: Module) -> Reflection:
    bindings: list[Binding] = []
    constants: list[Constant] = []
    for inst in module.globals:
        if (binding := decoration_value(inst, Decoration.Binding)) is not None:
            group = decoration_value(inst, Decoration.DescriptorSet) or 0
            bindings.append(Binding(group, binding, _name(inst)))
        if (spec_id := decoration_value(inst, Decoration.SpecId)) is not None:
            constants.append(Constant(spec_id, name_of(inst), type_name(inst.type)))
    inputs = [
        each
        for entry in module.entry_points
        for variable in dict.fromkeys(entry.args)
        if (each := _input(stage_name(entry.literals[0]), variable))
    ]
    return Reflection(
        tuple(sorted(bindings, key=lambda each: (each.set, each.binding))),
        any(_is_in(inst, StorageClass.PushConstant) for inst in module.globals),
        tuple(sorted(inputs, key=lambda each: (each.stage, each.location, each.component))),
        tuple(sorted(constants, key=lambda each: each.id)),
    )


def _is_in(inst: Instruction, storage: int) -> bool:
    return is_variable(inst) and inst.literals[0] == storage


def _element(type: Instruction) -> Instruction:
    while type.op in _ARRAYS:
        type = type.args[0]
    return type


def _name(variable: Instruction) -> str:
    """A block without an instance name goes by its type's."""
    return name_of(variable) or name_of(_element(data_type_of(variable)))


def _input(stage: str, variable: Instruction) -> Input | None:
    if not _is_in(variable, StorageClass.Input):
        return None
    type = data_type_of(variable)
    location = decoration_value(variable, Decoration.Location)
    if location is None:
        location = decoration_value(_element(type), Decoration.Location, 0)
    if location is None:
        return None
    component = decoration_value(variable, Decoration.Component) or 0
    return Input(stage, location, component, _name(variable), type_name(type))


def type_name(type: Instruction) -> str:
    """As GLSL spells it."""
    lengths = ""
    while type.op in _ARRAYS:
        lengths += f"[{member_count(type)}]" if member_count(type) > 0 else "[]"
        type = type.args[0]
    scalar = scalar_of(type)
    if scalar.op == Op.TypeBool:
        name, prefix = "bool", "b"
    elif scalar.op in (Op.TypeInt, Op.TypeFloat):
        kind = "float" if scalar.op == Op.TypeFloat else "int" if scalar.literals[1] else "uint"
        code = f"{kind[0]}{scalar.literals[0]}"
        name, prefix = _USUAL_SCALARS.get(code, (f"{kind}{scalar.literals[0]}_t", code))
    else:
        return (name_of(type) or opcode_name(type.op).removeprefix("OpType").lower()) + lengths
    if type.op == Op.TypeMatrix:
        name = f"{prefix}mat{member_count(type)}x{member_count(type.args[0])}"
    elif type.op == Op.TypeVector:
        name = f"{prefix}vec{member_count(type)}"
    return name + lengths
