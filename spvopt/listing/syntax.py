"""Expressions as text, with only the parentheses that a reader needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from spvopt.text.tokens import string_token

OR: Final = 1
AND: Final = 2
BITWISE: Final = 3
COMPARISON: Final = 4
SUM: Final = 5
PRODUCT: Final = 6
UNARY: Final = 7
ATOM: Final = 8

# An operator's own precedence, and the least that its left and right operands may have bare.
# Few people know how bitwise operators rank, so those always get parentheses.
_OPERATORS: Final = {
    symbol: ranks
    for symbols, ranks in (
        ("||", (OR, COMPARISON, COMPARISON)),
        ("&&", (AND, COMPARISON, COMPARISON)),
        ("& | ^ << >>", (BITWISE, UNARY, UNARY)),
        ("== != < <= > >=", (COMPARISON, SUM, SUM)),
        ("+ -", (SUM, SUM, PRODUCT)),
        ("* / %", (PRODUCT, PRODUCT, UNARY)),
    )
    for symbol in symbols.split()
}


class Expression(NamedTuple):
    text: str
    precedence: int = ATOM
    is_place: bool = False  # it is a pointer, and the text says what that points at
    opposite: Expression | None = None  # of a condition, if there is a better one than `!`

    def at_least(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def value(self) -> Expression:
        return Expression(f"&{self.text}", UNARY) if self.is_place else self

    def pointee(self) -> Expression:
        return Expression(self.text, self.precedence) if self.is_place else unary("*", self)

    def negated(self) -> Expression:
        return self.opposite or unary("!", self)._replace(opposite=self)


def unary(symbol: str, operand: Expression) -> Expression:
    return Expression(symbol + operand.at_least(ATOM), UNARY)


def binary(left: Expression, symbol: str, right: Expression) -> Expression:
    own, least_left, least_right = _OPERATORS[symbol]
    if own in (OR, AND) and left.precedence == own:
        least_left = own
    return Expression(f"{left.at_least(least_left)} {symbol} {right.at_least(least_right)}", own)


def call(name: str, arguments: Iterable[str]) -> Expression:
    return Expression(f"{name}({', '.join(arguments)})")


def quoted(text: str) -> str:
    """A string of the module, on one line and with nothing that a terminal would obey."""
    return printable(string_token(text))


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
