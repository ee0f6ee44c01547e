"""Sums and products as formulas that can be arranged in several ways, and what each way costs."""

from __future__ import annotations

from spvopt.analysis.cost import LOOP_WEIGHT
from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import lanes_of

LEAF: Final = 0
ADD: Final = 1
SUBTRACT: Final = 2
MULTIPLY: Final = 3
NEGATE: Final = 4
RECIPROCAL: Final = 5

# A rank says how often a value must be computed. Each loop that it changes in adds LOOP_RANK.
CONSTANT_RANK: Final = 0
UNIFORM_RANK: Final = 1
VARYING_RANK: Final = 2
LOOP_RANK: Final = 2

_RECIPROCAL_CYCLES: Final = 4
_DEEPEST: Final = 12


class Formula:
    def __init__(self, kind: int, parts: list[Formula], lanes: int, rank: int) -> None:
        self.kind = kind
        self.parts = parts
        self.lanes = lanes
        self.rank = rank
        self.value = NOTHING  # of a leaf
        # The place of its last leaf.
        self.ready: int = max(parts[0].ready, parts[-1].ready) if parts else 0
        self.cycles = 0.0  # of the whole formula, weighted by how often each part runs


class Term:
    """One summand: a product, and whether it is subtracted."""

    def __init__(self, factors: list[Formula], is_negative: bool) -> None:
        self.factors = factors
        self.is_negative = is_negative


def leaf(value: Instruction, rank: int, position: int) -> Formula:
    formula = Formula(LEAF, [], lanes_of(value.type), rank)
    formula.value, formula.ready = value, position
    return formula


class Arranger:
    """Builds formulas over floats, where a product fuses with a sum, or over integers."""

    def __init__(self, is_float: bool) -> None:
        self.is_float = is_float

    def combine(self, kind: int, parts: list[Formula]) -> Formula:
        rank = _joint_rank(parts)
        formula = Formula(kind, parts, max(parts[0].lanes, parts[-1].lanes), rank)
        own = 0 if kind == NEGATE and self.is_float else formula.lanes
        if kind == RECIPROCAL:
            own *= _RECIPROCAL_CYCLES
        elif kind == MULTIPLY and not self.is_float:
            own *= 2
        elif (kind in (ADD, SUBTRACT) and any(self._fuses(part, formula) for part in parts)) or (
            kind in (ADD, SUBTRACT) and self._is_offset(parts[1])
        ):
            own = 0
        formula.cycles = own * self._weight(rank)
        for part in parts:
            formula.cycles += part.cycles
        return formula

    def _fuses(self, part: Formula, total: Formula) -> bool:
        if part.kind == NEGATE:
            part = part.parts[0]
        alike = part.lanes == total.lanes and _depth(part.rank) == _depth(total.rank)
        return self.is_float and part.kind == MULTIPLY and alike and part.rank != CONSTANT_RANK

    def _is_offset(self, formula: Formula) -> bool:
        """An access takes a constant that is added last for free."""
        return not self.is_float and formula.rank == CONSTANT_RANK

    def _weight(self, rank: int) -> float:
        """Most GPUs have a cheaper unit for uniform integers, and some for uniform floats."""
        if rank == CONSTANT_RANK:
            return 0.0
        uniform = 0.9 if self.is_float else 0.5
        return LOOP_WEIGHT ** min(_depth(rank), 8) * (uniform if rank % LOOP_RANK else 1.0)

    def product(self, factors: list[Formula]) -> Formula:
        """By rank; or the scalars first, so that only one step is as wide as a vector."""
        if len(factors) == 1:
            return factors[0]
        ordered = sorted(factors, key=lambda factor: (factor.rank, factor.lanes))
        best = self._chain(ordered)
        scalars = [factor for factor in ordered if factor.lanes == 1]
        if 1 < len(scalars) < len(factors):
            vectors = [factor for factor in ordered if factor.lanes > 1]
            mixed = sorted([self._chain(scalars), *vectors], key=lambda factor: factor.rank)
            other = self._chain(mixed)
            best = other if other.cycles < best.cycles else best
        return best

    def _chain(self, factors: list[Formula]) -> Formula:
        result = factors[0]
        for factor in factors[1:]:
            result = self.combine(MULTIPLY, [result, factor])
        return result

    def total(self, terms: list[Term], depth: int = _DEEPEST) -> Formula:
        """The cheaper of the plain sum and one with a common factor taken out: Horner's form."""
        best = self._sum(terms)
        common = _commonest_factor(terms) if depth else None
        if common is None:
            return best
        inside: list[Term] = []
        outside: list[Term] = []
        for term in terms:
            rest = term.factors.copy()
            if common in rest and len(rest) > 1:
                rest.remove(common)
                inside.append(Term(rest, term.is_negative))
            else:
                outside.append(term)
        factored = Term([common, self.total(inside, depth - 1)], False)
        other = self.total([*outside, factored], depth - 1)
        return other if other.cycles < best.cycles else best

    def _sum(self, terms: list[Term]) -> Formula:
        """Varying terms join in the order in which they arise, so that few are live at once."""
        products = [(self.product(term.factors), term.is_negative) for term in terms]
        products.sort(key=lambda each: _order(each[0]))
        products.sort(key=lambda each: self._is_offset(each[0]))
        result, is_negative = products[0]
        for product, subtracts in products[1:]:
            if is_negative and not subtracts:
                result, is_negative = self.combine(SUBTRACT, [product, result]), False
            else:
                result = self.combine(
                    ADD if subtracts == is_negative else SUBTRACT, [result, product]
                )
        return self.combine(NEGATE, [result]) if is_negative else result


def _depth(rank: int) -> int:
    return max(rank - 1, 0) // LOOP_RANK


def _order(formula: Formula) -> tuple[int, bool, int, int]:
    """A product comes after a plain value of its rank, so that it fuses with the sum."""
    is_varying = formula.rank != CONSTANT_RANK and not formula.rank % LOOP_RANK
    within = formula.ready if is_varying else formula.kind == MULTIPLY
    return _depth(formula.rank), formula.lanes > 1, formula.rank, within


def _joint_rank(parts: list[Formula]) -> int:
    """Of a value computed from these: odd ranks are uniform."""
    rank, varies = CONSTANT_RANK, False
    for part in parts:
        rank = max(rank, part.rank)
        varies = varies or (part.rank != CONSTANT_RANK and not part.rank % LOOP_RANK)
    return rank + 1 if varies and rank % LOOP_RANK else rank


def _commonest_factor(terms: list[Term]) -> Formula | None:
    counts: dict[Formula, int] = {}
    for term in terms:
        if len(term.factors) > 1:
            for factor in dict.fromkeys(term.factors):
                counts[factor] = counts.get(factor, 0) + 1
    best = max(counts, key=lambda factor: (counts[factor], factor.lanes), default=None)
    return best if best is not None and counts[best] > 1 else None
