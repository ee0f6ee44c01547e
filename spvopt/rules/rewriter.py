"""Folds, rewrites and numbers one instruction at a time, and whatever a rule makes in turn."""

from __future__ import annotations

from spvopt.analysis.permissions import Permissions, is_understood
from spvopt.analysis.ranges import Ranges
from spvopt.analysis.sensitivity import Sensitivity
from spvopt.evaluate.operations import can_evaluate, evaluate
from spvopt.hints import Final
from spvopt.ir.annotations import only
from spvopt.ir.constants import Value, value_of
from spvopt.ir.core import NO_ANNOTATIONS, NOTHING, Annotation, Block, Instruction, Location
from spvopt.ir.float_policy import BY_USES, FINITE, NO_FLUSH, UNSAFE
from spvopt.ir.module import Module
from spvopt.ir.types import is_numeric, lanes_of, scalar_of, type_at
from spvopt.rules import casts, composites, vectors
from spvopt.rules.algebra import apply_algebra
from spvopt.rules.numbering import Numbering
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import LANEWISE, has

# A rule's result is simplified at once, to this depth. The next walk takes up the rest.
_DEEPEST: Final = 12


def fold(
    inst: Instruction, operands: list[Instruction], module: Module, permissions: Permissions
) -> Instruction | None:
    """The constant that `inst` gives for these operands, if they are constants and define it."""
    values: list[Value] = []
    for operand in operands:
        value = value_of(operand) if operand.block is None else None
        if value is None:
            return None
        values.append(value)
    if not values or not can_evaluate(inst.op) or not permissions.can_fold(inst):
        return None
    if not is_numeric(inst.type) and (
        inst.type.op != Op.TypeStruct or inst.op == Op.CompositeConstruct
    ):
        return None
    result = evaluate(inst.op, inst.type, [o.type for o in operands], values, inst.literals)
    return None if result is None else module.constants.of_value(inst.type, result)


