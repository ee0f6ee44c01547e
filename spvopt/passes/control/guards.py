"""Turning a uniform select into a branch, where one side is costly."""

from __future__ import annotations

from spvopt.analysis.cost import BRANCH_CYCLES, cycles_of
from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import MOST_NESTING, flow_of, innermost_loop, nesting_depth
from spvopt.analysis.motion import REGROUPED, may_be_poison, may_move
from spvopt.analysis.uniformity import Uniformity, uniformity_of
from spvopt.analysis.uses import count_uses
from spvopt.evaluate.floats import is_ieee
from spvopt.hints import Final, cast
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder, each_in_place
from spvopt.ir.clone import copy_of
from spvopt.ir.constants import splat_value
from spvopt.ir.core import Block, Function, Instruction, block_of, release_scratch
from spvopt.ir.float_policy import FAST, UNSAFE
from spvopt.ir.types import holds_handle, scalar_of
from spvopt.passes.context import Context
from spvopt.passes.control.edges import jump, split_block
from spvopt.passes.control.selects import emit_select
from spvopt.rules.vectors import repeated_scalar
from spvopt.spec.effects import TIME_DEPENDENT
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import IMAGE_ACCESS, has

_WEIGHTED: Final = (Glsl.FMix, Op.FMul, Op.VectorTimesScalar)
_DOUBTFUL: Final = 4  # times the work that a weight must skip, if it may never be zero


def guard_costly_operands(function: Function, context: Context) -> bool:
    """u ? costly : a  ->  if (u) costly else a. Placement then moves the work into the arms."""
    candidates = [
        block
        for block in function.blocks
        if any(_condition_of(inst) is not None for inst in block.body)
    ]
    if not candidates or not context.module.is_structured():
        return False
    flow_of(function)
    claim = count_uses(function)
    plans: list[tuple[Block, list[list[Instruction]]]] = []
    for block in candidates:
        if block.reachable and not block.is_loop_header() and not block.in_continue:
            groups = [group for group in _groups_in(block) if _pays(group, context.effects)]
            if groups and nesting_depth(block) < MOST_NESTING:
                plans.append((block, groups))
    release_scratch(claim)
    for block, groups in plans:
        uniformity = uniformity_of(function, context.effects)
        groups[:] = [group for group in groups if _may_branch_on(group[0], block, uniformity)]
    for block, groups in plans:
        for group in reversed(groups):
            _branch(function, block, group)
    return any(groups for _, groups in plans)


def select_weighted_operands(function: Function, context: Context) -> bool:
    """mix(a, costly, u)  ->  u == 0 ? a : mix(a, costly, u), for a uniform weight.

    Likewise a product. Effects are often switched off so. It takes --fast-math, as a NaN in
    `costly` no longer shows.
    """
    if not context.options.float_policy & UNSAFE or not context.module.is_structured():
        return False
    uniformity = uniformity_of(function, context.effects)
    claim = count_uses(function)
    permissions, sensitivity = context.permissions(function), context.sensitivity(function)
    weights: dict[Instruction, Instruction] = {}
    for block in function.blocks:
        for inst in block.body if block.reachable and not block.in_continue else []:
            if inst.op in _WEIGHTED and is_ieee(scalar_of(inst.type)):
                weight = _weight_worth_testing(inst, uniformity, context.effects)
                if weight is not None and permissions.allows(inst, FAST):
                    if not sensitivity.withheld_from(inst) & UNSAFE:
                        weights[inst] = weight
    release_scratch(claim)
    for builder, inst in each_in_place(context.module, weights):
        _select_by_weight(builder, inst, weights[inst])
    return bool(weights)


def _weight_worth_testing(
    inst: Instruction, uniformity: Uniformity, effects: Effects
) -> Instruction | None:
    for at in (1, 0) if inst.op == Op.FMul else (len(inst.args) - 1,):
        weight = repeated_scalar(inst.args[at]) or inst.args[at]
        if weight.block is None or weight.type.op != Op.TypeFloat:
            continue
        if uniformity.is_uniform(weight, block_of(inst)):
            costly = 1 if inst.op == Glsl.FMix else 1 - at
            least = BRANCH_CYCLES * (1 if _is_switch(weight) else _DOUBTFUL)
            if _exclusive_cycles([inst], costly, effects) > least:
                return weight
    return None


