"""Decoding a binary into a stream."""

from __future__ import annotations

import struct

from spvopt.errors import Error, UnsupportedError
from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Block, Function, Instruction
from spvopt.ir.debug import GLSL_SET
from spvopt.ir.module import Module
from spvopt.ir.operands import number_type, words_in
from spvopt.ir.stream import Stream
from spvopt.ir.structure import LayoutError, build_module
from spvopt.spec import layout as forms
from spvopt.spec.additions import IN_USE, NO_ADDITIONS
from spvopt.spec.classes import name_of_number
from spvopt.spec.environments import MAGIC, VERSION_1_0, VERSION_1_6, version_text
from spvopt.spec.layout import Cursor, Layout, is_known, layout_of, opcode_for, unsupported
from spvopt.spec.opcodes import GLSL_BASE, OPCODE_COUNT, Op
from spvopt.spec.strings import string_end, unpack_string

HEADER_WORDS: Final = 5
MAX_INPUT_BYTES: Final = 256 << 20
_RESULT_TYPE: Final = -1


def is_binary(data: bytes) -> bool:
    """Whether it starts with SPIR-V's magic number, in either byte order."""
    return MAGIC in (int.from_bytes(data[:4], "little"), int.from_bytes(data[:4], "big"))


def words_of(data: bytes) -> tuple[int, ...]:
    if not data:
        raise Error("the input is empty")
    if len(data) > MAX_INPUT_BYTES:
        raise Error(f"the input is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB")
    if len(data) % 4 or not is_binary(data):
        _refuse_known_damage(data)
    if not is_binary(data):
        raise Error(f"not a SPIR-V module: word 0 is 0x{data[:4][::-1].hex()}, not 0x{MAGIC:08x}")
    if len(data) % 4:
        raise Error(f"word {len(data) // 4}: the module is cut short in the middle of a word")
    if len(data) < HEADER_WORDS * 4:
        raise Error(f"word {len(data) // 4}: the module is cut short in its five-word header")
    return struct.unpack(f"{'<' if data[0] == MAGIC & 0xFF else '>'}{len(data) // 4}I", data)


def read_stream(data: bytes) -> Stream:
    """The instructions with their operands linked, whatever their order."""
    words = words_of(data)
    try:
        return _Reader(words).run()
    except Error:
        _refuse_known_damage(data)
        raise


def _refuse_known_damage(data: bytes) -> None:
    from spvopt.binary.damage import damage_of

    if damage := damage_of(data):
        raise Error(damage) from None


def module_of(stream: Stream, data: bytes) -> Module:
    """The module of a stream that was read from `data`."""
    try:
        return build_module(stream)
    except LayoutError as error:
        words, at = words_of(data), HEADER_WORDS
        for _ in range(stream.instructions.index(error.inst)):
            at += words[at] >> 16
        raise Error(f"word {at}: {error}") from None


def read_module(data: bytes) -> Module:
    return module_of(read_stream(data), data)


