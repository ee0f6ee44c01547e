"""Loops that provably never end once some of their values repeat from one iteration to the next."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.analysis.flow import back_edge_block, contains
from spvopt.analysis.locations import is_variable, root_of
from spvopt.evaluate.operations import can_evaluate
from spvopt.interpret import stages
from spvopt.interpret.meetings import may_wait
from spvopt.interpret.program import Entry
from spvopt.ir.core import Block, Instruction
from spvopt.ir.types import is_pointer
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op

_UNCHANGING: Final = (StorageClass.Input, StorageClass.PushConstant)
_MOST_BLOCKS: Final = 500  # which keeps the work linear in a deep nest


class Watch(NamedTuple):
    state: list[Instruction]  # their values decide whether the loop ends
    waits: bool  # another invocation could still end it


def watch_of(header: Block, entry: Entry) -> Watch | None:
    own = entry.loops[header]
    if all(block is header or not block.is_loop_header() for block in own):
        body = [inst for block in own for inst in (*block.phis, *block.body)]
        # With a call or a ray query, equal values would not prove an equal state.
        if not any(inst.op == Op.FunctionCall or inst.op in stages.HANDLERS for inst in body):
            if any(map(may_wait, body)):
                return Watch(body, waits=True)
    blocks = own.copy()
    for block in blocks:
        if block is not header and block.is_loop_header():
            blocks += entry.loops[block][1:]
        if len(blocks) > _MOST_BLOCKS:
            return None
    state = _counters(header, [block for block in blocks if block.reachable], entry)
    return None if state is None else Watch(state, waits=False)


def _counters(header: Block, blocks: list[Block], entry: Entry) -> list[Instruction] | None:
    """All that the exit tests come from, if each part of that runs once in every iteration."""
    latch = back_edge_block(header)
    if latch is None:
        return None

    def runs_once(inst: Instruction) -> bool:
        block = inst.block
        is_own = block is header or (block and block.loop is header and not block.is_loop_header())
        return bool(block and is_own and block.dominates(latch))

    found: list[Instruction] = []
    writers: dict[Instruction, list[Instruction]] = {}
    for block in blocks:
        if not block.successors or not all(contains(header, each) for each in block.successors):
            if len(block.successors) < 2 or not runs_once(block.terminator):
                return None
            found.append(block.terminator.args[0])
        for inst in block.body:
            if inst.op == Op.FunctionCall and entry.may_terminate:
                return None
            if inst.op != Op.Load:
                for pointer in filter(lambda arg: is_pointer(arg.type), inst.args):
                    writers.setdefault(pointer, []).append(inst)
    seen = set(found)
    for inst in found:
        if inst.block is None or is_variable(inst) or not contains(header, inst.block):
            continue
        sources = inst.args
        if not runs_once(inst):
            return None
        if inst.op == Op.Phi and inst.block is header:
            sources = inst.args[::2]
        elif inst.op == Op.Load and _is_local(inst.args[0]):
            sources = writers.get(inst.args[0], [])
        elif inst.op == Op.Load:
            root = root_of(inst.args[0])
            if not is_variable(root) or root.literals[0] not in _UNCHANGING:
                return None
        elif is_access_chain(inst.op):
            if _is_local(inst.args[0]):
                return None
        elif inst.op != Op.Store and not can_evaluate(inst.op):
            return None
        found += [each for each in dict.fromkeys(sources) if each not in seen]
        seen.update(sources)
    return found


def _is_local(pointer: Instruction) -> bool:
    """Whether it is a variable to which no pointer can lead but itself."""
    if pointer.op != Op.Variable or pointer.literals[0] != StorageClass.Function:
        return False
    return pointer.type.args[0].op in (Op.TypeInt, Op.TypeFloat, Op.TypeBool)
