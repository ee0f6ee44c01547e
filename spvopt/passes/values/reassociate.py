"""Reordering sums and products: integers always, and floats under --fast-math."""

from __future__ import annotations

import math

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import flow_of, innermost_loop
from spvopt.analysis.motion import MOVED, may_move
from spvopt.analysis.permissions import is_relaxed
from spvopt.analysis.uniformity import uniformity_of
from spvopt.analysis.uses import users_in
from spvopt.evaluate.floats import exponent_bias, from_float, is_ieee, to_float
from spvopt.hints import Final, cast
from spvopt.ir.annotations import same_decorations
from spvopt.ir.builder import Builder
from spvopt.ir.constants import splat_value, value_of
from spvopt.ir.core import NOTHING, Function, Instruction, block_of
from spvopt.ir.float_policy import FAST, UNSAFE
from spvopt.ir.module import Module
from spvopt.ir.types import is_numeric, lanes_of, scalar_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.values.formulas import (
    ADD,
    CONSTANT_RANK,
    LEAF,
    LOOP_RANK,
    MULTIPLY,
    NEGATE,
    RECIPROCAL,
    SUBTRACT,
    UNIFORM_RANK,
    VARYING_RANK,
    Arranger,
    Formula,
    Term,
    leaf,
)
from spvopt.rules.vectors import repeated_scalar
from spvopt.spec.classes import is_any_constant, opcode_table
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

_MOST_NODES: Final = 40  # in one formula; what is left of a larger one makes another
_LEAST_GAIN: Final = 0.9  # cycles
_HIGHEST_POWER: Final = 8

_KINDS: Final = opcode_table(
    (ADD, [Op.FAdd, Op.IAdd]),
    (SUBTRACT, [Op.FSub, Op.ISub]),
    (MULTIPLY, [Op.FMul, Op.VectorTimesScalar, Op.FDiv, Op.IMul]),
    (NEGATE, [Op.FNegate]),
)


def reassociate(function: Function, context: Context) -> bool:
    """(a * i) * b  ->  (a * b) * i in a loop over i;  (v * s) * t  ->  v * (s * t)"""
    if not context.module.is_structured():
        return False
    roots = _possible_roots(function, context.options.float_policy & UNSAFE != 0)
    if not roots:
        return False
    reader = _Reader(function, context)
    plans: dict[Instruction, Formula] = {}
    for inst in reversed(roots):
        better = None if inst in reader.taken else reader.rearranged(inst)
        if better is not None:
            plans[inst] = better
    added: dict[int, list[Instruction]] = {}
    for root, formula in reversed(plans.items()):
        writer = _Writer(context.module, root, reader.starts[root], added)
        root.replace_with(writer.widened(writer.write(formula), lanes_of(root.type), formula))
    for block in dict.fromkeys([block_of(root) for root in plans]):
        for inst in Builder(context.module, block).rebuild():
            for each in [inst, *added.get(reader.positions[inst], [])]:
                block.append(each)
    return bool(plans)


def _possible_roots(function: Function, has_floats: bool) -> list[Instruction]:
    """Integers gain only in a loop, and only a division gains alone."""
    roots: list[Instruction] = []
    for block in flow_of(function).order:
        has_integers = innermost_loop(block) is not None
        if has_floats or has_integers:
            for inst in block.body:
                if not _KINDS[inst.op] or not is_numeric(inst.type):
                    continue
                if has_floats if scalar_of(inst.type).op == Op.TypeFloat else has_integers:
                    if inst.op == Op.FDiv or _KINDS[inst.args[0].op] or _KINDS[inst.args[-1].op]:
                        roots.append(inst)
    return roots


