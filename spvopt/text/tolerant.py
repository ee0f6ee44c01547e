"""Reading a module that may be broken, which is when people most want to look at one."""

from __future__ import annotations

import struct
from typing import Final

from spvopt.binary.reader import HEADER_WORDS, read_stream, words_of
from spvopt.ir.core import Instruction
from spvopt.spec.layout import extended_set, is_known, layout_of, opcode_for
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string

_ONE_WORD_NOP: Final = 1 << 16 | Op.Nop
_PLACEHOLDER: Final = 2 << 16 | Op.DecorationGroup
_HIGHEST_BOUND: Final = 0xFFFFFFFF
_BOUND_WORD: Final = 3


class TolerantReading:
    """The reader's stream for a module whose ids may be undefined or past the bound.

    The reader is handed a mended copy, in which every word keeps its offset: a placeholder at the
    end defines each word that could be an undefined id, and OpNops cover unknown instructions.
    """

    def __init__(self, data: bytes, allow_unknown: bool) -> None:
        words = words_of(data)
        mended = list(words)
        mended[_BOUND_WORD] = _HIGHEST_BOUND
        undefined = set(words[HEADER_WORDS:]) - {0, _HIGHEST_BOUND}
        imports: dict[int, str] = {}
        pieces: list[tuple[int, tuple[int, ...]]] = []  # offset, and the words if it is unknown
        at = HEADER_WORDS
        while at < len(words):
            op, count = words[at] & 0xFFFF, words[at] >> 16
            if not 0 < count <= len(words) - at:
                undefined.clear()  # the reader will refuse this instruction, if it stays the last
                break
            inst = words[at : at + count]
            known = _is_known(op, inst, imports)
            if known and (layout := layout_of(opcode_for(op))).has_result:
                undefined.difference_update(inst[1 + layout.has_type :][:1])
            if op == Op.ExtInstImport and count > 2:
                imports[inst[1]] = unpack_string(inst, 2)
            if allow_unknown and not known:
                mended[at : at + count] = [_ONE_WORD_NOP] * count
            pieces.append((at, inst if allow_unknown and not known else ()))
            at += count
        for id in sorted(undefined):
            mended += (_PLACEHOLDER, id)

        self.stream = read_stream(struct.pack(f"<{len(mended)}I", *mended))
        self.stream.bound = words[_BOUND_WORD]
        self.offsets: dict[Instruction, int] = {}  # in bytes
        self.unknown: dict[Instruction, tuple[int, ...]] = {}  # an OpNop, and what it stands for
        index = 0
        for offset, unknown in pieces:
            read = self.stream.instructions[index]
            self.offsets[read] = offset * 4
            if unknown:
                self.unknown[read] = unknown
            index += len(unknown) or 1
        self.stream.instructions = list(self.offsets)


def _is_known(op: int, words: tuple[int, ...], imports: dict[int, str]) -> bool:
    if op in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR) and len(words) > 4 and words[3] in imports:
        name = imports[words[3]]
        return name.startswith("NonSemantic.") or words[4] in (extended_set(name) or {})
    return is_known(op)
