"""A module on its way to being a candidate, and what every reduction needs to keep it valid."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final, NamedTuple

from spvopt.analysis.flow import flow_of
from spvopt.binary.reader import read_module
from spvopt.ir.core import NOTHING, Block, Function, Instruction, fresh_number, resolve
from spvopt.ir.debug import is_extended
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.module import Module
from spvopt.ir.types import is_aggregate, is_numeric, is_scalar, nested_types, scalar_of
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.control.unreachable import prune
from spvopt.passes.finish import finish_module, write_module
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op
from spvopt.validation.options import ValidatorOptions

_UNDEFINED_LANE: Final = 0xFFFFFFFF
_FLOAT_ONES: Final[dict[tuple[int, ...], int]] = {
    (16,): 0x3C00,
    (32,): 0x3F800000,
    (64,): 0x3FF0 << 48,
}
# Without these, a narrow number can be loaded, stored and converted, but has no constants.
_NARROW: Final[dict[tuple[int, ...], int]] = {
    (Op.TypeInt, 8): Capability.Int8,
    (Op.TypeInt, 16): Capability.Int16,
    (Op.TypeFloat, 16): Capability.Float16,
}


class Limits(NamedTuple):
    """What every candidate keeps to."""

    rules: ValidatorOptions
    target_function: int = 0
    allow_undef: bool = False


class Opportunity(NamedTuple):
    """One edit. An earlier one of its chunk may disable it, so `holds` is asked just before."""

    apply: Callable[[], object]
    holds: Callable[[], bool] = lambda: True


class Finder(NamedTuple):
    """Lists the opportunities of one kind, always in the same order for the same module."""

    name: str
    find: Callable[[Draft], Iterable[Opportunity]]
    local: bool = False  # it stays within `draft.functions`, and so suits --target-function
    guesses: bool = False  # the validator is its precondition: an invalid result is no fault


class UnfitError(Exception):
    """The edits cannot be completed without an undefined value."""


def is_present(inst: Instruction) -> bool:
    return inst.forward is None


def one_of(type: Instruction) -> int | None:
    """The bits of 1 or of true, for a scalar or a vector."""
    scalar = scalar_of(type)
    if type.op == Op.TypeMatrix or not is_scalar(scalar):
        return None
    return _FLOAT_ONES.get(scalar.literals) if scalar.op == Op.TypeFloat else 1


class Draft:
    def __init__(self, binary: bytes, limits: Limits) -> None:
        self.limits = limits
        self.module = module = read_module(binary)
        options = PassOptions()
        options.validator = limits.rules
        self.context = Context(module, options)
        self.functions = [f for f in module.bodies() if limits.target_function in (0, f.id)]
        self._as_read = fresh_number()  # later serials are those of new instructions
        self._undefined = set(_undefined_parts(module))
        self._has_constants: dict[Instruction, bool] = {}
        self._pending: dict[Callable[[], object], None] = {}
        self._rerouted: dict[Function, list[Block]] = {}  # with the blocks that could not run

    def has_constants(self, type: Instruction) -> bool:
        if type not in self._has_constants:
            self._has_constants[type] = all(
                is_aggregate(inner) or (is_numeric(inner) and self._can_compute_with(inner))
                for inner in nested_types(type)
            )
        return self._has_constants[type]

    def _can_compute_with(self, type: Instruction) -> bool:
        needed = _NARROW.get((type.op, *type.literals[:1]))
        return needed is None or self.module.has_capability(needed)

    def stand_in(self, type: Instruction) -> Instruction | None:
        """Zero, or whatever else may take the place of a value that is gone."""
        if self.has_constants(type):
            return self.module.constants.null(type)
        if self.limits.allow_undef and type.op in (Op.TypeImage, Op.TypeSampler):
            return self.module.constants.undef(type)
        return None

    def drop(self, inst: Instruction) -> None:
        """Remove a value. Its users get a stand-in, or go with it if its type has none."""
        inst.replace_with(self.stand_in(inst.type) or NOTHING)

    def return_from(self, function: Function, block: Block) -> None:
        block.merge = None
        if function.type.op == Op.TypeVoid:
            block.end_with(Op.Return, [])
        else:
            block.end_with(Op.ReturnValue, [self.stand_in(function.type) or NOTHING])

    def afterwards(self, action: Callable[[], object]) -> None:
        """Do this once, after the chunk's last edit, however many edits ask for it."""
        self._pending[action] = None

    def reroute(self, function: Function) -> None:
        """Call this before editing the function's edges. What they cut off is cleared away."""
        if function not in self._rerouted:
            flow_of(function)
            self._rerouted[function] = [block for block in function.blocks if not block.reachable]
        function.control_changed()

    def finish(self) -> bytes:
        for action in self._pending:
            action()
        for function, unreachable in self._rerouted.items():
            self._repair(function, unreachable)
        self.settle()
        if not self.limits.allow_undef:
            self._define_the_undefined()
        self._remove_unused_additions()
        return write_module(self.module, self.limits.rules.max_id_bound)

    def settle(self) -> None:
        """Carry out the removals so far."""
        module = self.module
        for function in module.bodies():
            if is_present(function):
                self._drop_orphans(function)
        for entry in module.entry_points:
            listed = dict.fromkeys(resolve(arg) for arg in entry.args)
            entry.args = [arg for arg in listed if arg is not NOTHING]
        forget_in_debug_information(module)
        finish_module(module)

    def _repair(self, function: Function, unreachable: list[Block]) -> None:
        function.control_changed()
        flow_of(function)
        for block in unreachable:
            if block.reachable and block.terminator.op == Op.Unreachable and not block.in_continue:
                self.return_from(function, block)
        for block in function.blocks:
            if block.reachable:
                for inst in block.instructions():
                    self._cut_lost_operands(inst, block)
        self._drop_orphans(function)
        prune(self.module, function)

    def _cut_lost_operands(self, inst: Instruction, block: Block) -> None:
        """New edges may lead around a value's definition."""
        for at, arg in enumerate(inst.args):
            place = inst.args[at | 1] if inst.op == Op.Phi else block
            assert isinstance(place, Block)
            if arg.block is not None and place.reachable and not arg.block.dominates(place):
                inst.args[at] = self.stand_in(arg.type) or NOTHING

    def _drop_orphans(self, function: Function) -> None:
        """Drop what has lost an operand. Only a phi can make that take a second walk."""
        instructions, changed = function.instructions(), True
        while changed:
            changed = False
            for inst in instructions:
                if is_present(inst) and any(resolve(arg) is NOTHING for arg in inst.args):
                    if inst.block is not None and inst is inst.block.terminator:
                        raise UnfitError
                    self.drop(inst)
                    changed = True

    def _define_the_undefined(self) -> None:
        """The optimizer's passes are free to use OpUndef. Zero is one of its values."""
        for user, part in _undefined_parts(self.module):
            if (user, part) in self._undefined:
                continue
            if isinstance(part, int):
                user.literals = (*user.literals[:part], 0, *user.literals[part + 1 :])
            elif (zero := self.stand_in(part.type)) is not None:
                user.args = [zero if arg is part else arg for arg in user.args]
            else:
                raise UnfitError

    def _remove_unused_additions(self) -> None:
        """Stand-ins are made before it is known whether anything needs them."""
        module = self.module
        everything = module.instructions()
        values = module.globals + [inst for inst in everything if inst.op == Op.Undef]
        added = {inst: None for inst in values if inst.serial > self._as_read}
        if not added:
            return
        pending = [inst for inst in everything if inst not in added]
        pending += [inst for inst in added if is_extended(inst)]
        for inst in pending:
            added.pop(inst, None)
            for arg in (inst.type, *inst.args):
                if arg in added:
                    del added[arg]
                    pending.append(arg)
        for inst in added:
            inst.remove()
        module.settle()


def _undefined_parts(module: Module) -> list[tuple[Instruction, Instruction | int]]:
    """Each user of an OpUndef, with it; each shuffle, with a lane that it leaves undefined."""
    found: list[tuple[Instruction, Instruction | int]] = []
    for inst in module.instructions():
        for arg in inst.args:
            if arg.op == Op.Undef:
                found.append((inst, arg))
        if inst.op == Op.VectorShuffle:
            found += [(inst, at) for at, n in enumerate(inst.literals) if n == _UNDEFINED_LANE]
    return found