class _Reader:
    """Turns a tree of instructions, each with one use, into a formula."""

    def __init__(self, function: Function, context: Context) -> None:
        self.module = context.module
        self.permissions = context.permissions(function)
        self.sensitivity = context.sensitivity(function)
        self.users = users_in(function.instructions())
        self.ranks = _ranks(function, context.effects)
        code = [inst for block in flow_of(function).order for inst in block.instructions()]
        self.positions = {inst: at for at, inst in enumerate(code)}
        self.starts: dict[Instruction, int] = {}  # where each tree begins in its root's block
        self.taken: set[Instruction] = set()
        self.root = NOTHING
        self.arranger = Arranger(True)
        self.leaves: dict[Instruction, Formula] = {}
        self.reciprocals: dict[Formula, Formula] = {}
        self.inner: list[Instruction] = []

    def rearranged(self, root: Instruction) -> Formula | None:
        is_float = scalar_of(root.type).op == Op.TypeFloat
        if not self._may_change(root):
            return None
        self.root, self.arranger = root, Arranger(is_float)
        self.leaves, self.reciprocals, self.inner = {}, {}, []
        written, width = self._open(root), 16 if is_relaxed(root) else width_of(root.type)
        if len(self.inner) < 2 and root.op != Op.FDiv:
            return None
        if is_float and not _magnitude(written) < exponent_bias(width) - 6:
            return None
        best = self.arranger.total(self._terms(written, False))
        if best.cycles + _LEAST_GAIN > written.cycles:
            return None
        self.taken.update(self.inner)
        self.starts[root] = min([self.positions[i] for i in self.inner if i.block is root.block])
        return best

    def _may_change(self, inst: Instruction) -> bool:
        if scalar_of(inst.type).op == Op.TypeInt:
            return not inst.decorations and all(arg.type is inst.type for arg in inst.args)
        if not is_ieee(scalar_of(inst.type)) or not self.permissions.allows(inst, FAST):
            return False
        if any(decoration.kind != Decoration.RelaxedPrecision for decoration in inst.decorations):
            return False
        return not self.sensitivity.withheld_from(inst) & UNSAFE

    def _open(self, inst: Instruction) -> Formula:
        self.inner.append(inst)
        parts = [self._read(arg, inst) for arg in inst.args]
        if inst.op == Op.FDiv:
            if parts[1] not in self.reciprocals:
                self.reciprocals[parts[1]] = self.arranger.combine(RECIPROCAL, [parts[1]])
            parts[1] = self.reciprocals[parts[1]]
        formula = self.arranger.combine(_KINDS[inst.op], parts)
        if inst.op == Op.FDiv and parts[1].rank + LOOP_RANK <= formula.rank:
            # As written, the reciprocal is taken again with each quotient.
            formula.cycles += (
                (formula.cycles - parts[0].cycles - parts[1].cycles) * 4 / formula.lanes
            )
        return formula

    def _read(self, value: Instruction, user: Instruction) -> Formula:
        shares = len(self.users[value])
        if _KINDS[value.op] and len(self.inner) < _MOST_NODES and self._may_change(value):
            is_own = shares == 1 and user.args.count(value) == 1
            if is_own and is_relaxed(value) == is_relaxed(self.root):
                if innermost_loop(block_of(value)) is innermost_loop(block_of(self.root)):
                    return self._open(value)
        base, exponent = _as_power(value, self.root)
        if exponent > 1 and self._may_change(value) and self._dies_with_root(value):
            power = self.arranger.product([self._leaf(base)] * exponent)
            power.cycles /= exponent - 1  # the lower powers are counted where they are used
            return power
        return self._leaf(value)

    def _dies_with_root(self, power: Instruction) -> bool:
        """A guess: a polynomial's powers feed only products, close to it."""
        return len(self.users[power]) <= _HIGHEST_POWER and all(
            _KINDS[user.op] in (MULTIPLY, ADD, SUBTRACT) and user.block is self.root.block
            for user in self.users[power]
        )

    def _leaf(self, value: Instruction) -> Formula:
        if value.type.op == Op.TypeVector and splat_value(value) >= 0:
            value = self.module.constants.scalar(scalar_of(value.type), splat_value(value))
        value = repeated_scalar(value) or value
        if value not in self.leaves:
            self.leaves[value] = leaf(
                value, _rank_of(value, self.ranks), self.positions.get(value, 0)
            )
        return self.leaves[value]

    def _terms(self, formula: Formula, is_negative: bool) -> list[Term]:
        kind, parts = formula.kind, formula.parts
        if kind == NEGATE:
            return self._terms(parts[0], not is_negative)
        if kind in (ADD, SUBTRACT):
            second = self._terms(parts[1], is_negative != (kind == SUBTRACT))
            return self._terms(parts[0], is_negative) + second
        term = Term([], is_negative)
        pending = [formula]
        while pending:
            factor = pending.pop()
            if factor.kind in (MULTIPLY, NEGATE):
                term.is_negative ^= factor.kind == NEGATE
                pending += factor.parts[::-1]
            elif factor.kind in (ADD, SUBTRACT):
                term.factors.append(self.arranger.total(self._terms(factor, False)))
            else:
                term.factors.append(factor)
        return [term]


def _as_power(value: Instruction, root: Instruction) -> tuple[Instruction, int]:
    """x and 3, for (x * x) * x."""
    factors = [value]
    while factors[0].op == Op.FMul and len(factors) < _HIGHEST_POWER:
        if not same_decorations(factors[0], root):
            break
        factors = sorted([*factors[0].args, *factors[1:]], key=lambda factor: -factor.serial)
        if all(factor is factors[0] for factor in factors):
            if factors[0].op != Op.FMul or factors[0].args[0] is not factors[0].args[1]:
                return factors[0], len(factors)
    return value, 1


