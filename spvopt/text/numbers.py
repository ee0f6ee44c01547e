"""Literal numbers, between text and words."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Final, NamedTuple

from spvopt.ir.operands import join_words
from spvopt.spec.enums import FPEncoding
from spvopt.spec.opcodes import Op

_WORD_MASK: Final = 0xFFFFFFFF
_WIDEST_INTEGER: Final = 4096
_INTEGER: Final = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]{0,1300}))")
_DECIMAL_FLOAT: Final = re.compile(r"[-+]?([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_HEX_FLOAT: Final = re.compile(
    r"[-+]?0[xX](?=\.?[0-9a-fA-F])([0-9a-fA-F]*)(?:\.([0-9a-fA-F]*))?[pP]([-+]?[0-9]{1,9})"
)


class IntegerFormat(NamedTuple):
    width: int
    signed: bool

    def __str__(self) -> str:
        return f"{'a signed' if self.signed else 'an unsigned'} {self.width}-bit integer"

    def parse(self, text: str) -> tuple[int, ...]:
        """As in C, a leading 0 means octal. Hexadecimal may spell out a negative number's bits."""
        match = _INTEGER.fullmatch(text)
        if match is None:
            raise ValueError(f"expected {self}")
        sign, hexadecimal, octal, decimal = match.groups()
        value = int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
        if sign == "-":
            value = -value
        elif hexadecimal and value >> self.width == 0:
            value = self._wrapped(value)
        if value != self._wrapped(value):
            raise ValueError(f"out of range for {self}")
        return _split(value, self.width)

    def spell(self, words: tuple[int, ...]) -> str:
        value = self._wrapped(join_words(words))
        return str(value) if _split(value, self.width) == words else immediates(words)

    def _wrapped(self, value: int) -> int:
        offset = 1 << self.width - 1 if self.signed else 0
        return (value + offset) % (1 << self.width) - offset


class FloatFormat(NamedTuple):
    """In hexadecimal, the highest exponent is like any other: 0x1p+128 is a float's infinity."""

    name: str
    width: int
    fraction_bits: int
    decimal_digits: int = 0  # that tell all values apart; 0 to write them in hexadecimal
    has_infinity: bool = True
    has_nan: bool = True

    def __str__(self) -> str:
        return f"{'an' if self.width == 8 else 'a'} {self.width}-bit float"

    @property
    def _bias(self) -> int:
        return (1 << self.width - self.fraction_bits - 2) - 1

    @property
    def _overflow(self) -> int:
        """The bits that follow those of the largest finite value."""
        if self.has_infinity:
            return 2 * self._bias + 1 << self.fraction_bits
        return (1 << self.width - 1) - self.has_nan

    def parse(self, text: str) -> tuple[int, ...]:
        """Rounds as spirv-as does: decimals to nearest, then toward zero if narrower than 32 bits;
        hexadecimals toward zero."""
        if match := _HEX_FLOAT.fullmatch(text):
            fraction = match[2] or ""
            bits = self._scaled(int(match[1] + fraction, 16), int(match[3]) - 4 * len(fraction))
            if bits >= self._overflow and not self.has_nan:
                raise ValueError(f"out of range for {self}")
        elif _DECIMAL_FLOAT.fullmatch(text):
            bits = self._decimal(text.lstrip("+-"))
            if bits >= self._overflow:
                raise ValueError(f"out of range for {self}")
        else:
            hint = ""
            if self.has_infinity and text.lower().lstrip("+-") in ("inf", "infinity", "nan"):
                hint = f" (infinity is 0x1p+{self._bias + 1}, a NaN 0x1.8p+{self._bias + 1})"
            raise ValueError(f"expected {self}{hint}")
        return _split(bits | text.startswith("-") << self.width - 1, self.width)

    def spell(self, words: tuple[int, ...]) -> str:
        bits = join_words(words)
        if bits >> self.width:
            return immediates(words)
        negative, bits = divmod(bits, 1 << self.width - 1)
        sign = "-" * negative
        significand, exponent = self._unpacked(bits)
        if self.decimal_digits and (not bits or 1 << self.fraction_bits <= bits < self._overflow):
            return f"{sign}{math.ldexp(significand, exponent):.{self.decimal_digits}g}"
        if not bits:
            return f"{sign}0x0p+0"
        point = significand.bit_length() - 1
        digits = f"{significand << -point % 4:x}"[1:].rstrip("0")
        return f"{sign}0x1{'.' if digits else ''}{digits}p{exponent + point:+}"

    def value(self, bits: int) -> float:
        negative, bits = divmod(bits, 1 << self.width - 1)
        if bits > self._overflow or (bits == self._overflow and not self.has_infinity):
            return math.nan
        magnitude = math.inf if bits == self._overflow else math.ldexp(*self._unpacked(bits))
        return -magnitude if negative else magnitude

    def _unpacked(self, bits: int) -> tuple[int, int]:
        """The significand and exponent, as whole numbers."""
        biased = max(bits >> self.fraction_bits, 1)
        return bits - (biased - 1 << self.fraction_bits), biased - self._bias - self.fraction_bits

    def _scaled(self, significand: int, exponent: int) -> int:
        """The bits of significand * 2**exponent, rounded toward zero."""
        if not significand:
            return 0
        biased = max(exponent + significand.bit_length() - 1 + self._bias, 1)
        if biased > 2 * self._bias + 1:
            return self._overflow
        shift = exponent - (biased - self._bias - self.fraction_bits)
        kept = significand << shift if shift >= 0 else significand >> -shift
        return (biased - 1 << self.fraction_bits) + kept

    def _decimal(self, text: str) -> int:
        if self.width < FLOAT.width:
            return self._scaled(*FLOAT._unpacked(FLOAT._decimal(text)))
        rough = float(text)
        if rough in (0, math.inf):
            return self._overflow if rough else 0
        numerator, denominator = rough.as_integer_ratio()
        bits = self._scaled(numerator, 1 - denominator.bit_length())
        if self.width == DOUBLE.width:
            return bits
        below, exponent = self._unpacked(bits)
        halfway = math.ldexp(2 * below + 1, exponent - 1)
        # Only the text itself can break a tie: `rough` was rounded once already.
        excess = rough - halfway or Fraction(text) - Fraction(halfway)
        return bits + (excess > 0 if excess else bits & 1)


