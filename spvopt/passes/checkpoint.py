"""Taking back a pipeline that made the module larger."""

from __future__ import annotations

from spvopt.binary.reader import read_module
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer, pointee_of, storage_of
from spvopt.passes.context import Context
from spvopt.passes.finish import write_module
from spvopt.rules.images import has_image_operands
from spvopt.spec.enums import ImageOperands, StorageClass
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import GLSL_BASE, Op


class Checkpoint:
    def __init__(self, module: Module, binary: bytes | None) -> None:
        self.binary = binary or write_module(module, 0xFFFFFFFF)
        self.words = semantic_words(module)

    def is_exceeded(self, module: Module) -> bool:
        """Whether the module grew, and not as the price of making it legal."""
        if semantic_words(module) <= self.words:
            return False
        return _suspects(module) >= _suspects(read_module(self.binary))


def restore(module: Module, context: Context, checkpoint: Checkpoint) -> bool:
    module.become(read_module(checkpoint.binary))
    return True


def words_of(inst: Instruction) -> int:
    words = 1 + len(inst.args) + len(inst.literals) + int(layout_of(inst.op).has_result)
    return words + int(inst.type is not NOTHING) + (2 if inst.op >= GLSL_BASE else 0)


def semantic_words(module: Module) -> int:
    """Its size without debug information."""
    return len(module.functions) + sum([_semantic_words_of(run) for run in module.runs()])


def _semantic_words_of(instructions: list[Instruction]) -> int:
    words = 0
    for inst in instructions:
        op = inst.op
        if Op.SourceContinued <= op <= Op.String or op == Op.ModuleProcessed:
            continue
        if op == Op.ExtInst and (is_non_semantic(inst) or debug_kind(inst) >= 0):
            continue
        words += words_of(inst)
        for decoration in inst.decorations:
            own = 3 + int(decoration.member >= 0) + len(decoration.literals) + len(decoration.args)
            words += own if decoration.group is None else 1
    return words


def _suspects(module: Module) -> int:
    """Counts what Vulkan may forbid, and optimizing resolves."""
    count = 0
    for inst in module.instructions():
        if inst.op in (Op.Variable, Op.FunctionParameter) and is_pointer(inst.type):
            if storage_of(inst.type) in (StorageClass.Function, StorageClass.Private):
                count += int(holds_handle(pointee_of(inst.type)))
        elif inst.op == Op.FunctionCall:
            for arg in inst.args:
                count += int(
                    is_pointer(arg.type) and arg.op not in (Op.Variable, Op.FunctionParameter)
                )
        elif has_image_operands(inst.op) and inst.literals:
            count += int(bool(inst.literals[0] & ImageOperands.Offset))
    return count
