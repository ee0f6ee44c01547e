"""Stand-ins for what only a device knows: texels, and the hits of a ray."""

from __future__ import annotations

import math
from typing import Any, Final, NamedTuple

from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.formats import format_of
from spvopt.interpret.inputs import WITH_CONSTANTS
from spvopt.interpret.layouts import ADDRESS, BOOL, Scalar
from spvopt.interpret.state import Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import scalar_of
from spvopt.spec.opcodes import Op

_MASK: Final = (1 << 64) - 1
_GOLDEN_RATIO: Final = 0.6180339887498949


def _mixed(state: int, number: int) -> int:
    state = (state ^ number ^ number >> 64) * 0x9E3779B97F4A7C15 + 1 & _MASK
    return state ^ state >> 29


class Digest(NamedTuple):
    """Operands boiled down: a hash of the discrete ones, and a smooth function of the floats."""

    discrete: int
    phase: float = 0.0  # NaN once an operand is undefined
    floats: int = 0

    def with_tag(self, tag: int) -> Digest:
        if tag == UNDEFINED:
            return self._replace(phase=math.nan)
        return self._replace(discrete=_mixed(self.discrete, tag))

    def with_value(self, type: Instruction, value: Any) -> Digest:
        scalar, digest = scalar_of(type), self
        for bits in scalars_of(value):
            if bits == UNDEFINED or scalar.op != Op.TypeFloat:
                digest = digest.with_tag(bits)
                continue
            # Each position has its own weight, so that swapped operands show.
            weight = 0.5 + (digest.floats * _GOLDEN_RATIO) % 1.0
            phase = digest.phase + weight * math.asinh(format_of(scalar).decode(bits))
            digest = Digest(digest.discrete, phase, digest.floats + 1)
        return digest

    def with_operands(self, operands: list[Instruction], values: Invocation) -> Digest:
        digest = self
        for operand in operands:
            digest = digest.with_value(operand.type, values[operand])
        return digest

    def wave(self, lane: int) -> float:
        """Between -1 and 1, or NaN."""
        if not math.isfinite(self.phase):
            return math.nan
        bits = _mixed(_mixed(self.discrete, lane), 0)
        return math.sin(self.phase * (1.0 + (bits & 0xFF) / 256) + (bits >> 8 & 0xFFFF))

    def answer(self, type: Instruction, values: Invocation) -> Any:
        """A value of any type: floats between 0 and 1, and small integers."""
        # Overshooting makes exact zeros and ones, which shaders test for.
        swing = 0.6 if values.execution.inputs.style >= WITH_CONSTANTS else 0.45

        def scalar_at(lane: int, scalar: Scalar) -> int:
            wave = self.wave(lane)
            if math.isnan(wave):
                return UNDEFINED
            if scalar.format is not None:
                return scalar.format.encode(min(max(0.5 + swing * wave, 0.0), 1.0))
            if scalar.kind == BOOL:
                return int(wave > 0.0)
            small = int((math.asin(wave) / math.pi + 0.5) * 3.99)
            return (small + 1) << 40 if scalar.kind == ADDRESS else small

        return values.execution.layouts.dense(type).build(scalar_at)


def digest_of(tag: int, values: Invocation) -> Digest:
    return Digest(_mixed(0, values.execution.inputs.seed)).with_tag(tag)
