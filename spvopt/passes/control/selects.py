"""Turning short ifs into selects."""

from __future__ import annotations

from spvopt.analysis.cost import BRANCH_CYCLES, cycles_of
from spvopt.analysis.flow import flow_of, incoming
from spvopt.analysis.motion import MOVED_ANYWHERE, may_move
from spvopt.hints import Final, cast
from spvopt.ir.builder import Builder
from spvopt.ir.core import Block, Function, Instruction, resolve
from spvopt.ir.types import is_scalar, lanes_of
from spvopt.passes.context import Context
from spvopt.passes.control.blocks import absorb
from spvopt.passes.control.edges import jump
from spvopt.spec.enums import SelectionControl
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op

_LONGEST_ARM: Final = 64  # instructions, however cheap
_LANE_CYCLES: Final = 3  # for each further lane that is selected, with both its values in registers


def convert_ifs(function: Function, context: Context, for_speed: bool = False) -> bool:
    """if (c) x = a + 1; else x = b;  ->  x = c ? a + 1 : b

    Both arms always run afterwards. For speed, they may together cost what the branch did.
    """
    changed = False
    for header in reversed(flow_of(function).order):
        merge = header.merge
        if merge is None or merge.op != Op.SelectionMerge or not header.reachable:
            continue
        if header.terminator.op == Op.BranchConditional:
            if not merge.literals[0] & SelectionControl.DontFlatten:
                changed |= _convert(header, context, _budget(header, for_speed))
    if changed:
        function.control_changed()
    return changed


def _budget(header: Block, for_speed: bool) -> int:
    """The cycles that both arms together may take."""
    if for_speed:
        phis = cast(Block, header.merge_block()).phis
        return BRANCH_CYCLES - _LANE_CYCLES * sum([lanes_of(phi.type) - 1 for phi in phis])
    flatten = cast(Instruction, header.merge).literals[0] & SelectionControl.Flatten
    return BRANCH_CYCLES * (16 if flatten else 4)


def _convert(header: Block, context: Context, budget: int) -> bool:
    merge = cast(Block, header.merge_block())
    targets = header.targets()
    if budget < 0 or targets[0] is targets[1] or len(merge.predecessors) != 2:
        return False
    arms = [target for target in targets if target is not merge]
    for arm in arms:
        if arm.phis or arm.merge is not None or len(arm.predecessors) > 1:
            return False
        if len(arm.body) > _LONGEST_ARM:
            return False
        if arm.terminator.op != Op.Branch or arm.terminator.args[0] is not merge:
            return False
        for inst in arm.body:
            budget -= cycles_of(inst)
            if budget < 0 or not may_move(inst, MOVED_ANYWHERE, context.effects):
                return False
    if not all(_can_select(phi.type) for phi in merge.phis):
        return False

    for arm in arms:
        for inst in arm.body:
            header.append(inst)
    condition = header.terminator.args[0]
    builder = Builder(context.module, header, header.terminator.location)
    sources = [header if target is merge else target for target in targets]
    for phi in merge.phis:
        phi.args = [resolve(arg) for arg in phi.args]
        select = emit_select(
            builder, condition, incoming(phi, sources[0]), incoming(phi, sources[1])
        )
        select.decorations = phi.decorations
        phi.args = [select, header]
    for arm in arms:
        arm.remove()
    jump(header, merge)
    # Joined at once, so that an enclosing if sees a single block. A long one is no arm to convert.
    if len(merge.body) <= _LONGEST_ARM and not merge.is_loop_header():
        absorb(header, merge)
    return True


def _can_select(type: Instruction) -> bool:
    """SPIR-V 1.4 selects aggregates and matrices too, but wgpu does not."""
    return is_scalar(type) or type.op == Op.TypeVector


def emit_select(
    builder: Builder, condition: Instruction, if_true: Instruction, if_false: Instruction
) -> Instruction:
    """Before SPIR-V 1.4, selecting a vector takes a vector of conditions."""
    lanes = lanes_of(if_true.type)
    if lanes > 1 and builder.module.version < VERSION_1_4:
        type = builder.module.types.vector(condition.type, lanes)
        condition = builder.emit(Op.CompositeConstruct, type, [condition] * lanes)
    return builder.emit(Op.Select, if_true.type, [condition, if_true, if_false])
