"""Encoding a stream as a little-endian binary."""

from __future__ import annotations

import struct

from spvopt.errors import Error, InternalError
from spvopt.ir.core import Instruction, claim_scratch, resolve
from spvopt.ir.operands import fields_of
from spvopt.ir.stream import Stream
from spvopt.spec.additions import number_of
from spvopt.spec.classes import opcode_name
from spvopt.spec.environments import DEFAULT_MAX_ID_BOUND, MAGIC
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import GLSL_BASE, Op


def write_stream(stream: Stream, max_bound: int = DEFAULT_MAX_ID_BOUND) -> bytes:
    """Afterwards, the `slot` of each instruction with a result is the id it was written with."""
    writer = _Writer(stream)
    words = [MAGIC, stream.version, stream.generator, writer.number(max_bound), stream.schema]
    for inst in stream.instructions:
        writer.encode(inst, words)
    return struct.pack(f"<{len(words)}I", *words)


class _Writer:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.numbered = claim_scratch()

    def number(self, max_bound: int) -> int:
        """Give new instructions ids past the bound, or unused ones below it. Returns the bound."""
        bound = self.stream.bound
        new: list[Instruction] = []
        for inst in self.stream.instructions:
            if inst.id:
                inst.slot = inst.id
                inst.mark = self.numbered
            elif layout_of(inst.op).has_result:
                new.append(inst)
        taken: set[int] = set()
        id = max(bound, 1) - 1
        if new and bound + len(new) > max_bound:
            taken = {inst.id for inst in self.stream.instructions}
            id = 0
        for inst in new:
            id += 1
            while taken and id in taken:
                id += 1
            inst.slot = id
            inst.mark = self.numbered
        if new and id >= max_bound:
            raise Error(f"the result needs an id bound above {max_bound}; see --max-id-bound")
        return max(bound, id + 1) if new else bound

    def encode(self, inst: Instruction, words: list[int]) -> None:
        start = len(words)
        op = inst.op
        layout = layout_of(op)
        words.append(0)
        if layout.has_type:
            words.append(self._id(inst.type, inst))
        if layout.has_result:
            words.append(inst.slot)
        if op >= GLSL_BASE:
            imported = self.stream.other_glsl_imports.get(inst) or self.stream.glsl_import
            assert imported is not None
            words.append(self._id(imported, inst))
            words.append(op - GLSL_BASE)
            op = Op.ExtInst
        if len(inst.args) <= layout.leading_ids or not inst.literals:
            for arg in inst.args:
                words.append(self._id(arg, inst))
            if inst.literals:
                words.extend(inst.literals)
        elif op == Op.ExtInst and len(inst.literals) == 1:
            words.append(self._id(inst.args[0], inst))
            words.append(inst.literals[0])
            for arg in inst.args[1:]:
                words.append(self._id(arg, inst))
        else:
            for field in fields_of(inst):
                if field.arg is None:
                    words.extend(field.words)
                else:
                    words.append(self._id(field.arg, inst))
        count = len(words) - start
        if count > 0xFFFF:
            raise Error(f"an {opcode_name(op)} would need {count} words; SPIR-V allows 65535")
        words[start] = count << 16 | number_of(op)

    def _id(self, operand: Instruction, user: Instruction) -> int:
        if operand.mark != self.numbered:
            original, operand = operand, resolve(operand)
            if operand.mark != self.numbered:
                raise InternalError(
                    f"{opcode_name(user.op)} %{user.id} uses {opcode_name(original.op)} "
                    f"%{original.id}, which is no longer in the module"
                )
        return operand.slot
