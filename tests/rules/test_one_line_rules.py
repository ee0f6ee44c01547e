"""Every one-line rule fires, gives valid code, and computes what it replaces."""

import math

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import spvopt
from spvopt.analysis.permissions import Permissions
from spvopt.binary.reader import read_module
from spvopt.evaluate.floats import fraction_bits, from_float, to_float
from spvopt.evaluate.operations import evaluate
from spvopt.ir.constants import value_of
from spvopt.ir.core import Function, Instruction
from spvopt.ir.float_policy import FAST, STRICT
from spvopt.ir.types import lanes_of, scalar_of, width_of
from spvopt.passes.finish import finish_module, write_module
from spvopt.rules.algebra import apply_algebra, apply_rule
from spvopt.rules.patterns import ANY, CONSTANT, LETTERS, LITERAL, RULE_TEXTS, Rule, rules_for
from spvopt.rules.rewriter import Rewriter
from spvopt.spec.opcodes import Glsl, Op
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

RULES = [rule for op in RULE_TEXTS for rule in rules_for(op)]
LIBRARY = spvopt.assemble(
    "".join(f"OpCapability {name}\n" for name in ["Shader", "Linkage", "Int8", "Int16", "Int64"])
    + "OpCapability Float16\nOpCapability Float64\nOpMemoryModel Logical GLSL450"
)
ATTEMPTS = 1000  # to draw operands that fit a pattern and meet its conditions
INPUTS = 4

SHIFTS = range(Op.ShiftRightLogical, Op.ShiftLeftLogical + 1)
INTEGER_TESTS = range(Op.IEqual, Op.SLessThanEqual + 1)
FLOAT_TESTS = range(Op.FOrdEqual, Op.FUnordGreaterThanEqual + 1)
LOGIC = range(Op.LogicalEqual, Op.LogicalNot + 1)
INTEGER_MATH = {
    Op.SNegate, Op.IAdd, Op.ISub, Op.IMul, Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod, Glsl.SAbs,
    Glsl.UMin, Glsl.UMax, Glsl.SMin, Glsl.SMax, Glsl.UClamp, Glsl.SClamp,
    *range(Op.ShiftRightLogical, Op.BitCount + 1),
}  # fmt: skip
TO_SCALAR = (Op.Dot, Glsl.Length, Glsl.Distance)
TO_VECTOR = (Op.VectorTimesScalar, Op.MatrixTimesVector, Op.VectorTimesMatrix)


class MisfitError(Exception):
    """The types that were drawn do not fit the pattern."""


def is_inexact(rule):
    return bool(rule.freedoms & ~STRICT)


def opcodes_in(term):
    return {term.op}.union(*map(opcodes_in, term.args))


def shift_amounts(term):
    """The letters that are defined only below the width."""
    own = {term.args[1].letter} if term.op in SHIFTS and term.args[1].op == CONSTANT else set()
    return own.union(*map(shift_amounts, term.args))


def shapes_of(rule):
    """Each width, as a scalar and as a vector, as far as the pattern's opcodes allow."""
    ops = opcodes_in(rule.pattern)
    widths = [8, 16, 32, 64] if ops & {*INTEGER_MATH, *INTEGER_TESTS} else [16, 32, 64]
    if Glsl.Pow in ops:
        widths.remove(64)
    if "wide(" in rule.text:
        widths.remove(16)
    lanes = [1] if ops & {*TO_SCALAR} else [3] if ops & {*TO_VECTOR, Op.Transpose} else [1, 3]
    return [(width, count) for width in widths for count in lanes]


def draw_value(random, type, well_scaled, below=None):
    if type.op in (Op.TypeVector, Op.TypeMatrix):
        members = [
            draw_value(random, type.args[0], well_scaled, below) for _ in range(type.literals[0])
        ]
        return tuple(members if random.random() < 0.3 else members[:1] * len(members))
    width = width_of(type)
    if type.op == Op.TypeFloat:
        size = random.randint(4, 31) / 8
        if not well_scaled and random.random() < 0.5:
            size = random.choice([0.0, math.inf, math.nan, to_float(1, width), 60000.0])
        return from_float(random.choice([size, -size]), width)
    if below:
        return random.randrange(below)
    power, small = 1 << random.randrange(width), random.randrange(9)
    edge = 1 << width - 1
    choices = [small, small, power, power - 1, -power, -small, edge, edge - 1, width - small]
    return random.choice([*choices, random.getrandbits(width)]) % (1 << width)