class ListedFormat(NamedTuple):
    """An 8-bit format that is no sign, exponent and fraction. It takes only its exact values."""

    name: str
    values: tuple[float, ...]  # by their bits

    def __str__(self) -> str:
        return f"an {self.name}"

    def parse(self, text: str) -> tuple[int, ...]:
        value = DOUBLE.value(join_words(DOUBLE.parse(text)))
        if value not in self.values:
            raise ValueError(f"not exactly {self}")
        return (self.values.index(value),)

    def spell(self, words: tuple[int, ...]) -> str:
        if words[0] >= len(self.values):
            return immediates(words)
        return re.sub(r"\.?0*p", "p", self.values[words[0]].hex())

    def value(self, bits: int) -> float:
        return self.values[bits] if bits < len(self.values) else math.nan


NumberFormat = IntegerFormat | FloatFormat | ListedFormat

WORD: Final = IntegerFormat(32, False)
FLOAT: Final = FloatFormat("float", 32, 23, decimal_digits=9)
DOUBLE: Final = FloatFormat("double", 64, 52, decimal_digits=17)
_FLOATS: Final[dict[tuple[int, ...], FloatFormat | ListedFormat]] = {
    (16,): FloatFormat("half", 16, 10),
    (32,): FLOAT,
    (64,): DOUBLE,
    (16, FPEncoding.BFloat16KHR): FloatFormat("bfloat16", 16, 7),
    (8, FPEncoding.Float8E4M3EXT): FloatFormat("fp8e4m3", 8, 3, has_infinity=False),
    (8, FPEncoding.Float8E5M2EXT): FloatFormat("fp8e5m2", 8, 2),
    (6, FPEncoding.Float6E2M3EXT): FloatFormat("fp6e2m3", 6, 3, has_infinity=False, has_nan=False),
    (6, FPEncoding.Float6E3M2EXT): FloatFormat("fp6e3m2", 6, 2, has_infinity=False, has_nan=False),
    (4, FPEncoding.Float4E2M1EXT): FloatFormat("fp4e2m1", 4, 1, has_infinity=False, has_nan=False),
    (8, FPEncoding.Float8UnsignedE8M0EXT): ListedFormat(
        "fp8e8m0", tuple(2.0**exponent for exponent in range(-127, 128))
    ),
    (8, FPEncoding.MXInt8EXT): ListedFormat(
        "mxint8", tuple(number / 64 for number in (*range(128), *range(-128, 0)))
    ),
}


def number_format(op: int, literals: tuple[int, ...]) -> NumberFormat | None:
    """The format of a type with this opcode and these operands, if its values can be spelt."""
    if op == Op.TypeInt and len(literals) == 2 and 0 < literals[0] <= _WIDEST_INTEGER:
        return IntegerFormat(literals[0], bool(literals[1]))
    return _FLOATS.get(literals) if op == Op.TypeFloat else None


def immediates(words: tuple[int, ...]) -> str:
    """Words that no literal stands for, as the assembler takes them."""
    return " ".join(f"!0x{word:08x}" for word in words)


def parse_untyped(text: str) -> tuple[int, ...]:
    """A number that has no type: a 32-bit integer, or a float if it looks like one."""
    if _INTEGER.fullmatch(text):
        return IntegerFormat(32, text.startswith("-")).parse(text)
    if _DECIMAL_FLOAT.fullmatch(text) or _HEX_FLOAT.fullmatch(text):
        return FLOAT.parse(text)
    raise ValueError("expected a number, a string or an id among raw words")


def _split(value: int, width: int) -> tuple[int, ...]:
    return tuple(value >> shift & _WORD_MASK for shift in range(0, width, 32))
