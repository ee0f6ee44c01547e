"""Shortening a vertex shader's inputs."""

from __future__ import annotations

from spvopt.analysis.descriptors import users_in_code
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_aggregate, member_count, pointee_of
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op


def shorten_inputs(module: Module, context: Context) -> bool:
    """
    in vec4 uv[8];      in vec4 uv[2];
    uv[1]           ->  uv[1]

    The inputs of later stages must match the outputs of the stage before, so they stay.
    """
    stages = {entry.literals[0] for entry in module.entry_points}
    if stages != {ExecutionModel.Vertex} or context.options.preserve_interface:
        return False
    users = users_in_code(module)
    changed = False
    for variable in module.globals.copy():
        if variable.op != Op.Variable or variable.literals[0] != StorageClass.Input:
            continue
        type = pointee_of(variable.type)
        needed = _members_needed(users.get(variable, []))
        if is_aggregate(type) and 0 < needed < member_count(type):
            variable.type = module.types.pointer(StorageClass.Input, _cut(module, type, needed))
            changed = True
    return changed


def _members_needed(users: list[Instruction]) -> int:
    """-1 for all of them."""
    needed = 1
    for user in users:
        if not is_access_chain(user.op) or len(user.args) < 2 or scalar_value(user.args[1]) < 0:
            return -1
        needed = max(needed, scalar_value(user.args[1]) + 1)
    return needed


def _cut(module: Module, type: Instruction, count: int) -> Instruction:
    if type.op == Op.TypeArray:
        return module.types.get(Op.TypeArray, [type.args[0], module.constants.uint(count)])
    struct = Instruction(Op.TypeStruct, NOTHING, type.args[:count])
    struct.names = [name for name in type.names if name.member < count]
    struct.decorations = [each for each in type.decorations if each.member < count]
    return module.add_global(struct)
