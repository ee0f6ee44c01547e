"""Carrying values through variables while control flow is rebuilt around them."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.flow import flow_of
from spvopt.analysis.locals import scan_variables
from spvopt.analysis.permissions import Permissions
from spvopt.hints import cast
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.clone import copy_of
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.ir.float_policy import STRICT
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer, lanes_of, pointee_of, scalar_of, storage_of
from spvopt.passes.memory.promote import promote
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op


def repair_dominance(module: Module, function: Function) -> None:
    """After new edges, give phis to the values that no longer dominate their uses."""
    flow_of(function)
    repair = SSARepair(
        module, function, lambda home, use: use.reachable and not home.dominates(use)
    )
    repair.restore()


class SSARepair:
    """Reroutes each use for which `is_cut(defining block, using block)` holds.

    The value is stored where it is made and loaded where it is used, so the code between may be
    copied or rewired freely. A pointer or a resource, which no phi may carry, is made again.
    """

    def __init__(
        self,
        module: Module,
        function: Function,
        is_cut: Callable[[Block, Block], bool],
        homes: set[Block] | None = None,
    ) -> None:
        self.homes = homes  # if given, only values from these blocks are asked about
        self.module = module
        self.function = function
        self.is_cut = is_cut
        self.permissions: Permissions | None = None  # made when a narrow value is met
        self.variables: dict[Instruction, Instruction] = {}
        for block in function.blocks:
            self._reload_in(block)
        for block in dict.fromkeys([block_of(value) for value in self.variables]):
            self._store_in(block)

    def restore(self) -> None:
        """Turn the variables into phis. The function must be settled, and is left so."""
        if self.variables:
            flow_of(self.function)
            spilled = scan_variables(self.function, list(self.variables.values()))
            promote(self.module, self.function, [local for local in spilled if local.accesses])
            self.function.settle()

    def _needs_reload(self, value: Instruction, block: Block) -> bool:
        home = value.block
        if home is None or home is block or (self.homes is not None and home not in self.homes):
            return False
        return self.is_cut(home, block)

    def _uses_cut_value(self, block: Block) -> bool:
        for inst in block.body:
            for arg in inst.args:
                if self._needs_reload(arg, block):
                    return True
        return False

    def _reload_in(self, block: Block) -> None:
        builder = Builder(self.module, block)
        if self._uses_cut_value(block):
            for inst in builder.rebuild():
                self._reload_args(inst, builder)
                builder.keep(inst)
        self._reload_args(block.terminator, builder)
        for phi in block.phis:
            for at in range(0, len(phi.args), 2):
                source = cast(Block, phi.args[at + 1])
                if self._needs_reload(phi.args[at], source):
                    phi.args[at] = self._reload(phi.args[at], Builder(self.module, source))

    def _reload_args(self, inst: Instruction, builder: Builder) -> None:
        for at, arg in enumerate(inst.args):
            if self._needs_reload(arg, builder.block):
                inst.args[at] = self._reload(arg, builder.at(inst))

    def _reload(self, value: Instruction, builder: Builder) -> Instruction:
        """Loads `value`, or repeats it after whatever it needs in turn."""
        ready: dict[Instruction, Instruction] = {}
        pending = [value]
        while pending:
            wanted = pending.pop()
            if wanted in ready:
                continue
            if not _must_repeat(wanted):
                if wanted not in self.variables:
                    carrier = self._carrier(wanted.type)
                    self.variables[wanted] = new_local(self.module, self.function, carrier)
                ready[wanted] = _resize(builder, builder.load(self.variables[wanted]), wanted.type)
                ready[wanted].decorations = only(wanted.decorations, Decoration.NonUniform)
                continue
            missing = [
                a for a in wanted.args if a not in ready and self._needs_reload(a, builder.block)
            ]
            if missing:
                pending += [wanted, *missing]
            else:
                ready[wanted] = builder.block.append(copy_of(wanted))
                ready[wanted].args = [ready.get(arg, arg) for arg in wanted.args]
        return ready[value]

    def _store_in(self, block: Block) -> None:
        builder = Builder(self.module, block)
        body = builder.rebuild()
        for inst in block.phis + body:
            if inst.op != Op.Phi:
                builder.keep(inst)
            if inst in self.variables:
                variable = self.variables[inst]
                builder.store(variable, _resize(builder.at(inst), inst, pointee_of(variable.type)))

    def _carrier(self, type: Instruction) -> Instruction:
        """A type that the module may only load, store and convert travels as 32 bits."""
        scalar, types = type.args[0] if type.op == Op.TypeVector else type, self.module.types
        if scalar.op not in (Op.TypeInt, Op.TypeFloat) or scalar.literals[0] >= 32:
            return type
        if self.permissions is None:
            self.permissions = Permissions(self.module, STRICT)
        if self.permissions.can_compute(type):
            return type
        wide = types.floating() if scalar.op == Op.TypeFloat else types.integer()
        return types.vector(wide, lanes_of(type))


def _resize(builder: Builder, value: Instruction, type: Instruction) -> Instruction:
    if value.type is type:
        return value
    op = Op.FConvert if scalar_of(type).op == Op.TypeFloat else Op.SConvert
    return builder.emit(op, type, [value])


def _must_repeat(value: Instruction) -> bool:
    if not (is_pointer(value.type) or holds_handle(value.type)):
        return False
    if value.op == Op.Load:
        return storage_of(value.args[0].type) == StorageClass.UniformConstant
    return is_access_chain(value.op) or value.op in (
        Op.CopyObject, Op.SampledImage, Op.Image, Op.ImageTexelPointer, Op.CompositeExtract,
        Op.CompositeConstruct, Op.UntypedAccessChainKHR, Op.ConvertUToAccelerationStructureKHR,
    )  # fmt: skip
