"""Getting by with fewer constants."""

from __future__ import annotations

from spvopt.analysis.uses import Users
from spvopt.ir.constants import scalar_value, splat_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_unsigned, member_type, pointee_of, width_of
from spvopt.rules.casts import IGNORES_SIGNEDNESS
from spvopt.spec.classes import is_access_chain
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import MOVES_VALUES, NUMERIC, SHIFT, has


def share_constants(module: Module, users: Users) -> bool:
    twins: dict[int, list[Instruction]] = {}
    changed = False
    for inst in module.globals:
        if inst.decorations or inst not in users:
            continue
        if inst.op == Op.Constant and inst.type.op == Op.TypeInt:
            if width_of(inst.type) == 32 and inst.literals[0] < 1 << 31:
                twins.setdefault(inst.literals[0], []).append(inst)
        elif inst.op == Op.ConstantComposite and inst.type.op == Op.TypeVector:
            changed |= _scale_by_scalar(inst, users[inst]) or _become_null(inst, users[inst])
    for pair in twins.values():
        if len(pair) == 2:
            # Signed ones stay by preference, since GLSL ES 1.00 has no others.
            one, other = pair if is_unsigned(pair[0].type) else pair[::-1]
            changed |= _give_way(one, other, users[one]) or _give_way(other, one, users[other])
    return changed


def _become_null(vector: Instruction, users: list[Instruction]) -> bool:
    """vec3(0) needs no operands. One that a reader may look into, such as an offset, stays."""
    if splat_value(vector) != 0 or not all(_is_computed(user) for user in users):
        return False
    vector.become(Op.ConstantNull, [])
    return True


def _is_computed(inst: Instruction) -> bool:
    return inst.op in (Op.Phi, Op.Store) or has(inst.op, NUMERIC | MOVES_VALUES)


def _scale_by_scalar(vector: Instruction, users: list[Instruction]) -> bool:
    """v * vec3(2)  ->  v * 2, if the vector then goes."""
    if splat_value(vector) < 0 or any(user.op != Op.FMul for user in users):
        return False
    for product in users:
        other = product.args[product.args[0] is vector]
        product.become(Op.VectorTimesScalar, [other, vector.args[0]])
    return True


def _give_way(constant: Instruction, twin: Instruction, users: list[Instruction]) -> bool:
    """To the same number of the other signedness, where no reader can tell."""
    if not all(_may_take_twin(user, constant, twin) for user in users):
        return False
    for user in users:
        user.args = [twin if arg is constant else arg for arg in user.args]
    return True


def _may_take_twin(user: Instruction, constant: Instruction, twin: Instruction) -> bool:
    if has(user.op, SHIFT):
        return user.args[0] is not constant
    if not is_access_chain(user.op):
        return bool(IGNORES_SIGNEDNESS[user.op]) and user.type is twin.type
    type = pointee_of(user.args[0].type)
    for index in user.args[1:] if is_unsigned(twin.type) else []:
        if index is constant and type.op != Op.TypeStruct:
            return False
        type = member_type(type, scalar_value(index))
    return True
