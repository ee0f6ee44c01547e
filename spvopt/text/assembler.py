"""Assembly to a binary. Like spirv-as, it checks syntax only, so it can make invalid modules."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from functools import cache
from typing import Final

from spvopt.binary.reader import HEADER_WORDS
from spvopt.errors import Error, UsageError
from spvopt.spec import layout as forms
from spvopt.spec.additions import IN_USE, OPCODE
from spvopt.spec.environments import ENVIRONMENTS, MAGIC, VERSION_1_6, Environment
from spvopt.spec.layout import Cursor, Operand, extended_set, layout_of, opcode_for
from spvopt.spec.names import ENUMERANT_NAMES, OPCODE_NAMES
from spvopt.spec.opcodes import GLSL_BASE, Op
from spvopt.spec.strings import pack_string, unpack_string
from spvopt.text.numbers import FLOAT, WORD, NumberFormat, number_format, parse_untyped
from spvopt.text.tokens import Source, quoted, string_value

_UNREGISTERED_GENERATOR: Final = 0
_LARGEST_ID: Final = 0xFFFFFFFE
_LARGEST_HALF_WORD: Final = 0xFFFF
_ID: Final = re.compile(r"%\w+", re.ASCII)
_NUMERIC_ID: Final = re.compile(r"%[1-9][0-9]{0,9}")
_OPCODE: Final = re.compile(r"Op[A-Z]")
_VERSION_COMMENT: Final = re.compile(r";[ \t]*Version:[ \t]*([0-9]+\.[0-9]+)")
_EXPECTED: Final = {forms.ID: "an id", forms.STRING: "a string"} | dict.fromkeys(
    (forms.WORD, forms.NUMBER, forms.PAIR), "a number"
)


def assemble(
    text: str,
    version: str | None = None,
    preserve_numeric_ids: bool = False,
    *,
    name: str = "<text>",
) -> bytes:
    """The binary for `text`. Errors are located as `name:line:column`.

    `version` is like "1.3", or names a target environment. Without it, a `; Version: 1.3` comment
    ahead of the first instruction decides, and without that the module is SPIR-V 1.6.
    """
    source = Source(text, name)
    if version is None:
        return assemble_source(source, stated_version(source) or VERSION_1_6, preserve_numeric_ids)
    if version not in ENVIRONMENTS and f"spv{version}" not in ENVIRONMENTS:
        raise UsageError(f"{version!r} is no version from '1.0' to '1.6', nor a target environment")
    environment = Environment(version if version in ENVIRONMENTS else f"spv{version}")
    return assemble_source(source, environment.newest_version, preserve_numeric_ids)


def stated_version(source: Source) -> int | None:
    match = _VERSION_COMMENT.search(source.text, 0, source.start())
    if match is None:
        return None
    if f"spv{match[1]}" not in ENVIRONMENTS:
        raise source.error_at(match.start(1), f"{quoted(match[1])} is no version from 1.0 to 1.6")
    return Environment(f"spv{match[1]}").newest_version


def assemble_source(source: Source, version: int, preserve_numeric_ids: bool = False) -> bytes:
    assembler = _Assembler(source, preserve_numeric_ids)
    words = assembler.run()
    bound = max(assembler.ids.values(), default=0) + 1
    header = (MAGIC, version, _UNREGISTERED_GENERATOR, bound, 0)
    return struct.pack(f"<{HEADER_WORDS + len(words)}I", *header, *words)


@cache
def _built_in_numbers(kind: str) -> dict[str, int]:
    if kind == OPCODE:
        return _numbers({op: names for op, names in OPCODE_NAMES.items() if op < GLSL_BASE})
    return _numbers(ENUMERANT_NAMES.get(kind, {}))


def _numbers(names: dict[int, tuple[str, ...]]) -> dict[str, int]:
    return {name: number for number, aliases in names.items() for name in aliases}


def _number_of(name: str, kind: str, what: str) -> int:
    """Of an opcode or an enumerant."""
    known = _built_in_numbers(kind)
    if name not in known:
        known = known | _numbers(IN_USE.additions.names.get(kind, {}))
    return _look_up(name, known, what, "; --grammar FILE reads a newer spirv.core.grammar.json")


def _look_up(name: str, known: Mapping[str, int], what: str, advice: str = "") -> int:
    if name not in known:
        from difflib import get_close_matches

        nearest = get_close_matches(name[:100], known, n=1)
        hint = f"; did you mean {nearest[0]}?" if nearest else advice
        raise ValueError(f"unknown {what}{hint}")
    return known[name]


class _Assembler:
    """Its methods raise ValueError about the token that was taken last."""

    def __init__(self, source: Source, preserve_numeric_ids: bool) -> None:
        self.source = source
        self.tokens = source.tokens()
        self.next = 0
        self.words: list[int] = []
        self.ids: dict[str, int] = {}
        if preserve_numeric_ids:
            numeric = filter(_NUMERIC_ID.fullmatch, self.tokens)
            self.ids = {id: int(id[1:]) for id in numeric if int(id[1:]) <= _LARGEST_ID}
        self.reserved = set(self.ids.values())
        self.last_id = 0
        # What later literals depend on, by id.
        self.formats: dict[int, NumberFormat | None] = {}
        self.types: dict[int, int] = {}
        self.imports: dict[int, tuple[str, dict[str, int]]] = {}

    def run(self) -> list[int]:
        try:
            while self.next < len(self.tokens):
                self._statement()
        except ValueError as problem:
            token = self.tokens[self.next - 1]
            text = f"{quoted(token)}: {problem}"
            if token == '"':
                text = "this string is never closed"
            elif "\x1b[" in token:
                text = "the text has a terminal's colour codes; disassemble with --no-color"
            raise self.source.error(self.next - 1, text) from None
        return self.words

    def _take(self) -> str:
        if self.next == len(self.tokens):
            raise ValueError("the text ends here, in the middle of an instruction")
        self.next += 1
        return self.tokens[self.next - 1]

    def _expect(self, token: str) -> None:
        if self._take() != token:
            raise ValueError(f"expected '{token}'")

    def _has_operand(self) -> bool:
        """Line ends mean nothing: an instruction lasts until an opcode or an assignment."""
        tokens, at = self.tokens, self.next
        if at == len(tokens) or _OPCODE.match(tokens[at]):
            return False
        return at + 1 == len(tokens) or tokens[at + 1] != "="

    def _statement(self) -> None:
        token = self._take()
        if token[0] == "!":
            self._raw_words(token)
        elif token == "OpUnknown":
            self._unknown_instruction()
        elif token[0] == "%":
            if token not in self.ids:
                self._check_id(token)
            self._expect("=")
            self._instruction(self._take(), token)
        else:
            self._instruction(token, None)

    def _instruction(self, opcode: str, result: str | None) -> None:
        if not opcode.startswith("Op"):
            raise ValueError("expected an opcode" + ("" if result else " or a result id"))
        words, start, opcode_index = self.words, len(self.words), self.next - 1
        op = _number_of(opcode, OPCODE, "opcode")
        layout = layout_of(opcode_for(op))
        if layout.has_result and result is None:
            raise ValueError(f"it has a result, so write `%name = {opcode}`")
        if result is not None and not layout.has_result:
            raise ValueError(f"it has no result to call {result}")
        words.append(op)
        raw = False
        if layout.has_type:
            if not self._has_operand():
                raise ValueError("the result type is missing")
            token = self._take()
            raw = token[0] == "!"
            words.extend(WORD.parse(token[1:]) if raw else [self._id(token)])
        if result is not None:
            words.append(self._id(result))
        if not raw:
            self._operands(Cursor(layout), start, opcode_index)
        elif self._has_operand():
            self._raw_words(self._take())
        count = len(words) - start
        if count > _LARGEST_HALF_WORD:
            raise self.source.error(opcode_index, f"{count} words are too many for an instruction")
        words[start] |= count << 16
        if layout.has_type:
            self.types[words[start + 2]] = words[start + 1]
        elif op in (Op.TypeInt, Op.TypeFloat):
            self.formats[words[start + 1]] = number_format(op, tuple(words[start + 2 :]))
        elif op == Op.ExtInstImport:
            self._import(words[start + 1], unpack_string(tuple(words[start + 2 :])))

    def _operands(self, cursor: Cursor, start: int, opcode_index: int) -> None:
        while self._has_operand():
            operand = cursor.take()
            if operand is None and self.tokens[self.next][0] == "!":
                return  # raw words that spell the next instruction
            token = self._take()
            if operand is None:
                raise ValueError(f"{self.tokens[opcode_index]} takes no more operands")
            if token[0] == "!":
                self._raw_words(token)
                return
            if operand.form == forms.ID:
                self.words.append(self._id(token))
            else:
                self.words.extend(self._literal(token, operand, cursor, start))
        missing = cursor.missing()
        if missing is not None:
            expected = _EXPECTED.get(missing.form, missing.kind.rpartition("/")[2])
            problem = f"{self.tokens[opcode_index]} lacks an operand: expected {expected}"
            raise self.source.error(opcode_index, problem)

    def _literal(self, token: str, operand: Operand, cursor: Cursor, start: int) -> tuple[int, ...]:
        form = operand.form
        if form == forms.STRING:
            return _string(token)
        if form == forms.WORD:
            return (FLOAT if operand.kind == "LiteralFloat" else WORD).parse(token)
        if form == forms.NUMBER:
            return self._number_format(start).parse(token)
        if form == forms.EXTENDED_OPCODE:
            return (self._extended_opcode(token, cursor),)
        if form == forms.SPEC_OPCODE:
            value = _number_of("Op" + token, OPCODE, "operation")
        else:
            value = 0
            for name in token.split("|") if form == forms.MASK else [token]:
                value |= _number_of(name, operand.kind, operand.kind.rpartition("/")[2])
        cursor.saw(operand, value)
        return (value,)

    def _number_format(self, start: int) -> NumberFormat:
        op, first = self.words[start : start + 2]
        format = self.formats.get(self.types.get(first, 0) if op == Op.Switch else first)
        if format is None:
            raise ValueError("a number needs an integer or float type that is declared before it")
        return format

    def _import(self, id: int, name: str) -> None:
        instructions = extended_set(name)
        if instructions is None and not name.startswith("NonSemantic."):
            raise ValueError("unknown extended instruction set")
        numbers = {entry[0]: number for number, entry in (instructions or {}).items()}
        self.imports[id] = name, numbers

    def _extended_opcode(self, token: str, cursor: Cursor) -> int:
        if self.words[-1] not in self.imports:
            self.next -= 1
            raise ValueError("not an earlier OpExtInstImport")
        name, numbers = self.imports[self.words[-1]]
        if token[0].isdigit():
            (number,) = WORD.parse(token)
        else:
            number = _look_up(token, numbers, f"instruction of {quoted(name)}")
        try:
            cursor.saw_extended(name, number)
        except Error as error:
            raise ValueError(error) from None
        return number

    def _raw_words(self, token: str) -> None:
        """After `!word` the grammar is set aside, up to the next instruction."""
        self.words.extend(self._raw(token))
        while self._has_operand():
            self.words.extend(self._raw(self._take()))

    def _raw(self, token: str) -> tuple[int, ...]:
        if token[0] == "!":
            return WORD.parse(token[1:])
        if token[0] == "%":
            return (self._id(token),)
        return _string(token) if token[0] == '"' else parse_untyped(token)

    def _unknown_instruction(self) -> None:
        """`OpUnknown(opcode, word count)` and its raw operands."""
        start, opcode_index = len(self.words), self.next - 1
        halves: list[int] = []
        for separator in "(,":
            self._expect(separator)
            halves += WORD.parse(self._take())
            if halves[-1] > _LARGEST_HALF_WORD:
                raise ValueError("out of range for 16 bits")
        self._expect(")")
        op, count = halves
        self.words.append(count << 16 | op)
        while len(self.words) - start < count and self._has_operand():
            self.words.extend(self._raw(self._take()))
        if len(self.words) - start != count:
            problem = f"OpUnknown has {len(self.words) - start} words, not {count}"
            raise self.source.error(opcode_index, problem)

    def _id(self, token: str) -> int:
        id = self.ids.get(token)
        if id is None:
            self._check_id(token)
            self.last_id += 1
            while self.last_id in self.reserved:
                self.last_id += 1
            id = self.ids[token] = self.last_id
        return id

    @staticmethod
    def _check_id(token: str) -> None:
        if not _ID.fullmatch(token):
            raise ValueError("expected an id: % and then letters, digits or underscores")


def _string(token: str) -> tuple[int, ...]:
    if len(token) < 2 or token[0] != '"':
        raise ValueError("expected a string in double quotes")
    if "\0" in token:
        raise ValueError("a string cannot hold a zero byte")
    return pack_string(string_value(token))
