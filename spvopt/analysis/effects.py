"""What an instruction or a call may do: its opcode's effects, narrowed by its operands."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of
from spvopt.analysis.descriptors import DESCRIPTOR_STORAGE
from spvopt.analysis.flow import flow_of
from spvopt.analysis.induction import NEVER, induction_of
from spvopt.analysis.locations import MemoryLocation, is_variable, root_of
from spvopt.analysis.loops import Loop, can_repeat
from spvopt.analysis.memory import Memory, effects_of_operands
from spvopt.hints import Final
from spvopt.ir.accesses import accesses_of
from spvopt.ir.constants import scalar_value, splat_value
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer, pointee_of, storage_of, width_of
from spvopt.spec.classes import is_access_chain
from spvopt.spec.effects import (
    BY_OPERANDS,
    COHERENT,
    CONVERGENT,
    EVERY_EFFECT,
    IMPLICIT_LOD,
    LOCAL_MEMORY,
    MAY_BE_UNDEFINED,
    MAY_TERMINATE,
    MAY_WAIT,
    OPCODE_EFFECTS,
    ORDERS,
    PINNED,
    READS,
    READS_EXTERNAL,
    SIDE_EFFECTS,
    TIME_DEPENDENT,
    VOLATILE,
    WRITES,
    WRITES_EXTERNAL,
)
from spvopt.spec.enums import Decoration, Dim, ImageOperands, StorageClass
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import ADDRESS, ATOMIC, IMAGE_ACCESS, IMAGE_OPERANDS, has
from spvopt.spec.strings import unpack_string

_PURE_SETS: Final = ("SPV_AMD_shader_trinary_minmax",)
_LAST_OPENCL_MATH: Final = 170  # after it come loads, stores, printf and prefetch
_SHARES_TEXEL: Final = (
    ImageOperands.MakeTexelAvailable
    | ImageOperands.MakeTexelVisible
    | ImageOperands.NonPrivateTexel
)


class Effects:
    """The effects of one module's instructions, until its globals or decorations change."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.memory = Memory(module)
        self._of_function: dict[Function, int] = {}
        # Listed now, since a cycle of calls may lead back into a function that is being edited.
        self._callees = {function: _callees(function) for function in module.functions}
        self._has_cooperative_types = any(_is_cooperative(inst) for inst in module.globals)

    def of(self, inst: Instruction, wanted: int = EVERY_EFFECT) -> int:
        """Those of the `wanted` effects that it may have. Asking for fewer takes less time."""
        possible = OPCODE_EFFECTS[inst.op]
        effects = possible & wanted
        if effects and possible & BY_OPERANDS:
            effects &= self._by_operands(inst, effects)
        if wanted & MAY_BE_UNDEFINED and inst.decorations:
            if inst.has(Decoration.NoSignedWrap) or inst.has(Decoration.NoUnsignedWrap):
                effects |= MAY_BE_UNDEFINED
        if wanted & CONVERGENT and self._has_cooperative_types:
            # All invocations of a scope must run an operation on a cooperative matrix together.
            if any(_is_cooperative(value.type) for value in [inst, *inst.args]):
                effects |= CONVERGENT
        return effects

    def is_removable(self, inst: Instruction) -> bool:
        """Whether it can go if its result is unused."""
        return not self.of(inst, SIDE_EFFECTS)

    def is_function_of_operands(self, inst: Instruction) -> bool:
        """Whether its operands alone decide its result, whenever and in whichever lanes it runs."""
        return not self.of(inst, TIME_DEPENDENT | CONVERGENT | PINNED)

    def of_function(self, function: Function) -> int:
        """All that its instructions do, but for what they do to its own variables."""
        known = self._of_function
        pending = [] if function in known else [(function, False)]
        while pending:  # callees first, without recursion
            caller, is_ready = pending.pop()
            if is_ready:
                known[caller] = self._summarize(caller)
            elif caller not in known:
                known[caller] = EVERY_EFFECT  # which stays if it has no body, and for a cycle
                if caller.blocks and caller in self._callees:
                    pending.append((caller, True))
                    pending += [(callee, False) for callee in self._callees[caller]]
        return known[function]

    def _summarize(self, function: Function) -> int:
        if any(self._of_function[callee] == EVERY_EFFECT for callee in self._callees[function]):
            return EVERY_EFFECT
        effects = 0
        for block in flow_of(function).order:
            if not block.reachable:
                continue
            for inst in block.body:
                own = self.of(inst)
                if own & LOCAL_MEMORY and _reaches_only_own_locals(inst):
                    own &= ~LOCAL_MEMORY
                effects |= own if own == EVERY_EFFECT else own & ~PINNED
            effects |= OPCODE_EFFECTS[block.terminator.op]
            merge = block.merge_block()
            if merge is not None and not merge.reachable and block.is_loop_header():
                if not any(not b.successors for b in flow_of(function).construct(block)):
                    effects |= MAY_TERMINATE  # a loop without a way out
        if effects & MAY_WAIT:
            loops = [block for block in function.blocks if block.is_loop_header()]
            if any(self.may_wait_in(function, header) for header in loops):
                effects |= VOLATILE
        return effects

    def may_wait_in(self, function: Function, header: Block) -> bool:
        """Whether a loop may be waiting for another invocation to write, as a spin lock does."""
        flow = flow_of(function)
        if not any(self.of(i, MAY_WAIT) for block in flow.construct(header) for i in block.body):
            return False
        if not can_repeat(header):
            return False
        exit_test = induction_of(function, self).exit_test(Loop(flow, header))
        return exit_test is None or exit_test.max_trip_count == NEVER

    def _by_operands(self, inst: Instruction, wanted: int) -> int:
        op, args, memory = inst.op, inst.args, self.memory
        if op in (Op.Load, Op.Store):
            effects = memory.effects(args[0], wanted)
            return effects | effects_of_operands(inst.literals[0]) if inst.literals else effects
        if has(op, ADDRESS):
            return _of_address(inst)
        if has(op, IMAGE_ACCESS):
            return self._of_image_access(inst)
        if op == Op.FunctionCall:
            return self.of_function(callee_of(inst))
        if op == Op.ExtInst:
            return _of_extended(inst)
        if has(op, ATOMIC):
            compares = op in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak)
            is_relaxed = all(scalar_value(arg) == 0 for arg in args[2 : 4 if compares else 3])
            effects = memory.effects(args[0]) | COHERENT | CONVERGENT | MAY_WAIT | VOLATILE
            return effects if is_relaxed else effects | ORDERS
        if op in (Op.CopyMemory, Op.CopyMemorySized):
            written, read = accesses_of(inst)
            effects = effects_of_operands(written.mask | read.mask)
            return effects | memory.effects(args[0]) & ~READS | memory.effects(args[1]) & ~WRITES
        if op in (Glsl.Modf, Glsl.Frexp):
            return memory.effects(args[1], wanted)
        if op in (Op.ArrayLength, Op.UntypedArrayLengthKHR):
            return memory.effects(args[-1], wanted)
        divisor = splat_value(args[1])
        return 0 if 0 < divisor < (1 << width_of(inst.type)) - 1 else MAY_BE_UNDEFINED

    def _of_image_access(self, inst: Instruction) -> int:
        op, image = inst.op, inst.args[0]
        operands = inst.literals[0] if inst.literals and has(op, IMAGE_OPERANDS) else 0
        effects = self.memory.image_effects(image) | MAY_BE_UNDEFINED
        if needs_derivatives(inst):
            effects |= CONVERGENT
        if operands & ImageOperands.VolatileTexel:
            effects |= VOLATILE | CONVERGENT
        if operands & _SHARES_TEXEL:
            effects |= COHERENT | CONVERGENT | MAY_WAIT
        if op == Op.ImageWrite:
            return effects | WRITES_EXTERNAL
        is_attachment = image.type.op == Op.TypeImage and image.type.literals[0] == Dim.SubpassData
        if is_attachment and not effects & (VOLATILE | COHERENT):
            return effects & ~MAY_WAIT | CONVERGENT
        return effects | READS_EXTERNAL


