"""Built-in outputs that only the next shader could read."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.locations import data_type_of
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.pipeline.stages import FRAGMENT
from spvopt.pipeline.varyings import Side
from spvopt.spec.enums import BuiltIn, Decoration
from spvopt.spec.opcodes import Op

# The rasterizer takes these from the last stage before it, and from no other.
PER_VERTEX: Final = {
    BuiltIn.Position,
    BuiltIn.PointSize,
    BuiltIn.ClipDistance,
    BuiltIn.CullDistance,
}


def remove_unread_built_ins(producer: Side, consumer: Side) -> list[int]:
    """Remove the stores, and return those built-ins. Declarations stay, as blocks must match."""
    if consumer.stage.model == FRAGMENT:
        return []
    needed: set[int] = set()
    stores: list[tuple[Instruction, set[int]]] = []
    for side in (producer, consumer):
        for variable in side.built_ins:
            if variable in side.escaping or variable.op != Op.Variable:
                needed |= _reached(side, variable, [])
            for inst, indexes in side.uses[variable]:
                if inst.op == Op.Store:
                    stores.append((inst, _reached(side, variable, indexes)))
                elif inst.op == Op.Load:
                    needed |= _reached(side, variable, indexes)
    removed: set[int] = set()
    for store, written in stores:
        if written <= PER_VERTEX - needed:
            store.remove()
            removed |= written
    return sorted(removed)


def _reached(side: Side, variable: Instruction, indexes: list[Instruction]) -> set[int]:
    """The built-ins under these indexes of a variable."""
    own = decoration_value(variable, Decoration.BuiltIn)
    if own is not None:
        return {own}
    block = data_type_of(variable)
    while block.op == Op.TypeArray:
        block, indexes = block.args[0], indexes[1:]
    return {
        each.literals[0]
        for each in block.decorations
        if each.kind == Decoration.BuiltIn
        and (not indexes or each.member == scalar_value(indexes[0]))
    }