class Instance:
    """A function that computes a rule's pattern from its parameters."""

    def __init__(self, module, rule, width, lanes, random):
        self.module, self.rule, self.width, self.random = module, rule, width, random
        self.letters = {}
        self.amounts = shift_amounts(rule.pattern)
        self.function = Function(module.types.void(), [], (0,))
        self.block = self.function.new_block()
        self.root = self.build(rule.pattern, self.result_type(rule.pattern, lanes))

    def integer(self, lanes, width=None):
        types = self.module.types
        return types.vector(types.integer(width or self.width, self.random.random() < 0.4), lanes)

    def floating(self, lanes):
        return self.module.types.vector(self.module.types.floating(self.width), lanes)

    def boolean(self, lanes):
        return self.module.types.vector(self.module.types.boolean(), lanes)

    def matrix(self, rows, columns):
        return self.module.types.get(Op.TypeMatrix, [self.floating(rows)], (columns,))

    def result_type(self, term, lanes):
        if term.op == Op.Select:
            arm = term.args[1]
            logical = arm.is_boolean or (arm.op == ANY and LETTERS[arm.letter] in "pq")
            return self.boolean(lanes) if logical else self.integer(lanes)
        if term.op in LOGIC or term.op in INTEGER_TESTS or term.op in FLOAT_TESTS:
            return self.boolean(lanes)
        if term.op == Op.Transpose:
            return self.matrix(lanes, 2)
        return self.integer(lanes) if term.op in INTEGER_MATH else self.floating(lanes)

    def operand_types(self, term, type):
        """Each a type, and whether an integer of the other signedness would do as well."""
        op, lanes, count = term.op, lanes_of(type), len(term.args)
        if op in (Op.UDiv, Op.UMod) and scalar_of(type).literals[1]:
            raise MisfitError
        if op in SHIFTS:
            amount = self.integer(lanes, self.random.choice([self.width, self.width, 8, 32]))
            return [(self.integer(lanes), True), (amount, True)]
        if op in INTEGER_TESTS or op in INTEGER_MATH - {Op.UDiv, Op.UMod, Op.BitReverse}:
            return [(self.integer(lanes), True) for _ in range(count)]
        if op == Op.Select:
            types = [self.boolean(self.random.choice([1, lanes])), type, type]
        elif op in FLOAT_TESTS or op in TO_SCALAR:
            types = [self.floating(3 if op in TO_SCALAR else lanes)] * count
        elif op == Op.VectorTimesScalar:
            types = [type, self.floating(1)]
        elif op == Op.MatrixTimesVector:
            types = [self.matrix(lanes, 2), self.floating(2)]
        elif op == Op.VectorTimesMatrix:
            types = [self.floating(2), self.matrix(2, lanes)]
        elif op == Op.Transpose:
            types = [self.matrix(type.literals[0], lanes_of(type.args[0]))]
        else:
            types = [type] * count
        return [(type, False) for type in types]

    def build(self, term, type, any_sign=False):
        constants = self.module.constants
        if term.op == LITERAL:
            is_float = scalar_of(type).op == Op.TypeFloat
            bits = from_float(term.number, self.width) if is_float else int(term.number)
            return constants.splat(type, bits)
        if term.op >= 0:
            wanted = zip(term.args, self.operand_types(term, type), strict=True)
            args = [self.build(arg, *typing) for arg, typing in wanted]
            if term.swap_bit and self.random.random() < 0.5:
                args.reverse()
            return self.block.append(Instruction(term.op, type, args))
        if term.letter not in self.letters:
            if term.op == ANY:
                value = Instruction(Op.FunctionParameter, type, [])
                self.function.parameters.append(value)
                if term.letter in [x for _, *letters in self.rule.predicates for x in letters]:
                    value = self.bounded(value)
            else:
                below = self.width if term.letter in self.amounts else None
                value = constants.of_value(
                    type, draw_value(self.random, type, is_inexact(self.rule), below)
                )
            self.letters[term.letter] = value
        value = self.letters[term.letter]
        if value.type is not type and not any_sign:
            raise MisfitError
        return value

    def bounded(self, value):
        """Predicates on ranges hold only of a value that something is known about."""
        constants = self.module.constants
        if scalar_of(value.type).op == Op.TypeFloat:
            return value
        if scalar_of(value.type).op == Op.TypeBool:
            return constants.splat(value.type, self.random.randrange(2))
        mask = self.random.choice([1, 3, 3, 12, 0x30, -16])
        for op, number in ((Op.BitwiseAnd, mask), (Op.BitwiseOr, self.random.choice([0, 0, 16]))):
            args = [value, constants.splat(value.type, number)]
            value = self.block.append(Instruction(op, value.type, args))
        return value

    def rewriter(self, strict=False):
        rewriter = Rewriter(
            self.module, Permissions(self.module, STRICT if strict else FAST), None, rules=False
        )
        rewriter.block = self.block
        return rewriter

    def add_to_module(self, result):
        function = self.function
        function.type = self.root.type
        signature = [parameter.type for parameter in function.parameters]
        function.args = [self.module.types.function(function.type, signature)]
        self.block.end_with(Op.ReturnValue, [result])
        self.module.functions.append(function)

    def draw_input(self, type, well_scaled):
        """Often one of the rule's constants or its neighbour, where a wrong bound would show."""
        constants = [
            value
            for inst in self.block.body
            for arg in inst.args
            if (value := value_of(arg)) is not None
            and (lanes_of(arg.type), width_of(arg.type)) == (lanes_of(type), width_of(type))
            and scalar_of(arg.type).op == scalar_of(type).op
        ]
        if well_scaled or not constants or self.random.random() < 0.4:
            return draw_value(self.random, type, well_scaled)
        return self.neighbour(self.random.choice(constants), width_of(type))

    def neighbour(self, value, width):
        if isinstance(value, tuple):
            return tuple(self.neighbour(lane, width) for lane in value)
        return (value + self.random.choice([-1, 0, 0, 1])) % (1 << width)

    def check_equal(self, result, within_rounding):
        """Returns for how many inputs the original is defined."""
        defined = 0
        for _ in range(INPUTS):
            values = {
                parameter: self.draw_input(parameter.type, within_rounding)
                for parameter in self.function.parameters
            }
            expected = run(self.root, values)
            if expected is None:
                continue
            defined += 1
            if not within_rounding:
                assert run(result, values) == expected, values.values()
                continue
            largest = max(abs(n) for value in values.values() for n in self.numbers(value))
            error = 8 * max(largest, 1) / 2 ** fraction_bits(self.width)
            actual = run(result, values)
            assert actual is not None
            assert self.numbers(actual) == pytest.approx(self.numbers(expected), abs=error)
        return defined

    def numbers(self, value):
        if isinstance(value, int):
            return [to_float(value, self.width)]
        return [number for member in value for number in self.numbers(member)]


