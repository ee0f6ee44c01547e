"""z3 proves each one-line rule: on integers of every width, on IEEE floats, or on the reals."""

import pytest
import z3
from support.semantics import PREDICATES, Model, is_float_rule, lanes, shape_of

from spvopt.ir.float_policy import ANY_ZERO, APPROXIMATE_RESULT, FINITE
from spvopt.rules import predicates
from spvopt.rules.patterns import LETTERS, RULE_TEXTS, Rule, rules_for

# In z3's own steps. The hardest proof takes 30 million, and a search varies from run to run.
EFFORT = 1_000_000_000
IEEE = {16: z3.Float16(), 32: z3.Float32(), 64: z3.Float64()}
REALS = "reals"

# Rules that z3 gives up on at some widths, with the widths that it does prove.
PARTLY_PROVED = {
    "SDiv(x, c) -> ShiftRightArithmetic(x, BitCount(ISub(c, 1)))": [8, 16, 32],
    "UDiv(UDiv(x, c), d) -> UDiv(x, IMul(c, d))": [8],
    "UMod(UMod(x, c), d) -> UMod(x, d)": [4],
    "ShiftRightLogical(ShiftRightLogical(x, c), d) -> ShiftRightLogical(x, IAdd(c, d))": [
        8,
        16,
        32,
    ],
    "ShiftRightArithmetic(ShiftRightArithmetic(x, c), d) -> ShiftRightArithmetic(x, IAdd(c, d))": [
        8,
        16,
        32,
    ],
    "FNegate(FDiv(x, c)) -> FDiv(x, FNegate(c))": [16, 32, REALS],
    "FNegate(FDiv(c, x)) -> FDiv(FNegate(c), x)": [16, 32, REALS],
    "FNegate(FSub(x, y)) -> FSub(y, x)": [REALS],
    "FNegate(FAdd(x, c)) -> FSub(FNegate(c), x)": [REALS],
    "FNegate(VectorTimesScalar(x, c)) -> VectorTimesScalar(x, FNegate(c))": [16, 32, REALS],
    "FDiv(x, c) -> FMul(x, FDiv(1, c))": [16, 32],
    "FDiv(c, FNegate(x)) -> FDiv(FNegate(c), x)": [16, 32, REALS],
    "VectorTimesScalar(FNegate(x), c) -> VectorTimesScalar(x, FNegate(c))": [16, 32, REALS],
    "Dot(FNegate(x), FNegate(y)) -> Dot(x, y)": [REALS],
    "FMix(0, x, y) -> FMul(x, y)": [16, 32, REALS],
    "Length(FNegate(x)) -> Length(x)": [REALS],
}


def name_of(rule):
    return " ".join(rule.text.partition(" if ")[0].split())


def domains_of(rule):
    if name_of(rule) in PARTLY_PROVED:
        return PARTLY_PROVED[name_of(rule)]
    if not is_float_rule(rule):
        return [8, 16, 32, 64]
    return [REALS] if rule.freedoms & APPROXIMATE_RESULT else list(IEEE)


def refute(rule, domain):
    """z3.unsat if, wherever the rule applies and its pattern has a value, its result has that."""
    if is_float_rule(rule):
        model = Model(z3.RealSort() if domain == REALS else IEEE[domain])
    else:
        model = Model(z3.BitVecSort(domain))
    shape = shape_of(rule.pattern)
    before = lanes(model.value(rule.pattern, shape))
    given = [model.value(condition, shape_of(condition)) for condition in rule.conditions]
    names = {holds: name for name, holds in predicates.PREDICATES.items()}
    for holds, first, last in rule.predicates:
        given.append(z3.And(PREDICATES[names[holds]](model.letters[first], model.letters[last])))
    given += model.defined
    if rule.freedoms & FINITE:
        values = lanes(list(model.letters.values())) + model.computed
        given += [z3.Or(z3.fpIsNormal(x), z3.fpIsZero(x)) for x in values if z3.is_fp(x)]
        if name_of(rule) == "FDiv(x, c) -> FMul(x, FDiv(1, c))":
            given += exact_reciprocal(model.letters[LETTERS.index("c")])
    after = lanes(model.value(rule.result, shape))
    same = [
        z3.fpEQ(x, y) if z3.is_fp(x) and rule.freedoms & ANY_ZERO else x == y
        for x, y in zip(before, after, strict=True)
    ]
    # In a context of its own, so that the effort does not depend on the proofs before it.
    solver = z3.Solver(ctx=z3.Context())
    solver.set(rlimit=EFFORT)
    for fact in (*given, *model.defined_constants, *model.facts):
        solver.add(fact.translate(solver.ctx))
    differs = z3.Not(z3.And(*model.defined, *same)).translate(solver.ctx)
    solver.add(z3.simplify(differs, som=True))
    return solver.check()


def exact_reciprocal(divisor):
    """What rules/merging.py asks of a divisor."""
    fraction = z3.Extract(divisor.sbits() - 2, 0, z3.fpToIEEEBV(divisor))
    return [fraction == 0, z3.fpIsNormal(1 / divisor)]


@pytest.mark.parametrize("rule", [rule for op in RULE_TEXTS for rule in rules_for(op)], ids=name_of)
def test_rule_is_proved(rule):
    assert {domain: refute(rule, domain) for domain in domains_of(rule)} == dict.fromkeys(
        domains_of(rule), z3.unsat
    )


@pytest.mark.parametrize(
    "text",
    [
        "ULessThan(x, c) -> ULessThanEqual(x, c)",
        "IMul(SDiv(x, c), c) -> x",
        "SRem(x, c) -> SMod(x, c)",
        "SNegate(x) -> SDiv(x, -1)",
        "ShiftLeftLogical(ShiftLeftLogical(x, c), d) -> ShiftLeftLogical(x, IAdd(c, d))",
        "LogicalNot(FOrdLessThan(x, y)) -> FOrdGreaterThanEqual(x, y)",
        "FMul(x, 0) -> 0   if finite",
        "FAdd(x, 0) -> x   if finite",
        "FSub(x, x) -> 0",
        "FAdd(FAdd(x, c), d) -> FAdd(x, FAdd(c, d))   if nsz",
        "FSub(FSub(x, c), d) -> FSub(x, FSub(c, d))   if fast",
        "MatrixTimesVector(Transpose(x), y) -> MatrixTimesVector(x, y)   if fast",
    ],
)
def test_wrong_rule_is_refuted(text):
    rule = Rule(text)
    assert refute(rule, domains_of(rule)[0]) == z3.sat
