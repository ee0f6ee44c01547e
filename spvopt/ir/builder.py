"""Making instructions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from spvopt.ir.core import NOTHING, Block, Function, Instruction, Location, block_of
from spvopt.ir.module import Module
from spvopt.ir.types import pointee_of, storage_of, type_at
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op


class Builder:
    """Appends instructions to a block's body.

    To put new code among the old, rebuild the body once:

        for inst in builder.rebuild():
            if wanted(inst):
                inst.replace_with(builder.emit(...))   # lands just before `inst`
            builder.keep(inst)
    """

    def __init__(self, module: Module, block: Block, location: Location | None = None) -> None:
        self.module = module
        self.block = block
        self.location = location

    def rebuild(self) -> list[Instruction]:
        """Empty the block's body and return what it held."""
        body = self.block.body
        self.block.body = []
        return body

    def keep(self, inst: Instruction) -> None:
        self.block.append(inst)

    def at(self, inst: Instruction) -> Builder:
        """Give what follows the source location of `inst`."""
        self.location = inst.location
        return self

    def emit(
        self, op: int, type: Instruction, args: list[Instruction], literals: tuple[int, ...] = ()
    ) -> Instruction:
        inst = Instruction(op, type, args, literals)
        inst.location = self.location
        return self.block.append(inst)

    def load(self, pointer: Instruction) -> Instruction:
        return self.emit(Op.Load, pointee_of(pointer.type), [pointer])

    def store(self, pointer: Instruction, value: Instruction) -> Instruction:
        return self.emit(Op.Store, NOTHING, [pointer, value])

    def extract(self, composite: Instruction, *path: int) -> Instruction:
        return self.emit(Op.CompositeExtract, type_at(composite.type, path), [composite], path)

    def chain(
        self, base: Instruction, indexes: list[Instruction], pointee: Instruction
    ) -> Instruction:
        """An access chain that ends at a `pointee`."""
        type = self.module.types.pointer(storage_of(base.type), pointee)
        return self.emit(Op.AccessChain, type, [base, *indexes])


def each_in_place(
    module: Module, chosen: Mapping[Instruction, object]
) -> Iterator[tuple[Builder, Instruction]]:
    """Each key, with a builder whose code lands just before it."""
    for block in dict.fromkeys([block_of(inst) for inst in chosen]):
        builder = Builder(module, block)
        for inst in builder.rebuild():
            if inst in chosen:
                yield builder.at(inst), inst
            builder.keep(inst)


def new_local(module: Module, function: Function, type: Instruction) -> Instruction:
    """A new variable of `function` that holds a `type`."""
    pointer = module.types.pointer(StorageClass.Function, type)
    return function.add_variable(Instruction(Op.Variable, pointer, [], (StorageClass.Function,)))
