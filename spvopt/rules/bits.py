"""Rules of bitwise operations and shifts."""

from spvopt.hints import Final

RULES: Final = """
Not(Not(x)) -> x
Not(BitwiseXor(x, c)) -> BitwiseXor(x, Not(c))
Not(IAdd(x, c)) -> ISub(Not(c), x)
BitReverse(BitReverse(x)) -> x

BitwiseAnd(x, y) -> 0                                 if disjoint(x, y)
BitwiseAnd(x, c) -> x                                 if within(x, c)
BitwiseAnd(BitwiseOr(x, y), z) -> BitwiseAnd(x, z)    if disjoint(y, z)
BitwiseAnd(BitwiseXor(x, y), z) -> BitwiseAnd(x, z)   if disjoint(y, z)
BitwiseAnd(IAdd(x, y), z) -> BitwiseAnd(x, z)         if above(y, z)
BitwiseAnd(ISub(x, y), z) -> BitwiseAnd(x, z)         if above(y, z)
BitwiseAnd(BitwiseAnd(x, c), BitwiseAnd(y, d)) -> BitwiseAnd(BitwiseAnd(x, y), BitwiseAnd(c, d))   if once
BitwiseAnd(x, x) -> x
BitwiseAnd(x, Not(x)) -> 0
BitwiseAnd(BitwiseAnd(x, c), d) -> BitwiseAnd(x, BitwiseAnd(c, d))
BitwiseAnd(BitwiseAnd(x, y), y) -> BitwiseAnd(x, y)
BitwiseAnd(BitwiseOr(x, y), y) -> y
BitwiseAnd(BitwiseOr(x, c), d) -> d                   if IEqual(BitwiseAnd(c, d), d)
BitwiseAnd(Not(x), Not(y)) -> Not(BitwiseOr(x, y))    if once

BitwiseOr(x, 0) -> x
BitwiseOr(x, c) -> c                                  if within(x, c)
BitwiseOr(BitwiseOr(x, c), BitwiseOr(y, d)) -> BitwiseOr(BitwiseOr(x, y), BitwiseOr(c, d))   if once
BitwiseOr(x, x) -> x
BitwiseOr(x, Not(x)) -> -1
BitwiseOr(BitwiseOr(x, c), d) -> BitwiseOr(x, BitwiseOr(c, d))
BitwiseOr(BitwiseOr(x, y), y) -> BitwiseOr(x, y)
BitwiseOr(BitwiseAnd(x, y), y) -> y
BitwiseOr(BitwiseAnd(x, y), BitwiseAnd(x, z)) -> BitwiseAnd(x, BitwiseOr(y, z))   if once
BitwiseOr(Not(x), Not(y)) -> Not(BitwiseAnd(x, y))    if once

BitwiseXor(x, 0) -> x
BitwiseXor(x, -1) -> Not(x)
BitwiseXor(x, x) -> 0
BitwiseXor(BitwiseXor(x, c), BitwiseXor(y, d)) -> BitwiseXor(BitwiseXor(x, y), BitwiseXor(c, d))   if once
BitwiseXor(BitwiseXor(x, y), y) -> x
BitwiseXor(BitwiseXor(x, c), d) -> BitwiseXor(x, BitwiseXor(c, d))
BitwiseXor(Not(x), c) -> BitwiseXor(x, Not(c))
BitwiseXor(Not(x), Not(y)) -> BitwiseXor(x, y)
BitwiseXor(BitwiseAnd(x, y), BitwiseAnd(x, z)) -> BitwiseAnd(x, BitwiseXor(y, z))   if once

ShiftLeftLogical(x, 0) -> x
ShiftLeftLogical(0, x) -> 0
ShiftLeftLogical(IMul(x, c), d) -> IMul(x, ShiftLeftLogical(c, d))
ShiftLeftLogical(ShiftLeftLogical(x, c), d) -> ShiftLeftLogical(x, IAdd(c, d))   if ULessThan(IAdd(c, d), bits) and ULessThan(BitwiseOr(c, d), bits)
ShiftRightLogical(x, 0) -> x
ShiftRightLogical(0, x) -> 0
ShiftRightLogical(BitwiseAnd(x, c), d) -> 0           if IEqual(ShiftRightLogical(c, d), 0)
ShiftRightLogical(ShiftRightLogical(x, c), d) -> ShiftRightLogical(x, IAdd(c, d))   if ULessThan(IAdd(c, d), bits) and ULessThan(BitwiseOr(c, d), bits)
ShiftRightArithmetic(x, 0) -> x
ShiftRightArithmetic(0, x) -> 0
ShiftRightArithmetic(-1, x) -> -1
ShiftRightArithmetic(ShiftRightArithmetic(x, c), d) -> ShiftRightArithmetic(x, IAdd(c, d))   if ULessThan(IAdd(c, d), bits) and ULessThan(BitwiseOr(c, d), bits)
"""  # noqa: E501 - a rule is one line
