"""Multiplying a vector through a chain of matrices, instead of the matrices with each other."""

from __future__ import annotations

from spvopt.analysis.cost import cycles_of
from spvopt.analysis.flow import flow_of, innermost_loop
from spvopt.analysis.permissions import Permissions, is_relaxed
from spvopt.analysis.uses import Users, users_in
from spvopt.hints import Final
from spvopt.ir.builder import Builder, each_in_place
from spvopt.ir.core import Function, Instruction, block_of
from spvopt.ir.float_policy import FAST, UNSAFE
from spvopt.ir.types import member_count
from spvopt.passes.context import Context
from spvopt.spec.opcodes import Op

_LONGEST_CHAIN: Final = 16
_PRODUCTS: Final = (Op.MatrixTimesVector, Op.VectorTimesMatrix, Op.MatrixTimesMatrix)


def reorder_matrix_chains(function: Function, context: Context) -> bool:
    """(P * V * M) * v  ->  P * (V * (M * v))

    Towards Position that happens whatever else uses the matrices, so that it depends on the shape
    of the expression alone.
    """
    instructions = function.instructions() if context.options.float_policy & UNSAFE else []
    if not any(inst.op == Op.MatrixTimesMatrix for inst in instructions):
        return False
    flow_of(function)
    permissions, sensitivity = context.permissions(function), context.sensitivity(function)
    users = users_in(instructions)
    chains: dict[Instruction, list[Instruction]] = {}
    for inst in instructions:
        if inst.op in _PRODUCTS[:2] and permissions.allows(inst, FAST):
            is_position = bool(sensitivity.withheld_from(inst) & UNSAFE)
            factors = _factors_of(inst, None if is_position else users, permissions)
            if len(factors) > 1:
                chains[inst] = factors
    for builder, inst in each_in_place(context.module, chains):
        _multiply_through(builder, inst, chains[inst])
    return bool(chains)


def _factors_of(
    product: Instruction, users: Users | None, permissions: Permissions
) -> list[Instruction]:
    """The matrices, left to right."""
    factors: list[Instruction] = []
    pending = [product.args[int(product.op == Op.VectorTimesMatrix)]]
    while pending:
        matrix = pending.pop()
        if (
            matrix.op == Op.MatrixTimesMatrix
            and len(factors) + len(pending) < _LONGEST_CHAIN
            and permissions.allows(matrix, FAST)
            and is_relaxed(matrix) == is_relaxed(product)
            and innermost_loop(block_of(matrix)) is innermost_loop(block_of(product))
            and (users is None or _pays_to_open(matrix, product, users))
        ):
            pending += matrix.args[::-1]
        else:
            factors.append(matrix)
    return factors


def _pays_to_open(matrix: Instruction, product: Instruction, users: Users) -> bool:
    """Each vector that it ends in gets one more step, and it must then die."""
    reached = users[matrix].copy()
    vectors = 0
    for user in reached:
        if user.op not in _PRODUCTS or len(reached) > _LONGEST_CHAIN:
            return False
        if user.op == Op.MatrixTimesMatrix:
            reached += users.get(user, [])
        elif innermost_loop(block_of(user)) is not innermost_loop(block_of(matrix)):
            return False
        else:
            vectors += 1
    return vectors * cycles_of(product) < cycles_of(matrix)


def _multiply_through(builder: Builder, product: Instruction, factors: list[Instruction]) -> None:
    types, on_right = builder.module.types, product.op == Op.MatrixTimesVector
    vector = product.args[int(on_right)]
    for matrix in reversed(factors) if on_right else factors:
        column = matrix.type.args[0]
        type = column if on_right else types.vector(column.args[0], member_count(matrix.type))
        vector = builder.emit(product.op, type, [matrix, vector] if on_right else [vector, matrix])
        vector.decorations = product.decorations
    product.replace_with(vector)
