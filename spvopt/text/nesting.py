"""The order and depth of blocks in structured control flow, for modules that may be invalid."""

from __future__ import annotations

from typing import Final

from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op

# Indentation stops here, or the text would grow with the square of the nesting.
_DEEPEST: Final = 64
_BRANCHES: Final = (Op.Branch, Op.BranchConditional, Op.Switch)

Blocks = dict[Instruction, list[Instruction]]  # each label's instructions, itself first


def arranged(instructions: list[Instruction], reorder: bool) -> dict[Instruction, int]:
    """The instructions, with blocks in structured order if asked, and each one's indent level."""
    levels: dict[Instruction, int] = {}
    blocks: Blocks = {}
    current: list[Instruction] = []
    for inst in instructions:
        if inst.op == Op.Label:
            current = blocks[inst] = [inst]
        elif blocks and inst.op != Op.FunctionEnd:
            current.append(inst)
        else:
            if blocks:
                levels.update(_function(blocks, reorder))
                blocks = {}
            levels[inst] = 0
    if blocks:
        levels.update(_function(blocks, reorder))
    return levels


def _function(blocks: Blocks, reorder: bool) -> dict[Instruction, int]:
    order, depths = _structured_order(blocks)
    return {
        inst: 2 * min(depths.get(label, 0), _DEEPEST) + (inst is not label)
        for label in (dict.fromkeys([*order, *blocks]) if reorder else blocks)
        for inst in blocks[label]
    }


def _structured_order(blocks: Blocks) -> tuple[list[Instruction], dict[Instruction, int]]:
    """Reverse postorder, in which a merge block is visited first so that it comes last."""
    entry = next(iter(blocks))
    depths = {entry: 0}
    postorder: list[Instruction] = []
    stack = [(entry, iter(_successors(blocks, entry, depths)))]
    seen = {entry}
    while stack:
        label, successors = stack[-1]
        following = next((target for target in successors if target not in seen), None)
        if following is None:
            postorder.append(label)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, iter(_successors(blocks, following, depths))))
    return postorder[::-1], depths


def _successors(
    blocks: Blocks, label: Instruction, depths: dict[Instruction, int]
) -> list[Instruction]:
    """In the order of visiting. Each gets its depth from the first block that names it."""
    found: list[Instruction] = []
    depth = depths[label]
    for inst in blocks[label]:
        targets = [arg for arg in inst.args if arg in blocks]
        if inst.op in (Op.SelectionMerge, Op.LoopMerge):
            for target, deeper in zip(targets, (0, 1), strict=False):
                depths.setdefault(target, depths[label] + deeper)
            depth += 1
            found += targets
        elif inst.op in _BRANCHES:
            for target in targets:
                depths.setdefault(target, depth)
            found += reversed(targets)
    return found
