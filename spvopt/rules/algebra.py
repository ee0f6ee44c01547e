"""Matching and applying the one-line rules."""

from __future__ import annotations

from spvopt.analysis.flow import innermost_loop
from spvopt.analysis.permissions import is_relaxed, is_understood, strictest_decorations
from spvopt.evaluate.floats import from_float
from spvopt.evaluate.operations import evaluate
from spvopt.hints import TYPE_CHECKING
from spvopt.ir.constants import Value, splat_value, value_of
from spvopt.ir.core import NOTHING, Instruction, block_of
from spvopt.ir.float_policy import FAST
from spvopt.ir.types import is_unsigned, lanes_of, scalar_of, width_of
from spvopt.rules import patterns
from spvopt.rules.casts import IGNORES_SIGNEDNESS
from spvopt.rules.merging import is_ordinary, keeps_both
from spvopt.rules.patterns import ANY, CONSTANT, LITERAL, WIDTH, Rule, Term, rules_for
from spvopt.spec.classes import is_constant
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import COMMUTATIVE, FLOAT_COMPARISON, INTEGER_COMPARISON, SHIFT, has

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter


class _Folded:
    def __init__(self, type: Instruction, value: Value) -> None:
        self.type = type
        self.value = value


def apply_algebra(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    rules = rules_for(inst.op)
    if not rules:
        return None
    first, last = _head_of(inst.args[0]), _head_of(inst.args[-1])
    commutes = has(inst.op, COMMUTATIVE)
    for rule in rules:
        if not _fits(rule, first, last) and not (commutes and _fits(rule, last, first)):
            continue
        if _could_match(rule.pattern, inst) and (
            not rule.freedoms or rewriter.permissions.allows(inst, rule.freedoms)
        ):
            result = apply_rule(rewriter, rule, inst)
            if result is not None:
                return result
    return None


def apply_rule(rewriter: Rewriter, rule: Rule, inst: Instruction) -> Instruction | None:
    match = _Match(rewriter, rule, inst)
    for swaps in range(rule.orders):
        if match.attempt(swaps):
            return match.build()
    return None


def _head_of(value: Instruction) -> int:
    return CONSTANT if value.block is None and is_constant(value.op) else value.op


def _fits(rule: Rule, first: int, last: int) -> bool:
    """Two comparisons turn nearly every rule away."""
    return rule.first in (first, ANY) and rule.last in (last, ANY)


def _could_match(pattern: Term, inst: Instruction) -> bool:
    """Whether the opcodes fit. Unlike a match, this allocates nothing."""
    args = inst.args
    for at, term in enumerate(pattern.args):
        if not _has_shape(term, args[at]) and not (
            pattern.swap_bit and _has_shape(term, args[1 - at])
        ):
            return False
    if len(args) == 2 and pattern.args[0].op == ANY and pattern.args[1].op == ANY:
        return pattern.args[0].letter != pattern.args[1].letter or args[0] is args[1]
    return True


def _has_shape(term: Term, value: Instruction) -> bool:
    if not _has_head(term, value):
        return False
    return term.op < 0 or _could_match(term, value)


def _has_head(term: Term, value: Instruction) -> bool:
    if term.op >= 0:
        return value.op == term.op
    if term.op == LITERAL:
        return value.block is None and _is_literal(term, value)
    return term.op == ANY or is_constant(value.op)


def _is_literal(term: Term, value: Instruction) -> bool:
    bits = splat_value(value)
    if bits < 0 or term.is_boolean != (scalar_of(value.type).op == Op.TypeBool):
        return False
    return bits == 0 if term.number == 0.0 else bits == _bits_of(term, value.type)


def _bits_of(term: Term, type: Instruction) -> int:
    """-1 for any but zero, if the type is a float of an encoding other than IEEE's."""
    scalar, number = scalar_of(type), term.number
    if scalar.op != Op.TypeFloat or number == 0.0:
        return int(number) if number >= 0.0 else (1 << width_of(scalar)) + int(number)
    if len(scalar.literals) > 1:
        return -1
    width = scalar.literals[0]
    if width not in term.float_bits:
        term.float_bits[width] = from_float(number, width)
    return term.float_bits[width]


class _Match:
    def __init__(self, rewriter: Rewriter, rule: Rule, root: Instruction) -> None:
        self.rewriter = rewriter
        self.rule = rule
        self.root = root
        self.bound: list[Instruction] = []
        self.inner: list[Instruction] = []
        self.swaps = 0

    def attempt(self, swaps: int) -> bool:
        self.bound = [NOTHING] * len(patterns.LETTERS)
        self.inner = []
        self.swaps = swaps
        if not self._match_operands(self.rule.pattern, self.root):
            return False
        if self.rule.alike:
            for value in self.bound:
                if value is not NOTHING and lanes_of(value.type) != lanes_of(self.root.type):
                    return False
        for condition in self.rule.conditions:
            folded = self._fold(condition, NOTHING)
            if (
                folded is None
                or folded.value == 0
                or (isinstance(folded.value, tuple) and 0 in folded.value)
            ):
                return False
        for holds, first, last in self.rule.predicates:
            if not holds(self.rewriter, self.bound[first], self.bound[last]):
                return False
        if not self._folds(self.rule.result) or self._negates_unsigned(self.rule.result):
            return False
        return not self.rule.freedoms or self.rewriter.may_take(self.rule.freedoms, self.root)

    def _match_operands(self, term: Term, inst: Instruction) -> bool:
        if term.swap_bit & self.swaps:
            return self._match(term.args[0], inst.args[1]) and self._match(
                term.args[1], inst.args[0]
            )
        for at, operand in enumerate(term.args):
            if not self._match(operand, inst.args[at]):
                return False
        return True

    def _match(self, term: Term, value: Instruction) -> bool:
        if not _has_head(term, value):
            return False
        if term.op == LITERAL:
            return True
        if term.op < 0:
            if self.bound[term.letter] is NOTHING:
                self.bound[term.letter] = value
            return self.bound[term.letter] is value
        if self.rule.once and (
            value.uses > 1
            or innermost_loop(block_of(value)) is not innermost_loop(block_of(self.root))
        ):
            return False
        if value.decorations:
            if not is_understood(value) or not self.rewriter.permissions.allows(
                value, self.rule.freedoms
            ):
                return False
        self.inner.append(value)
        return self._match_operands(term, value)

    def _folds(self, term: Term) -> bool:
        """Whether every constant part of the result has a value, and one that is safe to use."""
        if term.op < 0:
            return True
        if not all(self._folds(arg) for arg in term.args):
            return False
        # a*b + a*c merges constants too, if b and c happen to be such.
        if not term.is_constant and not (
            term.op in (Op.FAdd, Op.FSub) and self._is_bound_constant(term)
        ):
            return True
        folded = self._fold(term, NOTHING)
        if folded is None or scalar_of(folded.type).op != Op.TypeFloat:
            return folded is not None
        if not is_ordinary(term.op, folded.value, folded.type, is_relaxed(self.root)):
            return False
        if len(term.args) != 2:
            return True
        shared = self._operand_type(term)
        first, second = self._fold(term.args[0], shared), self._fold(term.args[1], shared)
        assert first is not None and second is not None
        width = width_of(folded.type)
        return keeps_both(term.op, first.value, second.value, width) or self.rewriter.may_take(
            FAST, self.root
        )

    def _negates_unsigned(self, term: Term) -> bool:
        """WGSL has no such operation."""
        return term.op == Op.SNegate and not term.is_constant and is_unsigned(self.root.type)

    def _is_bound_constant(self, term: Term) -> bool:
        if term.op == ANY:
            return is_constant(self.bound[term.letter].op)
        return all(self._is_bound_constant(arg) for arg in term.args)

    def _type_of(self, term: Term) -> Instruction:
        """NOTHING for a literal, which takes the type of its neighbours."""
        if term.op < 0:
            return self.bound[term.letter].type if term.op in (ANY, CONSTANT) else NOTHING
        type = self._operand_type(term)
        if has(term.op, INTEGER_COMPARISON | FLOAT_COMPARISON):
            types = self.rewriter.module.types
            return types.vector(types.boolean(), lanes_of(type))
        return scalar_of(type) if term.op == Op.Dot else type

    def _operand_type(self, term: Term) -> Instruction:
        for arg in term.args[1:] if term.op == Op.Select else term.args:
            type = self._type_of(arg)
            if type is not NOTHING:
                return type
        return NOTHING

    def _literal(self, term: Term, type: Instruction) -> int:
        return width_of(self.root.type) if term.op == WIDTH else _bits_of(term, type)

    def _fold(self, term: Term, type: Instruction) -> _Folded | None:
        value: Value | None
        if term.op in (ANY, CONSTANT):
            type = self.bound[term.letter].type
            value = value_of(self.bound[term.letter])
        elif term.op < 0:
            bits = self._literal(term, type)
            value = (bits,) * lanes_of(type) if type.op == Op.TypeVector else bits
        else:
            shared, type = self._operand_type(term), self._type_of(term)
            is_shift = has(term.op, SHIFT)
            operands: list[_Folded] = []
            for arg in term.args:
                operand = self._fold(arg, shared)
                if operand is None or (width_of(operand.type) != width_of(shared) and not is_shift):
                    return None
                operands.append(operand)
            value = evaluate(term.op, type, [o.type for o in operands], [o.value for o in operands])
        return None if value is None else _Folded(type, value)

    def build(self) -> Instruction:
        rewriter = self.rewriter
        if self.inner and (rewriter.decorations or any(inst.decorations for inst in self.inner)):
            rewriter.decorations = strictest_decorations([self.root, *self.inner])
        return rewriter.as_type(self._build(self.rule.result, self.root.type, True), self.root.type)

    def _build(self, term: Term, type: Instruction, is_root: bool) -> Instruction:
        constants = self.rewriter.module.constants
        if term.op in (ANY, CONSTANT):
            return self.bound[term.letter]
        if term.op < 0:
            return constants.splat(type, self._literal(term, type))
        if term.is_constant:
            folded = self._fold(term, NOTHING)
            assert folded is not None
            return constants.of_value(folded.type, folded.value)
        shared = self._operand_type(term)
        args = [self._build(arg, shared, False) for arg in term.args]
        type = type if is_root else self._type_of(term)
        if scalar_of(shared).op == Op.TypeInt and not IGNORES_SIGNEDNESS[term.op]:
            return self._build_with_signedness(term.op, type, args)
        return self.rewriter.make(term.op, type, args)

    def _build_with_signedness(
        self, op: int, type: Instruction, args: list[Instruction]
    ) -> Instruction:
        """With the types of the matched operation that it stands for; casts.py says why."""
        compares = has(op, INTEGER_COMPARISON)
        model = self.root
        for inst in self.inner:
            if model.op != op and (inst.op == op or (compares and model.op == Op.LogicalNot)):
                model = inst
        wanted = model.args[0].type if compares else model.type
        for at in range(op == Op.Select, 1 if has(op, SHIFT) else len(args)):
            args[at] = self.rewriter.as_type(args[at], wanted)
        return self.rewriter.make(op, type if compares else wanted, args)
