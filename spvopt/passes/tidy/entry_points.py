"""Choosing and renaming entry points."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.calls import entry_function
from spvopt.analysis.locations import is_variable
from spvopt.errors import Error
from spvopt.ir.annotations import decoration_value, name_of, set_name, undecorate
from spvopt.ir.core import Instruction
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.module import Module
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.dead.globals import sweep_functions, sweep_module
from spvopt.passes.declarations.capabilities import trim_capabilities
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import BuiltIn, Decoration, ExecutionModel, StorageClass
from spvopt.spec.strings import pack_string, unpack_string

_WITH_WORKGROUPS: Final = ("compute", "kernel", "task", "mesh")


def stage_name(model: int) -> str:
    """Such as `vertex`, `tessellation-control` or `closest-hit`."""
    if model == ExecutionModel.GLCompute:
        return "compute"
    name = enumerant_name("ExecutionModel", model)
    name = name.removesuffix("KHR").removesuffix("EXT").removesuffix("NV")
    return "".join(f"-{each.lower()}" if each.isupper() else each for each in name).lstrip("-")


def entry_name(entry: Instruction) -> str:
    return unpack_string(entry.literals, 1)


def _full_name(entry: Instruction) -> str:
    return f"{entry_name(entry)}@{stage_name(entry.literals[0])}"


def entries_named(module: Module, name: str) -> list[Instruction]:
    """Stages may share a name, so NAME@STAGE tells them apart."""
    return [each for each in module.entry_points if name in (entry_name(each), _full_name(each))]


def _find(module: Module, context: Context, flag: str, name: str) -> list[Instruction]:
    found = entries_named(module, name)
    if not found and flag not in context.options.may_lack_names:
        listing = ", ".join(map(_full_name, module.entry_points)) or "none"
        raise Error(f"no entry point is {name!r}; the module has {listing}")
    return found


def keep_entry_points(module: Module, context: Context, names: list[str]) -> bool:
    """Remove the others, with the functions, variables and capabilities that only they need."""
    kept: set[Instruction] = set()
    for name in names:
        found = _find(module, context, "--entry-point", name)
        if len(found) > 1:
            raise Error(f"{name!r} is ambiguous: choose {' or '.join(map(_full_name, found))}")
        kept.update(found)
    dropped = [entry for entry in module.entry_points if entry not in kept]
    if not kept or not dropped:
        return False
    functions = {entry_function(entry) for entry in kept}
    for inst in dropped + [
        mode for mode in module.execution_modes if mode.args[0] not in functions
    ]:
        inst.remove()
    if not any(stage_name(entry.literals[0]) in _WITH_WORKGROUPS for entry in kept):
        for inst in module.globals:
            if decoration_value(inst, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
                undecorate(inst, Decoration.BuiltIn)
    module.settle()
    sweep_functions(module, context)
    module.settle()
    _remove_stage_variables(module, [arg for entry in dropped for arg in entry.args])
    # What the remaining entry points declare stays, used or not.
    options = PassOptions()
    options.preserve_bindings = context.options.preserve_bindings
    options.preserve_spec_constants = context.options.preserve_spec_constants
    options.preserve_interface = True
    sweep_module(module, Context(module, options))
    module.settle()
    context.globals_changed()
    trim_capabilities(module, context)
    return True


def _remove_stage_variables(module: Module, candidates: list[Instruction]) -> None:
    users = module.entry_points + [i for f in module.functions for i in f.instructions()]
    used = {arg for inst in users for arg in inst.args}
    for variable in filter(is_variable, candidates):
        if variable.literals[0] in (StorageClass.Input, StorageClass.Output):
            if variable not in used:
                variable.remove()
    forget_in_debug_information(module)
    module.settle()


def rename_entry_point(module: Module, context: Context, names: tuple[str, str]) -> bool:
    """With main:blur, and for each stage that has the name:

    OpEntryPoint GLCompute %f "main"    =>    OpEntryPoint GLCompute %f "blur"
    """
    old, new = names
    found = _find(module, context, "--rename-entry-point", old)
    found = [entry for entry in found if entry_name(entry) != new]
    for entry in found:
        if entries_named(module, f"{new}@{stage_name(entry.literals[0])}"):
            raise Error(f"there is a {stage_name(entry.literals[0])} entry point {new!r} already")
        if name_of(entry_function(entry)) == entry_name(entry):
            set_name(entry_function(entry), new)
        entry.literals = (entry.literals[0], *pack_string(new))
    return bool(found)
