"""Ids that come out alike in different modules."""

from __future__ import annotations

import struct
import zlib

from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.core import Instruction, resolve
from spvopt.ir.flatten import flatten
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.tidy.ids import definitions, renumber
from spvopt.spec.opcodes import Op

# The ranges where the search for a free id starts. Larger ones compress no better.
_GLOBAL_IDS: Final = 1023
_LOCAL_IDS: Final = 7168


def canonicalize_ids(module: Module, context: Context) -> bool:
    """Derive each id from a hash, so that a compressor meets the same words in every module.

        %6 = OpTypeFloat 32            %412 = OpTypeFloat 32
        %9 = OpLoad %6 %x        =>    %5120 = OpLoad %412 %x
        %14 = OpLoad %6 %y             %5121 = OpLoad %412 %y

    A global's hash covers its whole definition. A local's covers only its opcode and type, which
    makes each kind count up by itself: an edit then disturbs few of the ids after it.
    """
    written = flatten(module).instructions
    defined = set(definitions(module))
    hashes: dict[Instruction, int] = {}
    local: list[Instruction] = []
    free = _FreeIds()
    ids: dict[Instruction, int] = {}
    for inst in written:
        if inst not in defined:
            continue
        if inst.block is not None or inst.op in (Op.Label, Op.FunctionParameter):
            local.append(inst)
        else:
            hashes[inst] = _hash(_definition(inst, hashes))
            ids[inst] = free.take(1 + hashes[inst] % _GLOBAL_IDS)
    for inst in local:
        kind = _hash([inst.op, hashes.get(inst.type, 0)])
        ids[inst] = free.take(1 + _GLOBAL_IDS + kind % _LOCAL_IDS)
    limit = context.options.validator.max_id_bound
    if max(ids.values(), default=0) >= limit:
        raise Error(f"the result needs an id bound above {limit}; see --max-id-bound")
    return renumber(module, written, ids)


def _definition(inst: Instruction, hashes: dict[Instruction, int]) -> list[int]:
    """Without its name, which differs between modules more often than the rest."""
    words = [inst.op, *inst.literals]
    words += [hashes.get(resolve(operand), 0) for operand in (inst.type, *inst.args)]
    if inst.op == Op.Variable:
        for decoration in inst.decorations:
            words += [decoration.kind, *decoration.literals]
    return words


def _hash(words: list[int]) -> int:
    return zlib.crc32(struct.pack(f"<{len(words)}I", *words))


class _FreeIds:
    def __init__(self) -> None:
        self._skip_to: dict[int, int] = {}  # for each id in use, a later one that may be free

    def take(self, wanted: int) -> int:
        """The first free id from `wanted` on."""
        passed: list[int] = []
        while wanted in self._skip_to:
            passed.append(wanted)
            wanted = self._skip_to[wanted]
        for id in (*passed, wanted):
            self._skip_to[id] = wanted + 1
        return wanted
