"""Repeating one use of a resource in the cases of a switch, each with a resource of its own."""

from __future__ import annotations

from spvopt.analysis.descriptors import holds_opaque
from spvopt.hints import Final
from spvopt.ir.clone import Cloner
from spvopt.ir.constants import literal_words
from spvopt.ir.core import NOTHING, Block, Function, Instruction, resolve_args
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, storage_of
from spvopt.passes.control.edges import jump, split_block
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op

MOST_CASES: Final = 16_383  # SPIR-V's limit for one switch
_CARRIERS: Final = (
    Op.AccessChain, Op.InBoundsAccessChain, Op.Load, Op.CopyObject, Op.CompositeExtract,
    Op.SampledImage, Op.Image, Op.ImageTexelPointer,
)  # fmt: skip


def is_resource(value: Instruction) -> bool:
    """Whether it is a handle or a logical pointer, which no phi can return from a switch."""
    if is_pointer(value.type):
        return storage_of(value.type) != StorageClass.PhysicalStorageBuffer
    return holds_opaque(value.type)


def is_carrier(inst: Instruction) -> bool:
    """Whether it only leads from one resource value to another, and so can be repeated anywhere."""
    if inst.op not in _CARRIERS or not is_resource(inst):
        return False
    return inst.op != Op.Load or storage_of(inst.args[0].type) == StorageClass.UniformConstant


def carriers_behind(values: list[Instruction]) -> list[Instruction]:
    """The carriers among the values and those that they are made from, operands first."""
    found: dict[Instruction, None] = {}
    entered: set[Instruction] = set()
    stack = [value for value in reversed(values) if is_carrier(value)]
    while stack:
        value = stack[-1]
        if value in entered:
            found[stack.pop()] = None
        else:
            entered.add(value)
            stack += [arg for arg in reversed(value.args) if arg not in entered and is_carrier(arg)]
    return list(found)


class Dispatch:
    """Replaces `block.body[at]` by a switch. Work backwards, and earlier positions stay valid."""

    def __init__(
        self, module: Module, function: Function, block: Block, at: int, selector: Instruction
    ) -> None:
        self.module = module
        self.function = function
        self.user = block.body[at]
        self.join = split_block(function, block, at)
        if block.merge is not None:  # a loop's header cannot also head the switch
            block = self.join
            self.join = split_block(function, block, 0)
        block.set_merge(Op.SelectionMerge, [self.join])
        block.end_with(Op.Switch, [selector, self.join])
        self.switch = block.terminator
        self.switch.location = self.user.location
        self.results: list[Instruction] = []

    def repeat(self, block: Block, cloner: Cloner, code: list[Instruction]) -> None:
        """Go on in a case with copies of `code` and of the user."""
        for inst in [*code, self.user]:
            copy = block.append(cloner.instruction(inst, block))
            copy.args = [cloner.get(arg) for arg in copy.args]
            resolve_args(copy)
        self.results += [block.body[-1], block]

    def add_empty_default(self) -> None:
        block = self.new_case(None)
        if self._has_result():
            self.results += [self.module.constants.null(self.user.type), block]

    def finish(self) -> None:
        if self._has_result():
            self.user.replace_with(self.join.add_phi(self.user.type, self.results))
        else:
            self.user.remove()

    def _has_result(self) -> bool:
        return self.user.type is not NOTHING and self.user.type.op != Op.TypeVoid

    def new_case(self, value: int | None) -> Block:
        """None stands for the default."""
        block = self.function.new_block()
        jump(block, self.join)
        if value is None:
            self.switch.args[1] = block
        else:
            self.switch.args.append(block)
            self.switch.literals += literal_words(self.switch.args[0].type, value)
        return block


def remove_unused_carriers(function: Function) -> None:
    """Settle, and remove what led up to the uses that have moved into cases."""
    function.settle()
    candidates = [inst for inst in function.instructions() if is_carrier(inst)]
    unused = set(candidates)
    needed = [inst for inst in function.instructions() if inst not in unused]
    for inst in needed:
        for arg in inst.args:
            if arg in unused:
                unused.remove(arg)
                needed.append(arg)
    for inst in candidates:
        if inst in unused:
            inst.remove()
