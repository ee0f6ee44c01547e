"""Turning notes back into DebugDeclare and DebugValue instructions."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import (
    NOTHING,
    Block,
    Function,
    Instruction,
    Note,
    claim_scratch,
    resolve,
)
from spvopt.ir.debug import debug_instruction, is_non_semantic
from spvopt.ir.markers import MarkerWriter
from spvopt.ir.types import is_numeric, type_at, width_of
from spvopt.spec.opcodes import Debug, Op

_RECORDS_REMEMBERED: Final = 64


class RecordWriter:
    def __init__(self, markers: MarkerWriter) -> None:
        self.markers = markers
        # By type: what a variable holds once its value is optimized out. These must be declared.
        self.undefined: dict[Instruction, Instruction] = {}
        self._present = 0  # marks the values of the function being written
        self._shown: set[Instruction] = set()  # variables that have had a value

    def start(self, function: Function) -> None:
        self._present = claim_scratch()
        if any(block.notes for block in function.blocks):
            for inst in function.parameters + function.instructions():
                inst.mark = self._present

    def write_body(self, block: Block) -> None:
        """Each record goes where its note stood, or else as early as its operands allow."""
        positions = {inst: at for at, inst in enumerate(block.body)}
        positions[block.terminator] = len(block.body)
        at = 0
        said: dict[Instruction, list[Instruction]] = {}
        for note in block.notes:
            record = self._record_of(note, block)
            if record is not None and (note.declares or _is_news(record, said)):
                wanted = max([positions.get(arg, -1) + 1 for arg in record.args])
                if note.before is not None:
                    wanted = max(wanted, positions.get(note.before, 0))
                while at < wanted:
                    self.markers.write(block.body[at])
                    at += 1
                self.markers.write(record)
        for inst in block.body[at:]:
            self.markers.write(inst)

    def _record_of(self, note: Note, block: Block) -> Instruction | None:
        """None if the note no longer holds, or its set cannot express it."""
        args = [resolve(arg) for arg in (note.variable, note.value, note.expression, *note.indexes)]
        if note.declares:
            if args[1].op not in (Op.Variable, Op.FunctionParameter):
                return None
            if note.indexes and not is_non_semantic(args[0]):
                return None
        elif not note.path and self._is_available(args[1], block):
            self._shown.add(args[0])
        elif args[0] in self._shown:
            # Or the last value would linger.
            args[1] = self._undefined(resolve(type_at(note.value.type, note.path)))
        else:
            return None
        if not all(self._is_available(arg, block) for arg in args):
            return None
        record = debug_instruction(args[0], Debug.Declare if note.declares else Debug.Value, args)
        record.location = note.location
        return record

    def _is_available(self, value: Instruction, block: Block) -> bool:
        home = value.block
        if home is None and value.op != Op.FunctionParameter:
            return value is not NOTHING
        return value.mark == self._present and (
            home is None or home is block or home.dominates(block)
        )

    def _undefined(self, type: Instruction) -> Instruction:
        """NOTHING for a type that is gone, or that may not have an OpUndef."""
        if not is_numeric(type) or width_of(type) in (8, 16):
            return NOTHING
        return self.undefined.setdefault(type, Instruction(Op.Undef, type, []))


def _is_news(record: Instruction, said: dict[Instruction, list[Instruction]]) -> bool:
    """Whether a DebugValue says more than the block's latest ones, which `said` has by variable."""
    latest = said.setdefault(record.args[1], [])
    for other in reversed(latest[-_RECORDS_REMEMBERED:]):
        if other.args == record.args and _call_of(other) is _call_of(record):
            return False
        if _overlap(other.args[4:], record.args[4:]):
            break
    latest.append(record)
    return True


def _overlap(first: list[Instruction], second: list[Instruction]) -> bool:
    """Whether two lists of indexes may lead to the same member."""
    for one, other in zip(first, second, strict=False):
        if one.op == other.op == Op.Constant and one.literals[0] != other.literals[0]:
            return False
    return True


def _call_of(record: Instruction) -> Instruction | None:
    return None if record.location is None else record.location.inlined_at
