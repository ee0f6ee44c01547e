"""Checks the IR's invariants around every step. The tests switch it on with SPVOPT_CHECK_IR=1."""

from __future__ import annotations

from collections.abc import Iterator

from spvopt.analysis.flow import flow_of
from spvopt.analysis.uniformity import Uniformity, uniformity_of
from spvopt.driver.observer import Watcher
from spvopt.errors import InternalError
from spvopt.hints import Final, cast
from spvopt.ir.annotations import describe
from spvopt.ir.core import FLOW, NOTHING, UNIFORMITY, Block, Function, Instruction, block_of
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import is_terminator, opcode_name
from spvopt.spec.opcodes import Op

_POISON: Final = -(1 << 20)


class Checker(Watcher):
    def before(self, name: str, module: Module) -> None:
        self.declared = len(module.globals)
        self.state = _state_of(module, self.declared)
        _poison(module)

    def after(self, name: str, module: Module, changed: bool) -> None:
        # Looking up a type or a constant declares it, which is no change by itself.
        state = _state_of(module, len(module.globals) if changed else self.declared)
        if changed != (state != self.state):
            raise InternalError(f"{name} returned {changed}, but the module says otherwise")
        for problem in _problems_in(self.context):
            raise InternalError(f"{name} broke the IR: {problem}")


def _state_of(module: Module, declared: int) -> list[object]:
    ignored = set(module.globals[declared:])
    state: list[object] = [module.version, module.bound, module.generator]
    for inst in module.instructions():
        if inst not in ignored:
            state += [inst, inst.op, inst.id, inst.type, inst.literals, inst.location, *inst.args]
            state += inst.names + inst.decorations
        if isinstance(inst, Block):
            state += [(note, note.value) for note in inst.notes]
        elif isinstance(inst, Function):
            state.append(inst.definition)
    return state


def _poison(module: Module) -> None:
    """A step must ask for the analyses that it reads, and must set the scratch fields itself."""
    for inst in module.instructions():
        inst.mark = inst.slot = inst.uses = _POISON
    for function in module.functions:
        function.keep_analyses(0)
        for block in function.blocks:
            block.index = block.tree_start = block.tree_size = _POISON
            block.reachable = block.in_continue = False
            block.successors, block.predecessors = [], []
            block.dominator = block.header = block.loop = block.breakable = None


def _problems_in(context: Context) -> Iterator[str]:
    module = context.module
    everywhere = {*module.preamble(), *module.globals, *module.functions, NOTHING}
    for inst in module.globals:
        if inst.forward is not None or any(arg.forward is not None for arg in inst.args):
            yield f"{_describe(inst)} is not settled"
    for function in module.bodies():
        yield from _stale_analyses(function, context)
        yield from _wrong_owners(function)
        yield from _wrong_edges(function)
        yield from _wrong_operands(function, everywhere)


def _stale_analyses(function: Function, context: Context) -> Iterator[str]:
    kept, flow_state = function.analyses.copy(), _flow_state(function)
    function.keep_analyses(0)
    flow_of(function)
    if FLOW in kept and flow_state != _flow_state(function):
        yield "control flow changed without `control_changed`"
    if UNIFORMITY in kept:
        claimed = cast(Uniformity, kept[UNIFORMITY]).uniform.intersection(function.instructions())
        for inst in claimed - uniformity_of(function, context.effects).uniform:
            yield f"{_describe(inst)} is no longer uniform, but the analysis was kept"


def _flow_state(function: Function) -> list[object]:
    return [
        (b.index, b.successors.copy(), b.predecessors.copy(), b.dominator, b.header, b.loop)
        for b in function.blocks
        if b.reachable
    ]


def _wrong_owners(function: Function) -> Iterator[str]:
    seen: set[Instruction] = set()
    for block in function.blocks:
        held = block.instructions() + ([] if block.merge is None else [block.merge])
        for inst in held:
            if inst.block is not block or inst in seen:
                yield f"{_describe(inst)} is not owned by the one block that holds it"
            if inst.forward is not None:
                yield f"{_describe(inst)} is not settled"
            seen.add(inst)
        if any(inst.op == Op.Phi or is_terminator(inst.op) for inst in block.body):
            yield f"{describe(block)} has a phi or a terminator in its body"


def _wrong_edges(function: Function) -> Iterator[str]:
    for block in function.blocks:
        for phi in block.phis:
            sources = phi.args[1::2]
            if len(sources) != len(block.predecessors) or set(sources) != set(block.predecessors):
                yield f"{_describe(phi)} does not match the edges into its block"


def _wrong_operands(function: Function, everywhere: set[Instruction]) -> Iterator[str]:
    code = function.instructions()
    position = {inst: at for at, inst in enumerate(code)}
    own = {*function.parameters, *function.blocks}
    for inst in code:
        for at, arg in enumerate([*inst.args, inst.type]):
            if arg in everywhere or arg in own:
                continue
            if arg not in position:
                yield f"{_describe(inst)} uses {_describe(arg)}, which is not in the function"
                continue
            is_phi = inst.op == Op.Phi
            block = cast(Block, inst.args[at + 1]) if is_phi else block_of(inst)
            comes_late = arg.block is block and not is_phi and position[arg] >= position[inst]
            if block.reachable and (comes_late or not block_of(arg).dominates(block)):
                yield f"{_describe(arg)} does not dominate its use in {_describe(inst)}"


def _describe(inst: Instruction) -> str:
    return f"{opcode_name(inst.op)} ({describe(inst)})"
