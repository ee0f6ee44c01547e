"""Placing the one critical section that a fragment shader may have."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, callee_of, entry_function
from spvopt.analysis.flow import flow_of
from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.passes.context import Context
from spvopt.spec.opcodes import Op

_BEGIN: Final = Op.BeginInvocationInterlockEXT
_END: Final = Op.EndInvocationInterlockEXT


def place_interlocks(module: Module, context: Context) -> bool:
    """HLSL front ends wrap each ordered access; every path must begin and end exactly once.

    begin; a; end                     begin; a
    if (c) { begin; b; end }      ->  if (c) { b }
                                      end
    """
    entries = dict.fromkeys([entry_function(entry) for entry in module.entry_points])
    changed = _hoist_out_of_calls(module, entries)
    for function in entries:
        ops = {inst.op for inst in function.instructions() if inst.forward is None}
        if _BEGIN in ops and _END in ops:
            function.settle()
            blocks = [block for block in flow_of(function).order if block.reachable]
            changed |= _place(blocks, _END)
            changed |= _place(blocks, _BEGIN)
    return changed


def _hoist_out_of_calls(module: Module, entries: dict[Function, None]) -> bool:
    splicer = Splicer(module)
    markers: dict[Function, set[int]] = {}
    for function in CallGraph(module).reachable_from(list(entries)):
        found = markers[function] = set()
        for inst in function.instructions():
            if inst.op in (_BEGIN, _END) and function not in entries:
                found.add(inst.op)
                inst.remove()
            elif inst.op == Op.FunctionCall:
                inside = markers.get(callee_of(inst), set())
                if function not in entries:
                    found |= inside
                    continue
                if _BEGIN in inside:
                    splicer.before(inst).emit(_BEGIN, NOTHING, [])
                if _END in inside:
                    splicer.after(inst).emit(_END, NOTHING, [])
    return splicer.finish()


def _markers_in(block: Block) -> list[Instruction]:
    return [inst for inst in block.body if inst.op in (_BEGIN, _END) and inst.forward is None]


def _place(blocks: list[Block], op: int) -> bool:
    """Leave one `op` on each path: a begin ahead of all markers, or an end behind them.

    For an end, read the graph backwards. The section widens until all edges into a block agree,
    and all edges out of one, so no edge needs splitting.
    """
    forwards = op == _BEGIN
    on_leaving = [block for block in blocks if _markers_in(block)]
    passed = set(on_leaving)
    on_entering: set[Block] = set()
    for block in on_leaving:
        for following in block.successors if forwards else block.predecessors:
            if following.reachable and following not in on_entering:
                on_entering.add(following)
                others = following.predecessors if forwards else following.successors
                for other in [following, *others]:
                    if other.reachable and other not in passed:
                        passed.add(other)
                        on_leaving.append(other)
    changed = False
    for block in on_leaving:
        markers = _markers_in(block) if forwards else _markers_in(block)[::-1]
        if block not in on_entering:
            if markers and markers[0].op == op:
                del markers[0]
            elif markers or block.terminator.op != Op.Unreachable:
                _insert(block, op, markers[0] if markers else None)
                changed = True
        for marker in markers:
            if marker.op == op:
                marker.remove()
                changed = True
    return changed


def _insert(block: Block, op: int, outermost: Instruction | None) -> None:
    if outermost is None:
        at = len(block.body) if op == _BEGIN else 0
    else:
        at = block.body.index(outermost) + int(op == _END)
    marker = Instruction(op, NOTHING, [])
    marker.block = block
    block.body.insert(at, marker)
