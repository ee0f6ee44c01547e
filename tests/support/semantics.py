"""What each opcode of the one-line rules means, as z3 terms. It shares no code with spvopt."""

import itertools
import operator
from functools import reduce

import z3

from spvopt.rules.patterns import ANY, CONSTANT, LETTERS, LITERAL, WIDTH
from spvopt.spec.opcodes import Glsl, Op

NAMES = {op: name for names in (Op, Glsl) for name, op in vars(names).items() if name[0] != "_"}
BOOLEAN, SCALAR, VECTOR, MATRIX = "boolean", "scalar", "vector", "matrix"

INTEGER = {
    "IAdd": operator.add, "ISub": operator.sub, "IMul": operator.mul, "SNegate": operator.neg,
    "UDiv": z3.UDiv, "SDiv": operator.truediv, "UMod": z3.URem, "SRem": z3.SRem,
    "SMod": operator.mod, "BitwiseAnd": operator.and_, "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor, "Not": operator.invert, "ShiftLeftLogical": operator.lshift,
    "ShiftRightLogical": z3.LShR, "ShiftRightArithmetic": operator.rshift,
    "BitReverse": lambda x: z3.Concat(*[z3.Extract(at, at, x) for at in range(x.size())]),
    "BitCount": lambda x: sum(z3.LShR(x, at) & 1 for at in range(x.size())),
    "SAbs": lambda x: z3.If(x < 0, -x, x),
    "UMin": lambda x, y: z3.If(z3.ULT(y, x), y, x), "UMax": lambda x, y: z3.If(z3.ULT(x, y), y, x),
    "SMin": lambda x, y: z3.If(y < x, y, x), "SMax": lambda x, y: z3.If(x < y, y, x),
    "UClamp": lambda x, low, high: INTEGER["UMin"](INTEGER["UMax"](x, low), high),
    "SClamp": lambda x, low, high: INTEGER["SMin"](INTEGER["SMax"](x, low), high),
}  # fmt: skip
INTEGER_TESTS = {
    "IEqual": operator.eq, "INotEqual": operator.ne,
    "ULessThan": z3.ULT, "ULessThanEqual": z3.ULE, "UGreaterThan": z3.UGT,
    "UGreaterThanEqual": z3.UGE, "SLessThan": operator.lt, "SLessThanEqual": operator.le,
    "SGreaterThan": operator.gt, "SGreaterThanEqual": operator.ge,
}  # fmt: skip
PREDICATES = {
    "ult": z3.ULT, "ule": z3.ULE, "slt": operator.lt, "sle": operator.le, "differ": operator.ne,
    "natural": lambda x, _: x >= 0, "within": lambda x, mask: x & ~mask == 0,
    "disjoint": lambda x, y: x & y == 0, "above": lambda x, y: z3.ULE(y, (x & -x) - 1),
    "unpoisoned": lambda x, _: True, "wide": lambda x, _: True,
}  # fmt: skip
LOGIC = {
    "LogicalAnd": z3.And, "LogicalOr": z3.Or, "LogicalNot": z3.Not,
    "LogicalEqual": operator.eq, "LogicalNotEqual": operator.ne,
}  # fmt: skip
ORDERS = {
    "Equal": lambda x, y: z3.And(x <= y, x >= y), "NotEqual": lambda x, y: z3.Or(x < y, x > y),
    "LessThan": operator.lt, "LessThanEqual": operator.le,
    "GreaterThan": operator.gt, "GreaterThanEqual": operator.ge,
}  # fmt: skip
# The shapes of the result and of each operand, where they differ.
SHAPES = {
    "VectorTimesScalar": (VECTOR, VECTOR, SCALAR), "Dot": (SCALAR, VECTOR, VECTOR),
    "Length": (SCALAR, VECTOR), "Distance": (SCALAR, VECTOR, VECTOR), "Normalize": (VECTOR, VECTOR),
    "Transpose": (MATRIX, MATRIX), "MatrixTimesVector": (VECTOR, MATRIX, VECTOR),
    "VectorTimesMatrix": (VECTOR, VECTOR, MATRIX),
}  # fmt: skip


def names_in(term):
    return {NAMES[term.op]}.union(*map(names_in, term.args)) if term.op >= 0 else set()


def is_float_rule(rule):
    return bool(names_in(rule.pattern) - {*INTEGER, *INTEGER_TESTS, *LOGIC, "Select"})


def shape_of(term):
    if term.op < 0:
        logical = term.is_boolean or (term.op == ANY and LETTERS[term.letter] in "pq")
        return BOOLEAN if logical else SCALAR
    name = NAMES[term.op]
    if name in LOGIC or name in INTEGER_TESTS or name.startswith(("FOrd", "FUnord")):
        return BOOLEAN
    if name == "Select":
        return shape_of(term.args[1])
    if name in SHAPES:
        return SHAPES[name][0]
    return VECTOR if VECTOR in map(shape_of, term.args) else SCALAR


def lanes(value):
    return [lane for part in value for lane in lanes(part)] if isinstance(value, list) else [value]


def lanewise(function, *operands):
    if isinstance(operands[0], list):
        return [lanewise(function, *lane) for lane in zip(*operands, strict=True)]
    return function(*operands)


