"""Nested statements as indented lines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from spvopt.listing.syntax import Expression

WIDTH: Final = 100
INDENT: Final = "    "
# Indentation stops here, or the text would grow with the square of the nesting.
_DEEPEST: Final = 32
_JUMPS: Final = ("break;", "break loop;", "continue;", "fallthrough;", "return;", "discard;")


@dataclass(eq=False)
class Braces:
    head: str
    body: Suite = field(default_factory=list)


@dataclass(eq=False)
class If:
    condition: Expression
    then: Suite
    otherwise: Suite
    hints: str = ""


Suite = list[str | Braces | If]


def packed(statements: list[str]) -> list[str]:
    """Short statements that belong together, several to a line."""
    lines: list[str] = []
    for statement in statements:
        if lines and len(lines[-1]) + len(statement) < WIDTH - 3 * len(INDENT):
            lines[-1] += f" {statement}"
        else:
            lines.append(statement)
    return lines


def lines_of(suite: Suite) -> list[str]:
    lines: list[str] = []
    pending = [(0, item) for item in reversed(suite)]
    while pending:
        depth, item = pending.pop()
        margin = INDENT * min(depth, _DEEPEST)
        if isinstance(item, str):
            lines.append(margin + item)
            continue
        clauses = _clauses(item)
        short = _on_one_line(clauses)
        if short and len(margin + short) <= WIDTH:
            lines.append(margin + short)
            continue
        pending.append((depth, "}"))
        for clause in reversed(clauses):
            pending += [(depth + 1, inner) for inner in reversed(clause.body)]
            pending.append((depth, f"{'' if clause is clauses[0] else '} '}{clause.head} {{"))
    return lines


def _clauses(item: Braces | If) -> list[Braces]:
    """An `if` with its `else if`s and its `else`. An empty arm is left out."""
    if isinstance(item, Braces):
        return [item]
    clauses: list[Braces] = []
    while True:
        condition, then, otherwise = item.condition, item.then, item.otherwise
        if otherwise and not then:
            condition, then, otherwise = condition.negated(), otherwise, then
        clauses.append(Braces(f"{'else ' if clauses else ''}{item.hints}if {condition.text}", then))
        if len(otherwise) != 1 or not isinstance(otherwise[0], If):
            return [*clauses, Braces("else", otherwise)] if otherwise else clauses
        item = otherwise[0]


def _on_one_line(clauses: list[Braces]) -> str:
    """Empty unless each clause has at most one simple statement, and then perhaps a jump."""
    parts = []
    for clause in clauses:
        simple = [item for item in clause.body[:2] if isinstance(item, str) and item[-1] != ":"]
        if len(simple) < len(clause.body) or not all(each in _JUMPS for each in simple[1:]):
            return ""
        parts.append(f"{clause.head} {{ {' '.join(simple)} }}" if simple else f"{clause.head} {{}}")
    return " ".join(parts)
