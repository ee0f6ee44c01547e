"""The language of algebraic rules.

    FAdd(FMul(x, y), FMul(x, z)) -> FMul(x, FAdd(y, z))   if reassoc and nsz and once

Names are opcodes of the core or of GLSL.std.450, and commutative ones match in either order.
`c` to `f` match constants only, and any other letter any value. A number or a boolean
stands for itself in every lane; `bits` is the width of its type. On the right, whatever is made
of constants is folded, and the rule does not apply if that is undefined. Conditions are:

    once     every matched inner instruction is in the root's loop and has no other use, so it dies
    alike    all matched values have as many lanes as the result
    a term   of constants, which must be true in every lane
    name(x)  one of rules.predicates holds for the value, or for two
    FREEDOMS what a float rule needs of ir.float_policy. With none, it keeps every bit
"""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.float_policy import (
    ANY_ZERO,
    APPROXIMATE_RESULT,
    BY_USES,
    FAST,
    FINITE,
    NO_FLUSH,
    REASSOCIATE,
)
from spvopt.rules import arithmetic, bits, floats, logic
from spvopt.rules.predicates import PREDICATES, Predicate
from spvopt.spec.opcodes import OPCODE_COUNT, Glsl, Op
from spvopt.spec.properties import COMMUTATIVE, has

# The `op` of a term that is no instruction.
ANY: Final = -1
CONSTANT: Final = -2
LITERAL: Final = -3
WIDTH: Final = -4

LETTERS: Final = "cdefpqwxyz"
FREEDOMS: Final = {
    "noflush": NO_FLUSH,
    "finite": FINITE,
    "nsz": FINITE | ANY_ZERO,
    "approx": FINITE | APPROXIMATE_RESULT,
    "reassoc": FINITE | APPROXIMATE_RESULT | REASSOCIATE,
    "fast": FAST,
}


class Term:
    def __init__(self, op: int, args: list[Term]) -> None:
        self.op = op
        self.args = args
        self.letter = 0  # its index in LETTERS
        self.number = 0.0
        self.float_bits: dict[int, int] = {}  # of `number`, by width, once asked for
        self.is_boolean = False
        self.swap_bit = 0  # in a pattern, for a commutative instruction
        self.is_constant: bool = op != ANY and all(arg.is_constant for arg in args)


class Rule:
    def __init__(self, text: str) -> None:
        self.text = text
        pattern, _, rest = text.partition(" -> ")
        result, _, conditions = rest.partition(" if ")
        self.pattern = parse_term(pattern)
        self.result = parse_term(result)
        named = [condition.strip() for condition in conditions.split(" and ") if condition]
        self.freedoms = 0
        self.once = "once" in named
        self.alike = "alike" in named
        self.conditions: list[Term] = []
        self.predicates: list[tuple[Predicate, int, int]] = []
        for condition in named:
            name, _, operand = condition.partition("(")
            if name in PREDICATES:
                first, last = LETTERS.index(operand[0]), LETTERS.index(operand[-2])
                self.predicates.append((PREDICATES[name], first, last))
            elif condition in FREEDOMS:
                self.freedoms |= FREEDOMS[condition]
            elif condition not in ("once", "alike"):
                self.conditions.append(parse_term(condition))
                if not self.conditions[-1].is_constant:
                    raise ValueError(f"a condition may name only constants: {text}")
        if self.once and self.freedoms:
            self.freedoms |= BY_USES
        self.orders = _number_swaps(self.pattern, 1)
        # What its first and last operands must be: an opcode, CONSTANT or ANY.
        heads = [CONSTANT if arg.op == LITERAL else arg.op for arg in self.pattern.args]
        self.first = heads[0]
        self.last = heads[-1]


def _number_swaps(term: Term, bit: int) -> int:
    if term.op >= 0 and has(term.op, COMMUTATIVE):
        term.swap_bit = bit
        bit *= 2
    for arg in term.args:
        bit = _number_swaps(arg, bit)
    return bit


def opcode_of(name: str) -> int:
    op: int = getattr(Op, name) if hasattr(Op, name) else getattr(Glsl, name)
    return op


def parse_term(text: str) -> Term:
    return _parse(text.replace("(", " ( ").replace(")", " ) ").replace(",", " ").split()[::-1])


def _parse(tokens: list[str]) -> Term:
    token = tokens.pop()
    if tokens and tokens[-1] == "(":
        tokens.pop()
        args: list[Term] = []
        while tokens[-1] != ")":
            args.append(_parse(tokens))
        tokens.pop()
        return Term(opcode_of(token), args)
    if len(token) == 1 and token in LETTERS:
        term = Term(CONSTANT if token in "cdef" else ANY, [])
        term.letter = LETTERS.index(token)
    elif token == "bits":
        term = Term(WIDTH, [])
    else:
        term = Term(LITERAL, [])
        term.is_boolean = token in ("true", "false")
        term.number = float(token == "true") if term.is_boolean else float(token)
    return term


def _lines_by_opcode() -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for table in (arithmetic.RULES, bits.RULES, floats.RULES, logic.RULES):
        for line in table.splitlines():
            if line and not line.startswith("#"):
                found.setdefault(opcode_of(line.partition("(")[0]), []).append(line)
    return found


RULE_TEXTS: Final = _lines_by_opcode()
_PARSED: Final[list[list[Rule] | None]] = [None] * OPCODE_COUNT


def rules_for(op: int) -> list[Rule]:
    """Parsed on first use, since a small shader meets few opcodes."""
    rules = _PARSED[op]
    if rules is None:
        rules = _PARSED[op] = [Rule(line) for line in RULE_TEXTS.get(op, [])]
    return rules
