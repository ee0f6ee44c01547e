"""Renumbering descriptor sets and bindings."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.descriptors import innermost, slot_of
from spvopt.analysis.locations import data_type_of, is_variable
from spvopt.errors import Error
from spvopt.ir.annotations import decorate, decoration_value, describe
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


def switch_descriptor_set(module: Module, context: Context, sets: tuple[int, int]) -> bool:
    """OpDecorate %v DescriptorSet FROM  ->  OpDecorate %v DescriptorSet TO"""
    old, new = sets
    moved = [v for v in module.globals if decoration_value(v, Decoration.DescriptorSet) == old]
    for variable in moved:
        decorate(variable, Decoration.DescriptorSet, (new,))
    return bool(moved) and old != new


def resolve_binding_conflicts(module: Module, context: Context) -> bool:
    """image 0, sampler 0, buffer 1, buffer 5  ->  image 0, sampler 1, buffer 2, buffer 5

    Only resources that one entry point uses together are in conflict.
    """
    slots = {v: slot for v in module.globals if is_variable(v) and (slot := slot_of(v))}
    ranked = sorted(
        slots, key=lambda v: (slots[v], innermost(data_type_of(v)).op == Op.TypeSampler, *_age(v))
    )
    # All entry points agree on this order, so one walk along it settles every binding.
    users = _entry_points_using(module, slots)
    taken: dict[tuple[Instruction, int], int] = {}
    changed = False
    for variable in ranked:
        group, old = slots[variable]
        new = max([old, *[taken.get((entry, group), -1) + 1 for entry in users[variable]]])
        if new >> 32:
            raise Error(f"no binding is left for {describe(variable)}")
        for entry in users[variable]:
            taken[entry, group] = new
        decorate(variable, Decoration.Binding, (new,))
        changed |= new != old
    return changed


def _age(variable: Instruction) -> tuple[bool, int, int]:
    """The order of the ids as they will be written."""
    return not variable.id, variable.id, variable.serial


def _entry_points_using(
    module: Module, slots: dict[Instruction, tuple[int, int]]
) -> dict[Instruction, dict[Instruction, None]]:
    graph = CallGraph(module)
    used = {
        function: [arg for inst in function.instructions() for arg in inst.args if arg in slots]
        for function in module.functions
    }
    users: dict[Instruction, dict[Instruction, None]] = {variable: {} for variable in slots}
    for entry in module.entry_points:
        for function in graph.reachable_from([entry_function(entry)]):
            for variable in used[function]:
                users[variable][entry] = None
    return users
