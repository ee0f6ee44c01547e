"""The cases of structured switches, and how they may fall through."""

from __future__ import annotations

from spvopt.hints import cast
from spvopt.ir.core import Block, Instruction
from spvopt.validation.facts import require


def check_switches(order: list[Block], switches: list[Block]) -> None:
    """All other rules of structured control flow are known to hold."""
    # For each block directly in a switch, the first block of its case; the switch's header for
    # a block where two cases join.
    case_of: dict[Block, Block] = {}
    for header in switches:
        for target in header.successors:
            if target is not header.merge_block():
                rule = "the target {} must be inside the switch, or its merge block"
                require(target.header is header, header.terminator, rule, target)
                case_of[target] = target
    # For each block, the earliest from which real edges lead to it.
    origins = list(range(len(order)))
    edges: list[tuple[Block, Block]] = []
    for block in order:
        for target in block.successors:
            if target.index > block.index:
                origins[target.index] = min(origins[target.index], origins[block.index])
        case = case_of.get(block)
        if case is None:
            continue
        end = block.merge_block()
        if end is not None:
            case_of[end] = case
            continue
        for target in block.successors:
            if target.header is block.header:
                known = case_of.setdefault(target, case)
                if known is not case and known is not target:
                    case_of[target] = cast(Block, block.header)
                if origins[block.index] <= case.index and case is not block.header:
                    edges.append((block, target))

    falls: dict[Block, Block] = {}
    entered: set[Block] = set()
    for block, target in edges:
        case, branch = case_of[block], block.terminator
        if case_of[target] is not case and falls.get(case) is not target:
            rule = "a case can branch into another only at its start, and {} is in two"
            require(case_of[target] is target, branch, rule, target)
            require(case not in falls, branch, "the case {} falls through to two others", case)
            require(target not in entered, branch, "two cases fall through to {}", target)
            falls[case] = target
            entered.add(target)
    if falls:
        for header in switches:
            _check_order(header.terminator, header.targets(), falls)


def _check_order(switch: Instruction, targets: list[Block], falls: dict[Block, Block]) -> None:
    default, cases = targets[0], targets[1:]
    default_is_listed = default in cases
    for index, case in enumerate(cases):
        following = cases[index + 1] if index + 1 < len(cases) else None
        into = falls.get(case)
        if into is default and not default_is_listed:
            into = falls.get(default)
        if into is not None and following is not case:
            rule = "the case {} must be listed just before the one that it falls through to"
            require(following is into, switch, rule, case)