def needs_derivatives(inst: Instruction) -> bool:
    """Whether an image access picks its level of detail by comparing with neighbouring lanes."""
    has_operands = bool(inst.literals) and has(inst.op, IMAGE_OPERANDS)
    return inst.op in IMPLICIT_LOD or (has_operands and bool(inst.literals[0] & ImageOperands.Bias))


def _of_address(chain: Instruction) -> int:
    """Drivers fetch a descriptor where its address is computed."""
    if not is_access_chain(chain.op):
        is_physical = storage_of(chain.type) not in DESCRIPTOR_STORAGE
        return MAY_BE_UNDEFINED if is_physical else MAY_BE_UNDEFINED | CONVERGENT
    location = MemoryLocation(chain)
    if location.is_in_bounds():
        return 0
    return MAY_BE_UNDEFINED | CONVERGENT if location.indexes_to_agree_on() else MAY_BE_UNDEFINED


def _callees(function: Function) -> list[Function]:
    return [
        callee_of(inst)
        for block in function.blocks
        for inst in block.body
        if inst.op == Op.FunctionCall
    ]


def _reaches_only_own_locals(inst: Instruction) -> bool:
    for arg in inst.args:
        if is_pointer(arg.type):
            root = root_of(arg)
            if not is_variable(root):
                return False
            if storage_of(root.type) == StorageClass.Function and inst.op == Op.FunctionCall:
                if holds_handle(pointee_of(root.type)):
                    return False  # it may hold a pointer to a caller's variable
    return True


def _of_extended(inst: Instruction) -> int:
    name = unpack_string(inst.args[0].literals)
    if name == "OpenCL.std" and inst.literals[0] <= _LAST_OPENCL_MATH:
        writes = any(is_pointer(arg.type) for arg in inst.args)
        return EVERY_EFFECT if writes else MAY_BE_UNDEFINED
    return 0 if name in _PURE_SETS else EVERY_EFFECT


def _is_cooperative(type: Instruction) -> bool:
    return type.op in (Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV)
