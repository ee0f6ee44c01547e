"""Blocks made ready to run: each instruction's handler, and the points that need the machine."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.evaluate.operations import can_evaluate
from spvopt.interpret import arithmetic, cooperative, images, pointers, stages, tensors
from spvopt.interpret.constants import lacking
from spvopt.interpret.endless import watch_of
from spvopt.interpret.meetings import DERIVATIVES, is_volatile_texel, volatile_pointers
from spvopt.interpret.program import SUBGROUP_OPERATIONS, Entry
from spvopt.interpret.reals import MIXED_DOTS
from spvopt.interpret.state import Handler
from spvopt.interpret.stops import CannotRunError
from spvopt.ir.core import Block, Instruction
from spvopt.ir.debug import debug_kind, is_extended, is_non_semantic
from spvopt.ir.operands import switch_cases
from spvopt.ir.types import is_pointer, lanes_of, scalar_of
from spvopt.spec.classes import is_return
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import IMAGE_ACCESS, NUMERIC, has
from spvopt.spec.strings import unpack_string

# What the machine does with the instruction that ends a stretch.
BRANCH: Final = 0
CALL: Final = 1
RETURN: Final = 2
MEETING: Final = 3
CALLBACKS: Final = 4
END: Final = 5

_MATRIX_COST: Final = 20
_KINDS: Final = {
    **dict.fromkeys((Op.Branch, Op.BranchConditional, Op.Switch), BRANCH),
    Op.FunctionCall: CALL,
    **dict.fromkeys((Op.ControlBarrier, *SUBGROUP_OPERATIONS, *DERIVATIVES), MEETING),
    **dict.fromkeys(tensors.CALLERS, CALLBACKS),
    **dict.fromkeys((Op.IgnoreIntersectionNV, Op.TerminateRayNV), END),
}
_HANDLERS: Final = (
    arithmetic.HANDLERS
    | pointers.HANDLERS
    | images.HANDLERS
    | stages.HANDLERS
    | cooperative.HANDLERS
    | tensors.HANDLERS
)


class Stretch(NamedTuple):
    """Straight-line code, and the instruction after it that needs the machine."""

    steps: list[tuple[Instruction, Handler]]
    cost: int
    kind: int
    control: Instruction


class Code:
    def __init__(self, block: Block, entry: Entry) -> None:
        self.stretches = _stretches(block, entry)
        self.is_loop_header = block.is_loop_header()
        self.incoming: dict[Instruction, list[Instruction]] = {}  # the phis' values, by edge
        for phi in block.phis:
            for parent, value in dict(zip(phi.args[1::2], phi.args[::2], strict=True)).items():
                self.incoming.setdefault(parent, []).append(value)
        branch = block.terminator
        self.successor = branch.args[0] if branch.op == Op.Branch else None
        self.cases: dict[int, Instruction] = {}  # any other value leads to the first target
        if branch.op == Op.Switch:
            self.cases = dict(zip(switch_cases(branch), branch.args[2:], strict=True))
        elif branch.op == Op.BranchConditional:
            self.cases = {0: branch.args[2]}
        self.watch = watch_of(block, entry) if block in entry.loops else None


def _stretches(block: Block, entry: Entry) -> list[Stretch]:
    stretches: list[Stretch] = []
    steps: list[tuple[Instruction, Handler]] = []
    for inst in [*block.body, block.terminator]:
        kind = _KINDS.get(inst.op)
        if kind is None and inst is block.terminator:
            kind = RETURN if is_return(inst.op) else END
        if kind is not None or inst in entry.meetings:
            cost = (_MATRIX_COST * 4 if kind == CALLBACKS else 1) + sum(
                _cost(each) for each, _ in steps
            )
            stretches.append(Stretch(steps, cost, MEETING if kind is None else kind, inst))
            steps = []
        if kind is None and not is_inert(inst):
            steps.append((inst, _watched(inst, _handler(inst, entry))))
    return stretches


def _cost(inst: Instruction) -> int:
    """In steps, which go by the time that it takes here."""
    if inst.op in tensors.HANDLERS or inst.type.op == Op.TypeCooperativeMatrixKHR:
        return _MATRIX_COST
    if not has(inst.op, NUMERIC | IMAGE_ACCESS) or scalar_of(inst.type).op != Op.TypeFloat:
        return 1
    return 1 + lanes_of(inst.type)


def is_inert(inst: Instruction) -> bool:
    return inst.op in stages.WITHOUT_EFFECT or is_non_semantic(inst) or debug_kind(inst) >= 0


def _handler(inst: Instruction, entry: Entry) -> Handler:
    if inst.op in pointers.SPECIALISTS and (handler := pointers.SPECIALISTS[inst.op](inst)):
        return handler
    if inst.op in _HANDLERS:
        return _HANDLERS[inst.op]
    if inst.op == Op.Bitcast and (is_pointer(inst.type) or is_pointer(inst.args[0].type)):
        return pointers.cast
    if can_evaluate(inst.op) or inst.op in MIXED_DOTS:
        return arithmetic.computation(inst, entry.controls)
    if not is_extended(inst):
        raise lacking(inst.op)
    name = unpack_string(inst.args[0].literals)
    if name != "SPV_AMD_shader_trinary_minmax":
        raise CannotRunError(f"the interpreter lacks the instruction set {name!r}")
    return arithmetic.trinary


def _watched(inst: Instruction, handler: Handler) -> Handler:
    if is_volatile_texel(inst):
        return images.volatile(handler)
    operands = volatile_pointers(inst)
    return pointers.volatile(operands, handler) if operands else handler


def code_of(entry: Entry) -> dict[Block, Code]:
    """Refuses an instruction even if no input reaches it: that would be luck, not agreement."""
    if not entry.code:
        entry.code = {block: Code(block, entry) for block in entry.blocks}
    return entry.code
