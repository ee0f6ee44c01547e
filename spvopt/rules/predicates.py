"""What a rule can ask about the values that it matched."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.motion import may_be_poison
from spvopt.analysis.permissions import may_go_to_webgl
from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.annotations import only
from spvopt.ir.constants import splat_value
from spvopt.ir.core import Instruction
from spvopt.ir.types import width_of
from spvopt.spec.enums import Decoration
from spvopt.spec.properties import BITWISE, has

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter

# One that names a single value gets it twice.
Predicate = Callable[["Rewriter", Instruction, Instruction], bool]


def _differ(rewriter: Rewriter, x: Instruction, y: Instruction) -> bool:
    ranges = rewriter.ranges
    for one, other in ((x, y), (y, x)):
        if ranges.is_below(one, other, False, 1) or ranges.is_below(one, other, True, 1):
            return True
        if splat_value(one) > 0 and splat_value(one) & ~ranges.of(other).bits:
            return True
    return False


def _within(rewriter: Rewriter, x: Instruction, mask: Instruction) -> bool:
    return splat_value(mask) >= 0 and not rewriter.ranges.of(x).bits & ~splat_value(mask)


def _above(rewriter: Rewriter, x: Instruction, y: Instruction) -> bool:
    return rewriter.ranges.of(x).alignment() > rewriter.ranges.of(y).umax


def _natural(rewriter: Rewriter, x: Instruction, _: Instruction) -> bool:
    """GLSL ES 1.00 has no shifts or masks, so a shader that may go there gets no first one."""
    if rewriter.ranges.of(x).smin < 0:
        return False
    return has(x.op, BITWISE) or not may_go_to_webgl(rewriter.module)


def _wide(rewriter: Rewriter, x: Instruction, _: Instruction) -> bool:
    relaxed = only(rewriter.decorations, Decoration.RelaxedPrecision)
    return width_of(x.type) >= 32 and not relaxed


PREDICATES: Final[dict[str, Predicate]] = {
    "unpoisoned": lambda _, x, y: not may_be_poison(x),
    "ult": lambda rewriter, x, y: rewriter.ranges.is_below(x, y, False, 1),
    "ule": lambda rewriter, x, y: rewriter.ranges.is_below(x, y, False, 0),
    "slt": lambda rewriter, x, y: rewriter.ranges.is_below(x, y, True, 1),
    "sle": lambda rewriter, x, y: rewriter.ranges.is_below(x, y, True, 0),
    "differ": _differ,
    "natural": _natural,  # x >= 0
    "within": _within,  # x has no bit outside the mask
    "disjoint": lambda rewriter, x, y: not rewriter.ranges.of(x).bits & rewriter.ranges.of(y).bits,
    "above": _above,  # every bit of x is higher than every bit of y
    "wide": _wide,  # it is computed with 32 bits or more, so has range to spare
}
