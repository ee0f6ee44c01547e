"""The statements of each block, and the assignments that stand for phis on its edges."""

from __future__ import annotations

import re
from typing import Final

from spvopt.analysis.locations import data_type_of, is_variable
from spvopt.ir.core import NOTHING, Block, Instruction
from spvopt.listing.folding import Folding, incoming, shown_body
from spvopt.listing.layout import packed
from spvopt.listing.operations import expression_of, has_plain_access
from spvopt.listing.syntax import Expression, call
from spvopt.listing.terms import Terms, space_name
from spvopt.spec.classes import is_terminator
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

# A longer expression gets a name rather than becoming part of another.
LONGEST_OPERAND: Final = 72
# These change what a value means, so they are shown even where it is folded.
_WRAPPING: Final = {Decoration.NoContraction: "precise", Decoration.NonUniform: "nonUniform"}


def declaration(variable: Instruction, terms: Terms, value: Instruction | None = None) -> str:
    """`value` is the first that is stored, if it is not the initializer."""
    type, storage = data_type_of(variable), variable.literals[0]
    block = type.args[0] if type.op in (Op.TypeArray, Op.TypeRuntimeArray) else type
    if storage == StorageClass.Uniform and block.has(Decoration.BufferBlock):
        storage = StorageClass.StorageBuffer
    implied = storage in (StorageClass.Function, StorageClass.UniformConstant)
    text = f"{terms.attributes(variable)}var{'' if implied else f'<{space_name(storage)}>'}"
    text += f" {terms.names.of(variable)}" + ("" if type is NOTHING else f": {terms.text(type)}")
    if value is None and len(variable.args) > (variable.op == Op.UntypedVariableKHR):
        value = variable.args[-1]
    return f"{text};" if value is None else f"{text} = {terms.text(value)};"


class Statements:
    """`blocks` have dominators first, so the text of an operand is ready before its user's."""

    def __init__(self, blocks: list[Block], folding: Folding, terms: Terms) -> None:
        self._folding = folding
        self._terms = terms
        self._incoming = {phi: incoming(phi) for block in blocks for phi in block.phis}
        self.of = {
            block: [line for inst in shown_body(block) if (line := self._statement(inst))]
            for block in blocks
        }

    def declare_phis(self, block: Block, source: Block | None) -> list[str]:
        """As variables, which start with their values for the edge from `source`."""
        terms, lines = self._terms, []
        for phi in block.phis:
            value = None if source is None else self._incoming[phi].get(source)
            start = "" if value is None or value.op == Op.Undef else f" = {terms.text(value)}"
            name, type = terms.names.of(phi), terms.text(phi.type)
            lines.append(f"{terms.attributes(phi)}var {name}: {type}{start};")
        return packed(lines)

    def assign_phis(self, block: Block, source: Block) -> list[str]:
        """All happen at once: `(a, b) = (b, a)` where one after the other would go wrong."""
        values = {
            self._terms.names.of(phi): self._terms.text(value)
            for phi in block.phis
            if (value := self._incoming[phi].get(source, phi)) is not phi and value.op != Op.Undef
        }
        assigned: set[str] = set()
        for name, text in values.items():
            if not assigned.isdisjoint(re.findall(r"(?<![.\w])\w+", text)):
                return [f"({', '.join(values)}) = ({', '.join(values.values())});"]
            assigned.add(name)
        return packed([f"{name} = {text};" for name, text in values.items()])

    def _statement(self, inst: Instruction) -> str:
        """Empty for a value that is written at its uses."""
        terms = self._terms
        if inst in self._folding.declaring:
            return declaration(inst.args[0], terms, inst.args[1])
        if is_variable(inst):
            return declaration(inst, terms)
        if inst.op in (Op.Store, Op.CopyMemory) and has_plain_access(inst):
            target, value = map(terms.of, inst.args[:2])
            value = value.value() if inst.op == Op.Store else value.pointee()
            return f"{target.pointee().text} = {value.text};"
        expression = expression_of(inst, terms)
        if self._stands_inline(inst, expression):
            terms.inline[inst] = _wrapped(inst, expression)
            return ""
        if inst.type is NOTHING or self._folding.is_only_an_effect(inst):
            return f"{expression.text};"
        name, type = terms.names.of(inst), terms.text(inst.type)
        return f"{terms.attributes(inst)}let {name}: {type} = {expression.value().text};"

    def _stands_inline(self, inst: Instruction, expression: Expression) -> bool:
        if any(d.kind not in (*_WRAPPING, Decoration.RelaxedPrecision) for d in inst.decorations):
            return False
        short = len(expression.text) <= LONGEST_OPERAND
        user = self._folding.folded.get(inst)
        if user is None:
            return short and inst in self._folding.repeated
        return short or user.op == Op.Store or is_terminator(user.op)


def _wrapped(inst: Instruction, expression: Expression) -> Expression:
    for kind, name in _WRAPPING.items():
        if inst.has(kind) and not expression.is_place:
            expression = call(name, [expression.text])
    return expression