class _Reader:
    def __init__(self, words: tuple[int, ...]) -> None:
        self.words = words
        self.stream = Stream(words[1], words[2], words[3], words[4])
        self.start = HEADER_WORDS  # of the instruction being read
        self.defined: dict[int, Instruction] = {}
        # Uses before the definition: the user, which of its args, the id, and the user's start.
        self.early_uses: list[tuple[Instruction, int, int, int]] = []

    def run(self) -> Stream:
        version = self.stream.version
        if version & 0xFF0000FF or version < VERSION_1_0:
            raise Error(f"word 1: 0x{version:08x} is not a version of SPIR-V")
        if version > VERSION_1_6:
            raise unsupported(f"SPIR-V {version_text(version)}")
        try:
            while self.start < len(self.words):
                self._instruction()
            self._link_early_uses()
        except Error as error:
            op = self.words[self.start] & 0xFFFF
            where = f"word {self.start}"
            if is_known(op):
                where += f", {name_of_number(op)}"
            kind = UnsupportedError if isinstance(error, UnsupportedError) else Error
            raise kind(f"{where}: {error}") from None
        if IN_USE.additions is not NO_ADDITIONS:
            from spvopt.binary.stand_ins import assign_stand_ins

            assign_stand_ins(self.stream)
        return self.stream

    def _instruction(self) -> None:
        words = self.words
        at = self.start + 1
        end = self.start + (words[self.start] >> 16)
        if end < at:
            raise Error("the word count is zero")
        if end > len(words):
            raise Error(f"the module is cut short: {end - len(words)} more words are needed")
        op = opcode_for(words[self.start] & 0xFFFF)
        layout = layout_of(op)
        if op == Op.Label:
            inst: Instruction = Block()
        elif op == Op.Function:
            inst = Function(NOTHING, [], ())
        else:
            inst = Instruction(op, NOTHING, [])
        if layout.has_result:
            if at + int(layout.has_type) >= end:
                raise Error("the result id is missing")
            if layout.has_type:
                inst.type = self._use(inst, _RESULT_TYPE, words[at])
                at += 1
            inst.id = words[at]
            at += 1
        if op == Op.ExtInst and at + 2 <= end and self._is_glsl(inst, words[at], words[at + 1]):
            layout = layout_of(inst.op)
            at += 2

        if layout.required <= end - at <= layout.plain_words:
            args = inst.args
            ids_end = min(end, at + layout.leading_ids)
            while at < ids_end:
                args.append(self._use(inst, len(args), words[at]))
                at += 1
            if at < end:
                inst.literals = words[at:end]
        elif op == Op.Constant and at < end and end - at == _number_words(inst):
            inst.literals = words[at:end]  # tables of weights are most of some modules
        else:
            self._operands(inst, layout, at, end)
        if layout.has_result:
            self._define(inst)
        self.stream.instructions.append(inst)
        self.start = end

    def _is_glsl(self, inst: Instruction, set_id: int, number: int) -> bool:
        """Give an instruction of GLSL.std.450 its own opcode."""
        imported, stream = self.defined.get(set_id), self.stream
        if imported is None or stream.glsl_import is None:
            return False
        if imported is not stream.glsl_import:
            if imported.op != Op.ExtInstImport or imported.literals != GLSL_SET:
                return False
            stream.other_glsl_imports[inst] = imported
        if not 0 < number < OPCODE_COUNT - GLSL_BASE:
            raise unsupported(f"instruction {number} of the set 'GLSL.std.450'")
        inst.op = GLSL_BASE + number
        return True

    def _operands(self, inst: Instruction, layout: Layout, at: int, end: int) -> None:
        words, args = self.words, inst.args
        cursor = Cursor(layout)
        literals: list[int] = []
        while at < end:
            operand = cursor.take()
            if operand is None:
                raise Error(f"{end - at} words are left over after the last operand")
            form, stop = operand.form, at + 1
            if form == forms.ID:
                args.append(self._use(inst, len(args), words[at]))
                at = stop
                continue
            if form == forms.STRING:
                stop = string_end(words, at, end)
                if stop > end:
                    raise Error("a string has no terminator")
            elif form == forms.NUMBER:
                stop = at + _number_words(inst)
                if stop > end:
                    raise Error("a number is shorter than its type")
            elif form == forms.EXTENDED_OPCODE:
                if args[0].op != Op.ExtInstImport:
                    raise Error(f"%{words[at - 1]} is not an earlier OpExtInstImport")
                cursor.saw_extended(unpack_string(args[0].literals), words[at])
            elif form == forms.SPEC_OPCODE and not _can_be_nested(words[at]):
                raise Error(f"{name_of_number(words[at])} cannot be a specialization constant")
            else:
                cursor.saw(operand, words[at])
            while at < stop:
                literals.append(words[at])
                at += 1
        missing = cursor.missing()
        if missing is not None:
            raise Error(f"an operand is missing: expected {missing.kind}")
        inst.literals = tuple(literals)

    def _use(self, user: Instruction, index: int, id: int) -> Instruction:
        definition = self.defined.get(id)
        if definition is None:
            self.early_uses.append((user, index, id, self.start))
            return NOTHING
        return definition

    def _define(self, inst: Instruction) -> None:
        stream = self.stream
        if not 0 < inst.id < stream.bound:
            raise Error(f"id %{inst.id} is not between 1 and the id bound, {stream.bound}")
        if self.defined.setdefault(inst.id, inst) is not inst:
            raise Error(f"id %{inst.id} is defined twice")
        if inst.op == Op.ExtInstImport and stream.glsl_import is None and inst.literals == GLSL_SET:
            stream.glsl_import = inst

    def _link_early_uses(self) -> None:
        for user, index, id, start in self.early_uses:
            definition = self.defined.get(id)
            if definition is None:
                self.start = start
                raise Error(f"id %{id} is used but never defined")
            if index == _RESULT_TYPE:
                user.type = definition
            else:
                user.args[index] = definition


def _number_words(inst: Instruction) -> int:
    type = number_type(inst)
    if type.op not in (Op.TypeInt, Op.TypeFloat) or not type.literals[0]:
        raise Error("a literal number needs an integer or float type that is declared before it")
    return words_in(type)


def _can_be_nested(number: int) -> bool:
    """Whether an OpSpecConstantOp's operands could be that opcode's, with no context needed."""
    plain = (forms.ID, forms.WORD, forms.ENUM, forms.MASK)
    return all(operand.form in plain for operand in layout_of(opcode_for(number)).stack)