def run(inst, values):
    if inst not in values:
        if inst.block is None:
            return value_of(inst)
        operands = [run(arg, values) for arg in inst.args]
        types = [arg.type for arg in inst.args]
        values[inst] = None if None in operands else evaluate(inst.op, inst.type, types, operands)
    return values[inst]


def check_one_instance(module, rule, width, lanes, random):
    for _ in range(ATTEMPTS):
        try:
            instance = Instance(module, rule, width, lanes, random)
        except MisfitError:
            continue
        result = apply_rule(instance.rewriter(), rule, instance.root)
        if result is None or not instance.check_equal(result, is_inexact(rule)):
            continue
        if rule in RULES:
            assert apply_algebra(instance.rewriter(), instance.root), "the rule is never tried"
        strict = is_inexact(rule) and apply_algebra(instance.rewriter(strict=True), instance.root)
        if strict:
            instance.check_equal(strict, within_rounding=False)
        instance.add_to_module(result)
        return
    pytest.fail(f"it never fires on {lanes} lanes of {width} bits")


def check_rule(rule, random):
    module = read_module(LIBRARY)
    # A condition is wrong only for a few constants, so those rules get more of them.
    for width, lanes in shapes_of(rule) * (3 if rule.conditions else 1):
        check_one_instance(module, rule, width, lanes, random)
    finish_module(module)
    validate_binary(write_module(module), ValidatorOptions())


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: " ".join(rule.text.split()))
@settings(max_examples=settings().max_examples // 30, phases=[Phase.generate])
@given(random=st.randoms(use_true_random=True))
def test_rule_holds(rule, random):
    check_rule(rule, random)


@pytest.mark.parametrize(
    "text",
    [
        "IMul(SDiv(x, c), c) -> x",
        "SNegate(UDiv(x, c)) -> UDiv(x, SNegate(c))",
        "SRem(x, c) -> SMod(x, c)",
        "UDiv(UDiv(x, c), d) -> UDiv(x, IMul(c, d))",
        "ULessThan(x, c) -> ULessThanEqual(x, c)",
        "FOrdLessThan(x, c) -> FOrdLessThanEqual(x, c)",
        "FMul(x, 0) -> 0",
        "FMod(x, 1) -> 0   if approx",
        "LogicalNot(FOrdLessThan(x, y)) -> FOrdGreaterThanEqual(x, y)",
        "Select(p, true, false) -> p",
    ],
)
@settings(max_examples=1, phases=[Phase.generate])
@given(random=st.randoms(use_true_random=True))
def test_wrong_rule_is_caught(text, random):
    with pytest.raises((AssertionError, spvopt.Error)):
        for _ in range(20):
            check_rule(Rule(text), random)


def test_a_condition_on_a_value_that_is_no_constant_is_refused():
    with pytest.raises(ValueError, match="only constants"):
        Rule("UMin(x, c) -> x   if ULessThan(x, c)")
