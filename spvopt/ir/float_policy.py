"""How far a rewrite may change the result of floating-point arithmetic.

A rule names the freedoms that it needs. A policy grants some, and an instruction's modes,
decorations and users may withhold them again.
"""

from spvopt.hints import Final

NO_FLUSH: Final = 1  # an operation that might flush a denormal goes
FINITE: Final = 2  # the same number comes out, if all are finite and none is denormal
ANY_ZERO: Final = 4  # a zero may get the other sign
APPROXIMATE_RESULT: Final = 8  # the last bits may differ
REASSOCIATE: Final = 16  # other values are computed on the way
UNSAFE: Final = 32  # an overflow may be new, an epsilon lost, a NaN handled otherwise
BY_USES: Final = 64  # whether it happens depends on what else uses the operands

STRICT: Final = NO_FLUSH
DEFAULT: Final = STRICT | FINITE | ANY_ZERO | APPROXIMATE_RESULT | REASSOCIATE | BY_USES
FAST: Final = DEFAULT | UNSAFE
