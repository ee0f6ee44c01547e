"""Reductions of instructions and their operands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Final

from spvopt.analysis.flow import flow_of
from spvopt.analysis.locations import is_variable
from spvopt.analysis.uses import users_in
from spvopt.ir.core import Function, Instruction, resolve
from spvopt.ir.types import is_pointer
from spvopt.reduce.draft import Draft, Opportunity, is_present, one_of
from spvopt.reduce.size import ONE, ZERO, global_rank
from spvopt.spec.classes import is_any_constant, opcode_table
from spvopt.spec.opcodes import GLSL_BASE, OPCODE_COUNT, Op
from spvopt.spec.properties import span

_MOST_ANCESTORS: Final = 24
# Elsewhere a constant may be a member's number, a scope or an offset, which is not free to change.
_TAKES_ANY_CONSTANT: Final = opcode_table(
    (1, span(Op.VectorExtractDynamic, Op.Transpose)),
    (1, span(Op.ConvertFToU, Op.BitCount)),
    (1, range(GLSL_BASE, OPCODE_COUNT)),
    (1, [Op.Phi, Op.FunctionCall, Op.ReturnValue, Op.Store]),
)


def remove_instructions(draft: Draft) -> Iterator[Opportunity]:
    """%a = OpIAdd %x %y; OpStore %p %a  ->  OpStore %p %zero"""
    for function in draft.functions:
        for inst in _removable(function):
            yield Opportunity(partial(draft.drop, inst), partial(is_present, inst))


def replace_with_one(draft: Draft) -> Iterator[Opportunity]:
    """Where zero would hide the fault: in a product, a divisor or a condition."""

    def replace(inst: Instruction, bits: int) -> None:
        inst.replace_with(draft.module.constants.splat(inst.type, bits))

    for function in draft.functions:
        for inst in _used(function):
            bits = one_of(inst.type)
            if bits is not None and draft.has_constants(inst.type):
                yield Opportunity(partial(replace, inst, bits), partial(is_present, inst))


def bypass(choice: int, draft: Draft) -> Iterator[Opportunity]:
    """f(g(x)) -> f(x), where x is the nearest value behind g that has its type, or a later one."""
    for function in draft.functions:
        flow_of(function)
        for inst in _used(function):
            values = [value for value in _ancestors(inst) if _can_replace(value, inst)]
            if choice < len(values):
                yield _replacement(inst, values[choice])


def replace_with_dominating(draft: Draft) -> Iterator[Opportunity]:
    """Let the latest value of the same type, or another variable, stand for an instruction."""
    for function in draft.functions:
        used = set(_used(function))
        for inst, earlier in _with_earlier_values(function):
            if inst in used:
                for value in earlier.get(inst.type, [])[-1:]:
                    if _can_replace(value, inst):
                        yield _replacement(inst, value)


def operands_to_dominating(draft: Draft) -> Iterator[Opportunity]:
    """Use the first value of an operand's type instead, so that the later ones die."""
    for function in draft.functions:
        for inst, earlier in _with_earlier_values(function):
            for at, arg in enumerate(inst.args):
                if arg.block is not None and inst.op != Op.Phi:
                    for value in earlier.get(arg.type, [])[:1]:
                        if _can_replace(value, arg):
                            yield _new_operand(inst, at, value)


def operands_to_constants(rank: int, draft: Draft) -> Iterator[Opportunity]:
    """One use at a time becomes ZERO or ONE."""

    def replace(inst: Instruction, at: int) -> None:
        type, constants = inst.args[at].type, draft.module.constants
        bits = one_of(type) if rank == ONE else None
        inst.args[at] = constants.splat(type, bits) if bits else constants.null(type)

    for function in draft.functions:
        for inst in function.instructions():
            for at, arg in enumerate(inst.args):
                if not draft.has_constants(arg.type) or global_rank(arg) <= rank:
                    continue
                if isinstance(arg, Function) or not _is_free_to_change(inst, at):
                    continue
                if rank == ZERO or one_of(arg.type):
                    yield Opportunity(partial(replace, inst, at), partial(is_present, inst))


def _is_free_to_change(inst: Instruction, at: int) -> bool:
    if not is_any_constant(inst.args[at].op):
        return True
    return bool(_TAKES_ANY_CONSTANT[inst.op]) and (inst.op != Op.Store or at == 1)


def _removable(function: Function) -> list[Instruction]:
    return function.variables + [i for block in function.blocks for i in block.phis + block.body]


def _used(function: Function) -> list[Instruction]:
    users = users_in(function.instructions())
    return [inst for inst in _removable(function) if inst in users]


def _ancestors(inst: Instruction) -> list[Instruction]:
    """What it is computed from, nearest first."""
    found = [inst]
    for value in found:
        if len(found) > _MOST_ANCESTORS:
            break
        if value.block is not None:
            found += [arg for arg in dict.fromkeys(value.args) if arg not in found]
    return found[1:]


def _with_earlier_values(
    function: Function,
) -> Iterator[tuple[Instruction, dict[Instruction, list[Instruction]]]]:
    """Each instruction that can run, with the values that dominate it, by type and in order."""
    flow_of(function)
    earlier: dict[Instruction, list[Instruction]] = {}
    outside = [arg for inst in function.instructions() for arg in inst.args if arg.block is None]
    for value in [*dict.fromkeys(filter(is_variable, outside)), *function.parameters]:
        earlier.setdefault(value.type, []).append(value)
    stack: list[Instruction] = []
    blocks = [block for block in function.blocks if block.reachable]
    for block in sorted(blocks, key=lambda block: block.tree_start):
        while stack and stack[-1].block is not None and not stack[-1].block.dominates(block):
            earlier[stack.pop().type].pop()
        variables = function.variables if block is function.blocks[0] else []
        for inst in variables + block.instructions():
            yield inst, earlier
            if is_variable(inst) or not is_pointer(inst.type):
                earlier.setdefault(inst.type, []).append(inst)
                stack.append(inst)


def _can_replace(value: Instruction, inst: Instruction) -> bool:
    """`value` is an ancestor of `inst` or comes before it."""
    if value.type is not inst.type or value is inst or isinstance(value, Function):
        return False
    if value.type.op == Op.TypeSampledImage:  # it may be bound to its block
        return False
    if is_pointer(value.type):  # a call takes only a variable or a parameter
        return is_variable(value) or value.op == Op.FunctionParameter
    if value.block is None or inst.block is None:
        return True
    if value.block is not inst.block:
        return value.block.dominates(inst.block)
    return value.serial < inst.serial  # as read, so in the block's order


def _replacement(inst: Instruction, value: Instruction) -> Opportunity:
    return Opportunity(
        partial(inst.replace_with, value), lambda: is_present(inst) and resolve(value) is not inst
    )


def _new_operand(inst: Instruction, at: int, value: Instruction) -> Opportunity:
    return Opportunity(partial(inst.args.__setitem__, at, value), partial(is_present, inst))