class Rewriter:
    def __init__(
        self, module: Module, permissions: Permissions, numbering: Numbering | None, rules: bool
    ) -> None:
        self.module = module
        self.permissions = permissions
        self.numbering = numbering
        self.rules = rules
        # New instructions go to the end of `block`, and take these from the one that they replace.
        self.block = Block()
        self.location: Location | None = None
        self.decorations: list[Annotation] = NO_ANNOTATIONS
        self.sensitivity: Sensitivity | None = None
        self.ranges: Ranges = Ranges()
        self._original = NOTHING
        self._depth = 0

    def simplify(self, inst: Instruction) -> Instruction:
        """What can stand for an instruction that is about to be appended to `block`."""
        self._original = inst
        self.location = inst.location
        self.decorations = inst.decorations
        if inst.decorations:
            self.decorations = [d for d in inst.decorations if _is_inherited(d.kind)]
        return self._simplest(inst)

    def make(
        self, op: int, type: Instruction, args: list[Instruction], literals: tuple[int, ...] = ()
    ) -> Instruction:
        """The simplest value that computes this, appended to `block` if it is new."""
        inst = Instruction(op, type, args, literals)
        inst.block = self.block
        inst.location = self.location
        inst.decorations = self.decorations
        self._depth += 1
        simplest = self._simplest(inst)
        self._depth -= 1
        if simplest is inst:
            self.block.body.append(inst)
            for arg in args:
                arg.uses += 1
        return simplest

    def extract(self, composite: Instruction, *path: int) -> Instruction:
        if not path:
            return composite
        return self.make(Op.CompositeExtract, type_at(composite.type, path), [composite], path)

    def as_type(self, value: Instruction, type: Instruction) -> Instruction:
        """An integer operand may differ from the result in signedness."""
        return value if value.type is type else self.make(Op.Bitcast, type, [value])

    def may_take(self, freedoms: int, inst: Instruction) -> bool:
        """Whether the policy, the instruction and the users of its value all grant these."""
        if not self.permissions.allows(inst, freedoms):
            return False
        if self.sensitivity is None or not freedoms & ~(NO_FLUSH | FINITE):
            return True
        withheld = self.sensitivity.withheld_from(self._original)
        if not withheld & UNSAFE and self.permissions.allows(inst, UNSAFE):
            return True  # only Position binds under --fast-math
        return not freedoms & withheld

    def _simplest(self, inst: Instruction) -> Instruction:
        if self.rules and self._depth < _DEEPEST and inst.args and inst.op != Op.Load:
            if not inst.decorations or is_understood(inst):
                rewritten = self._rewrite(inst)
                if rewritten is not None:
                    return rewritten
        return inst if self.numbering is None else self.numbering.find(inst, self.block)

    def _rewrite(self, inst: Instruction) -> Instruction | None:
        op = inst.op
        if op == Op.CopyObject:
            return inst.args[0] if inst.args[0].type is inst.type else None
        if not self.permissions.can_compute(inst.type):
            return None
        result: Instruction | None = None
        if inst.args[0].block is None and inst.args[-1].block is None:
            result = fold(inst, inst.args, self.module, self.permissions)
        elif inst.args[0].op == Op.Select or inst.args[-1].op == Op.Select:
            result = self._fold_both_ways(inst)
        if result is None:
            result = self._by_shape(inst)
        if result is None and is_numeric(inst.type):
            result = apply_algebra(self, inst)
        return result

    def _fold_both_ways(self, inst: Instruction) -> Instruction | None:
        """(p ? 1 : 2) + 3  ->  p ? 4 : 5"""
        select = inst.args[0] if inst.args[0].op == Op.Select else inst.args[-1]
        if not has(inst.op, LANEWISE) or lanes_of(select.type) != lanes_of(inst.type):
            return None
        if select.decorations or (select.uses > 1 and scalar_of(inst.type).op != Op.TypeBool):
            return None
        if scalar_of(select.type).op == Op.TypeFloat and not self.may_take(BY_USES, inst):
            return None
        sides: list[Instruction] = []
        for side in select.args[1:]:
            operands = [side if arg is select else arg for arg in inst.args]
            folded = fold(inst, operands, self.module, self.permissions)
            if folded is None:
                return None
            sides.append(folded)
        self.decorations = only(self.decorations, Decoration.RelaxedPrecision)
        return self.make(Op.Select, inst.type, [select.args[0], *sides])

    def _by_shape(self, inst: Instruction) -> Instruction | None:
        """The rules that do not fit on a line."""
        op = inst.op
        if casts.IGNORES_SIGNEDNESS[op]:
            return casts.skip_casts(self, inst)
        if op == Op.CompositeExtract:
            return composites.simplify_extract(self, inst)
        if op == Op.CompositeInsert:
            return composites.simplify_insert(self, inst)
        if op == Op.CompositeConstruct:
            return composites.simplify_construct(self, inst)
        if op == Op.VectorShuffle:
            return vectors.rebuild_vector(self, inst)
        if op in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
            return composites.simplify_dynamic_lane(self, inst)
        if op == Op.CopyLogical:
            return composites.simplify_logical_copy(self, inst)
        if op == Op.Select:
            return vectors.simplify_select(self, inst)
        if op == Op.FMul:
            return vectors.simplify_product(self, inst)
        if op == Op.Dot:
            return vectors.simplify_dot(self, inst)
        if op == Op.Bitcast:
            return casts.simplify_bitcast(self, inst)
        if op in (Op.UConvert, Op.SConvert, Op.FConvert):
            return casts.simplify_resize(self, inst)
        if op == Op.Image and inst.args[0].op == Op.SampledImage:
            image = inst.args[0].args[0]
            return image if image.type is inst.type else None
        return None


def _is_inherited(kind: int) -> bool:
    """A promise of no overflow holds for one operation only, and NonUniform goes by replacement."""
    return kind in (
        Decoration.RelaxedPrecision,
        Decoration.NoContraction,
        Decoration.FPFastMathMode,
    )
