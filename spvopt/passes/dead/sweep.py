"""Dead code of every kind."""

from __future__ import annotations

from spvopt.analysis.locals import scan_globals
from spvopt.analysis.locations import is_overlaid
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.dead.code import sweep_function
from spvopt.passes.dead.globals import sweep_module
from spvopt.passes.dead.interfaces import trim_interfaces
from spvopt.passes.finish import finish_function
from spvopt.spec.effects import VOLATILE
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
    changed = len(module.entry_points) > 1 and trim_interfaces(module, context, cautious=True)
    return sweep_module(module, context) or changed


def remove_unread_stores(module: Module, context: Context) -> bool:
    """Stores to Private and Workgroup variables that nothing reads."""
    changed = False
    for variable, users in scan_globals(
        module, (StorageClass.Private, StorageClass.Workgroup)
    ).items():
        if _is_seen_otherwise(variable, context) or any(local.escapes for local in users.values()):
            continue
        accesses = [access for local in users.values() for access in local.accesses]
        if all(access.op == Op.Store for access in accesses):
            for store in accesses:
                store.remove()
                changed = True
    return changed


def _is_seen_otherwise(variable: Instruction, context: Context) -> bool:
    """Workgroup blocks overlay each other."""
    if variable.has(Decoration.Aliased) or is_overlaid(variable):
        return True
    return bool(context.effects.memory.effects(variable, VOLATILE))