def _is_switch(weight: Instruction) -> bool:
    """Whether it is plainly meant to be zero some of the time."""
    return weight.op == Glsl.Step or (
        weight.op == Op.Select and any(splat_value(side) == 0 for side in weight.args[1:])
    )


def _select_by_weight(builder: Builder, inst: Instruction, weight: Instruction) -> None:
    constants = builder.module.constants
    zero = constants.splat(weight.type, 0)
    is_on = builder.emit(Op.FUnordNotEqual, builder.module.types.boolean(), [weight, zero])
    off = inst.args[0] if inst.op == Glsl.FMix else constants.splat(inst.type, 0)
    on = builder.block.append(copy_of(inst))
    inst.replace_with(emit_select(builder, is_on, on, off))


def _condition_of(inst: Instruction) -> Instruction | None:
    if inst.op != Op.Select or holds_handle(inst.type):
        return None
    condition = inst.args[0]
    return condition if condition.type.op == Op.TypeBool else repeated_scalar(condition)


def _may_branch_on(select: Instruction, block: Block, uniformity: Uniformity) -> bool:
    condition = cast(Instruction, _condition_of(select))
    return uniformity.is_uniform(condition, block) and not may_be_poison(condition)


def _groups_in(block: Block) -> list[list[Instruction]]:
    """Runs of selects on one condition, none of which is used before the last."""
    groups: list[list[Instruction]] = []
    open_groups: dict[Instruction, list[Instruction]] = {}
    waiting: dict[Instruction, Instruction] = {}  # each select of an open group, to its condition
    for inst in block.body:
        for arg in inst.args:
            if arg in waiting:
                for member in open_groups.pop(waiting[arg]):
                    del waiting[member]
        condition = _condition_of(inst)
        if condition is not None:
            if condition not in open_groups:
                groups.append(open_groups.setdefault(condition, []))
            open_groups[condition].append(inst)
            waiting[inst] = condition
    position = {inst: at for at, inst in enumerate(block.body)}
    return sorted(groups, key=lambda group: position[group[-1]])


def _pays(group: list[Instruction], effects: Effects) -> bool:
    skipped = sum([_exclusive_cycles(group, side, effects) for side in (1, 2)])
    return skipped > BRANCH_CYCLES // 2 and skipped + sum(map(cycles_of, group)) > BRANCH_CYCLES


def _exclusive_cycles(
    group: list[Instruction],
    side: int,
    effects: Effects,
) -> int:
    """The work that only this operand of these instructions needs. It stops counting early.

    Uses must have been counted.
    """
    cycles, loop = 0, innermost_loop(block_of(group[0]))
    remaining: dict[Instruction, int] = {}
    pending = [inst.args[side] for inst in group if inst.args.count(inst.args[side]) == 1]
    while pending and cycles <= 8 * BRANCH_CYCLES:
        value = pending.pop()
        if value.block is None or value.op == Op.Phi or innermost_loop(value.block) is not loop:
            continue
        remaining[value] = remaining.get(value, value.uses) - 1
        if not remaining[value] and not effects.of(value, TIME_DEPENDENT):
            if has(value.op, IMAGE_ACCESS) or may_move(value, REGROUPED, effects):
                cycles += cycles_of(value)
                pending += value.args
    return cycles


def _branch(function: Function, block: Block, group: list[Instruction]) -> None:
    condition = cast(Instruction, _condition_of(group[0]))
    at = len(block.body)
    while block.body[at - 1] is not group[-1]:
        at -= 1
    merge = split_block(function, block, at)
    arms = [function.new_block(), function.new_block()]
    for arm in arms:
        jump(arm, merge)
    block.end_with(Op.BranchConditional, [condition, arms[0], arms[1]])
    block.set_merge(Op.SelectionMerge, [merge])
    for select in group:
        phi = merge.add_phi(select.type, [select.args[1], arms[0], select.args[2], arms[1]])
        phi.decorations = only(select.decorations, Decoration.RelaxedPrecision)
        select.replace_with(phi)
