"""Dead code of every kind."""

from __future__ import annotations

from spvopt.analysis.locals import scan_variables, variables_used_by
from spvopt.analysis.memory import VOLATILE
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.dead.code import sweep_function
from spvopt.passes.dead.globals import sweep_module, trim_interfaces
from spvopt.passes.finish import finish_function
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op


def sweep_everything(module: Module, context: Context) -> bool:
    changed = False
    while True:
        for function in module.bodies():
            if sweep_function(function, context):
                finish_function(module, function)
                changed = True
        if not remove_unread_stores(module, context):
            break
        module.settle()
        changed = True
    return sweep_globals(module, context) or changed


def sweep_globals(module: Module, context: Context) -> bool:
    changed = len(module.entry_points) > 1 and trim_interfaces(module, context, keep_outputs=True)
    return sweep_module(module, context) or changed


def remove_unread_stores(module: Module, context: Context) -> bool:
    """Stores to Private and Workgroup variables that nothing reads."""
    unread: dict[Instruction, list[Instruction]] = {
        inst: [] for inst in module.globals if _is_unseen_outside(inst, context)
    }
    for inst in module.globals:
        if inst.op != Op.ExtInst:
            for arg in inst.args:
                unread.pop(arg, None)
    for function in module.bodies():
        if not unread:
            return False
        used = [variable for variable in variables_used_by(function) if variable in unread]
        for local in scan_variables(function, used):
            stores = local.stores()
            if local.escapes or len(stores) < len(local.accesses):
                del unread[local.variable]
            else:
                unread[local.variable] += stores
    for stores in unread.values():
        for store in stores:
            store.remove()
    return any(unread.values())


def _is_unseen_outside(inst: Instruction, context: Context) -> bool:
    if inst.op != Op.Variable or inst.literals[0] not in (
        StorageClass.Private,
        StorageClass.Workgroup,
    ):
        return False
    # Workgroup blocks overlay each other.
    if inst.has(Decoration.Aliased) or inst.type.args[0].has(Decoration.Block):
        return False
    if inst.has(Decoration.LinkageAttributes):
        return False
    return context.effects.memory.behaviour(inst) != VOLATILE