def _magnitude(formula: Formula) -> float:
    """A bound on the exponent of any constant that rearranging it can make."""
    if formula.kind != LEAF:
        parts = [_magnitude(part) for part in formula.parts]
        return sum(parts, 0.0) if formula.kind == MULTIPLY else max(parts)
    bits = value_of(formula.value)
    if bits is None:
        return 0.0
    lanes = [cast(int, lane) for lane in bits] if isinstance(bits, tuple) else [bits]
    numbers = [abs(to_float(lane, width_of(formula.value.type))) or 1.0 for lane in lanes]
    return max([abs(math.log2(n)) if math.isfinite(n) else math.inf for n in numbers])


def _rank_of(value: Instruction, ranks: dict[Instruction, int]) -> int:
    if value.block is None:
        return CONSTANT_RANK if is_any_constant(value.op) else VARYING_RANK
    return ranks.get(value, VARYING_RANK)


def _ranks(function: Function, effects: Effects) -> dict[Instruction, int]:
    """What can leave a loop has the rank that it would have outside."""
    uniform = uniformity_of(function, effects).uniform
    order = flow_of(function).order
    ranks: dict[Instruction, int] = {}
    depths = [0] * len(order)
    for block in order:
        outer = 0 if block.loop is None else depths[block.loop.index]
        depth = depths[block.index] = outer + block.is_loop_header()
        for inst in block.phis + block.body:
            level = depth
            if depth and inst.op != Op.Phi:
                highest = UNIFORM_RANK
                for arg in inst.args:
                    highest = max(highest, _rank_of(arg, ranks))
                outermost = (highest - 1) // LOOP_RANK
                if outermost < depth and may_move(inst, MOVED, effects):
                    level = outermost
            ranks[inst] = level * LOOP_RANK + (UNIFORM_RANK if inst in uniform else VARYING_RANK)
    return ranks


class _Writer:
    """Puts each step as early as its operands allow, so that they die as early as they did."""

    def __init__(
        self, module: Module, root: Instruction, start: int, added: dict[int, list[Instruction]]
    ) -> None:
        self.module = module
        self.root = root
        self.start = start
        self.added = added  # after each position
        self.is_float = scalar_of(root.type).op == Op.TypeFloat

    def write(self, formula: Formula) -> Instruction:
        kind, parts = formula.kind, formula.parts
        if kind == LEAF:
            return formula.value
        if kind == MULTIPLY:
            return self._product(formula)
        args = [self.widened(self.write(part), formula.lanes, formula) for part in parts]
        constants, type = self.module.constants, args[0].type
        if kind == RECIPROCAL:
            op, args = Op.FDiv, [constants.splat(type, from_float(1.0, width_of(type))), *args]
        elif self.is_float:
            op = Op.FNegate if kind == NEGATE else Op.FAdd if kind == ADD else Op.FSub
        else:
            op = Op.IAdd if kind == ADD else Op.ISub
            args = [constants.splat(type, 0), *args] if kind == NEGATE else args
        return self._emit(op, type, args, formula)

    def _product(self, formula: Formula) -> Instruction:
        first, second = formula.parts
        for dividend, inverse in ((first, second), (second, first)):
            if inverse.kind == RECIPROCAL and inverse.lanes == dividend.lanes:
                if inverse.rank + 1 >= dividend.rank:
                    args = [self.write(dividend), self.write(inverse.parts[0])]
                    return self._emit(Op.FDiv, args[0].type, args, formula)
        args = [self.write(first), self.write(second)]
        if self.is_float and first.lanes != second.lanes:
            args = args if second.lanes == 1 else args[::-1]
            return self._emit(Op.VectorTimesScalar, args[0].type, args, formula)
        args = [self.widened(arg, formula.lanes, formula) for arg in args]
        return self._emit(Op.FMul if self.is_float else Op.IMul, args[0].type, args, formula)

    def widened(self, value: Instruction, lanes: int, user: Formula) -> Instruction:
        if lanes_of(value.type) == lanes:
            return value
        type = self.module.types.vector(value.type, lanes)
        return self._emit(Op.CompositeConstruct, type, [value] * lanes, user)

    def _emit(
        self, op: int, type: Instruction, args: list[Instruction], formula: Formula
    ) -> Instruction:
        inst = Instruction(op, type, args)
        inst.decorations, inst.location = self.root.decorations, self.root.location
        self.added.setdefault(max(formula.ready, self.start), []).append(inst)
        return inst