class Model:
    """Translates terms. A vector is a list of two lanes, and a matrix one of two columns."""

    def __init__(self, sort):
        self.sort = sort
        self.letters = {}
        # z3's own fresh names count up through the process, and its effort depends on them.
        self.names = (f"v{number}" for number in itertools.count())
        self.defined = []  # what must hold for the terms so far to have a value
        self.defined_constants = []  # the same for those of constants alone, which are folded
        self.computed = []
        self.facts = []

    def value(self, term, shape):
        if term.op in (ANY, CONSTANT):
            if term.letter not in self.letters:
                sort = z3.BoolSort() if shape == BOOLEAN else self.sort
                self.letters[term.letter] = self._filled(
                    shape, lambda: z3.Const(next(self.names), sort)
                )
            return self.letters[term.letter]
        if term.op == WIDTH:
            return self.sort.cast(self.sort.size())
        if term.op == LITERAL:
            if term.is_boolean:
                return z3.BoolVal(bool(term.number))
            number = int(term.number) if z3.is_bv_sort(self.sort) else term.number
            return self._filled(shape, lambda: self._number(number))
        name = NAMES[term.op]
        shapes = self._operand_shapes(name, shape, len(term.args))
        operands = [self.value(*operand) for operand in zip(term.args, shapes, strict=True)]
        known = len(self.defined)
        result = self._apply(name, operands)
        if term.is_constant:
            self.defined_constants += self.defined[known:]
        self.computed += lanes(result)
        return result

    def _number(self, number):
        return (
            z3.FPVal(number, None, self.sort)
            if z3.is_fp_sort(self.sort)
            else self.sort.cast(number)
        )

    def _filled(self, shape, make):
        if shape in (VECTOR, MATRIX):
            return [self._filled(VECTOR if shape == MATRIX else SCALAR, make) for _ in range(2)]
        return make()

    def _operand_shapes(self, name, shape, count):
        if name == "Select":
            return [BOOLEAN, shape, shape]
        if name in SHAPES:
            return SHAPES[name][1:]
        return [SCALAR if shape == BOOLEAN and name not in LOGIC else shape] * count

    def _apply(self, name, operands):
        if name == "Select":
            return z3.If(*operands)
        if name in INTEGER:
            self._require_integers(name, *operands)
        for table in (INTEGER, INTEGER_TESTS, LOGIC):
            if name in table:
                return table[name](*operands)
        if name.startswith("FOrd"):
            return ORDERS[name.removeprefix("FOrd")](*operands)
        if name.startswith("FUnord"):
            unordered = [z3.fpIsNaN(x) for x in operands if z3.is_fp(x)]
            return z3.Or(*unordered, ORDERS[name.removeprefix("FUnord")](*operands))
        if name in SHAPES:
            return self._linear(name, *operands)
        return lanewise(lambda *lane: self._float(name, *lane), *operands)

    def _require_integers(self, name, x, y=None, z=None):
        if name.startswith("Shift"):
            self.defined.append(z3.ULT(y, x.size()))
        if name in ("UDiv", "UMod", "SDiv", "SRem", "SMod"):
            self.defined.append(y != 0)
        if name in ("SDiv", "SRem", "SMod"):
            self.defined.append(z3.Or(x != 1 << x.size() - 1, y != -1))
        if name.endswith("Clamp"):
            self.defined.append(z3.ULE(y, z) if name == "UClamp" else y <= z)

    def _linear(self, name, x, y=None):
        def dot(one, other):
            return reduce(operator.add, lanewise(operator.mul, one, other))

        def length(vector):
            return self._float("Sqrt", dot(vector, vector))

        def rows():
            return [list(row) for row in zip(*x, strict=True)]

        return {
            "VectorTimesScalar": lambda: [lane * y for lane in x],
            "Dot": lambda: dot(x, y),
            "Length": lambda: length(x),
            "Distance": lambda: length(lanewise(operator.sub, x, y)),
            "Normalize": lambda: [self._float("FDiv", lane, length(x)) for lane in x],
            "Transpose": rows,
            "MatrixTimesVector": lambda: [dot(row, y) for row in rows()],
            "VectorTimesMatrix": lambda: [dot(x, column) for column in y],
        }[name]()

    def _float(self, name, x, y=None, z=None):
        ieee, one = z3.is_fp(x), self._number(1)
        if name == "FDiv" and not ieee:
            self.defined.append(y != 0)
        if name == "FClamp":
            self.defined.append(y <= z)
        if name == "Pow":
            self.defined.append(x > 0)
            return self._float("Sqrt", x) if z3.eq(y, z3.RealVal(0.5)) else x**y
        if name == "Sqrt" and not ieee:
            root = z3.Function("sqrt", self.sort, self.sort)(x)
            self.defined.append(x >= 0)
            self.facts.append(z3.Implies(x >= 0, z3.And(root >= 0, root * root == x)))
            return root
        return {
            "FNegate": lambda: -x,
            "FAdd": lambda: x + y,
            "FSub": lambda: x - y,
            "FMul": lambda: x * y,
            "FDiv": lambda: x / y,
            "Fma": lambda: x * y + z,
            "FMix": lambda: x * (one - z) + y * z,
            "FAbs": lambda: z3.fpAbs(x) if ieee else z3.If(x < 0, -x, x),
            "FMin": lambda: z3.If(y < x, y, x),
            "FMax": lambda: z3.If(x < y, y, x),
            "FClamp": lambda: self._float("FMin", self._float("FMax", x, y), z),
            "Floor": lambda: z3.fpRoundToIntegral(z3.RTN(), x) if ieee else z3.ToReal(z3.ToInt(x)),
            "Ceil": lambda: z3.fpRoundToIntegral(z3.RTP(), x),
            "Trunc": lambda: z3.fpRoundToIntegral(z3.RTZ(), x),
            "Fract": lambda: x - self._float("Floor", x),
            "Sqrt": lambda: z3.fpSqrt(z3.RNE(), x),
            "InverseSqrt": lambda: self._float("FDiv", one, self._float("Sqrt", x)),
            "Exp2": lambda: z3.RealVal(2) ** x,
        }[name]()
