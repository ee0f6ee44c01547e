"""Identifiers: the source's names where the module has them, else `_` and the id."""

from __future__ import annotations

import re
from typing import Final

from spvopt.analysis.locations import data_type_of, is_variable
from spvopt.ir.annotations import decoration_value, name_of
from spvopt.ir.core import Function, Instruction, resolve
from spvopt.ir.debug import debug_kind
from spvopt.ir.module import Module
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Debug, Op
from spvopt.spec.strings import unpack_string
from spvopt.text.naming import Numbers

KEYWORDS: Final = (
    "alias", "break", "case", "const", "continue", "continuing", "default", "discard", "else",
    "fallthrough", "false", "fn", "goto", "if", "let", "loop", "override", "return", "struct",
    "switch", "true", "undef", "unreachable", "var",
)  # fmt: skip
_LONGEST: Final = 64


def identifier(name: str) -> str:
    """glslang appends the parameters' types to a function's name, from a parenthesis on."""
    word = re.sub(r"\W", "_", name.partition("(")[0][:_LONGEST])
    return f"_{word}" if word[:1].isdigit() else word


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def camel_case(name: str) -> str:
    return re.sub(r"^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)", lambda start: start[0].lower(), name)


class Names:
    """No local has the name of a global, or of another local of its function.

    One object can serve listing after listing of a changing module. Whatever stays in the module
    then keeps its name, so that a diff shows only what changed.
    """

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._names: dict[Instruction, str] = {}
        self._earlier: dict[Instruction, str] = {}
        self._hints: dict[Instruction, str] = {}
        self._members: dict[Instruction, dict[int, str]] = {}
        self._repeats: dict[str, int] = {}  # for a name that was taken, the last suffix tried
        self._taken: set[str] = set()  # in the scope under way
        self.globals: set[str] = set()

    def start_module(self, module: Module) -> None:
        self._earlier |= self._names
        self._names, self._hints, self._members = {}, {}, {}
        self._repeats = {}
        self.globals = self._taken = set()
        for entry in module.entry_points:
            if entry.op == Op.EntryPoint:
                self._hints.setdefault(entry.args[0], unpack_string(entry.literals, 1))
        for inst in module.globals:
            if is_variable(inst):
                self._hints[inst] = _unnamed_variable(inst)
        self._claim([*module.globals, *module.functions])
        for function in module.functions:  # now, or a call would name it in the caller's scope
            self.of(function)

    def start_function(self, function: Function) -> None:
        self._taken, self._repeats = set(), {}
        for block in function.blocks:
            for note in block.notes:
                if not note.indexes:
                    self._hints.setdefault(resolve(note.value), _debug_name(note.variable))
        self._claim([*function.parameters, *function.instructions(), *function.blocks])

    def of(self, inst: Instruction) -> str:
        return self._names.get(inst) or self._give(inst, self._wanted(inst))

    def member(self, struct: Instruction, index: int) -> str:
        if struct not in self._members:
            names = {n.member: identifier(unpack_string(n.literals)) for n in struct.names}
            self._members[struct] = names
        return self._members[struct].get(index) or f"m{index}"

    def _claim(self, instructions: list[Instruction]) -> None:
        """Names from an earlier listing have first choice, then those from the source."""
        for inst in instructions:
            if inst in self._earlier:
                self._give(inst, self._earlier[inst])
        for inst in instructions:
            if name_of(inst):
                self.of(inst)
        for inst in instructions:
            if inst.block is None and self._hints.get(inst):
                self.of(inst)

    def _wanted(self, inst: Instruction) -> str:
        return self._source_name(inst) or f"{prefix_of(inst)}_{self._numbers.of(inst)}"

    def _source_name(self, inst: Instruction) -> str:
        return identifier(name_of(inst)) or identifier(self._hints.get(inst, ""))

    def _give(self, inst: Instruction, wanted: str) -> str:
        name = wanted
        while name in self._taken or name in self.globals or name in KEYWORDS:
            self._repeats[wanted] = self._repeats.get(wanted, 0) + 1
            name = f"{wanted}_{self._repeats[wanted]}"
        self._taken.add(name)
        self._names[inst] = name
        return name


def prefix_of(unnamed: Instruction) -> str:
    return {Op.TypeStruct: "S", Op.Label: "block", Op.Function: "f"}.get(unnamed.op, "")


def _unnamed_variable(variable: Instruction) -> str:
    """After its built-in, or after its block."""
    built_in = decoration_value(variable, Decoration.BuiltIn)
    if built_in is not None:
        return snake_case(enumerant_name("BuiltIn", built_in))
    type = data_type_of(variable)
    return camel_case(name_of(type).removeprefix("gl_")) if type.op == Op.TypeStruct else ""


def _debug_name(variable: Instruction) -> str:
    named = debug_kind(variable) == Debug.LocalVariable and len(variable.args) > 1
    return unpack_string(variable.args[1].literals) if named else ""
