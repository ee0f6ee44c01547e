"""A module as a list of numbers, bare or as an array in C: reading it, and writing it anew."""

from __future__ import annotations

import re
from itertools import chain, cycle, pairwise
from typing import Final

from spvopt.binary.reader import is_binary
from spvopt.errors import Error
from spvopt.text.tokens import Source, quoted

# A comment that is never closed runs to the end, so that no search for its end is repeated.
_COMMENT: Final = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_DISABLED: Final = r"\#[ \t]*+if[ \t]++0\b(?s:.*?)(?:(?<=[\r\n])[ \t]*+\#[ \t]*+endif|\Z)"
_NOT_CODE: Final = re.compile(f"{_COMMENT}|{_DISABLED}")
_OPENING: Final = re.compile(rf"{_NOT_CODE.pattern}|(\{{)")
_GAP: Final = rf"(?:[\s,]++|(?>{_COMMENT}))*+"
_BARE_START: Final = re.compile(rf"{_GAP}(?:0?[xX])?0?[37]")
_ARRAY_START: Final = re.compile((_GAP + r"([0-9]\w*+)") * 4)
_ITEM: Final = re.compile(
    rf"{_COMMENT}|(?:0x((?:(?!0x)[0-9a-f])+)|x([0-9a-f]+))(?:ul?)?|([0-9a-f]+)(?:ul?)?\b"
    r"|([^\s,;{}]+)|(\})",
    re.IGNORECASE,
)
_ASSEMBLY_START: Final = re.compile(r"[%!]|Op[A-Z]")
_LONGEST_DECIMAL: Final = 10


def starts_as_assembly(source: Source) -> bool:
    return _ASSEMBLY_START.match(source.text, source.start()) is not None


def find_number_list(source: Source) -> NumberList | None:
    """The list that is the whole text, or the one array in it that starts as a module does."""
    text = source.text
    if starts_as_assembly(source):
        return None
    if _BARE_START.match(text):
        return NumberList(source, 0, in_array=False)
    starts = [m.end() for m in _OPENING.finditer(text) if m[1] and _starts_module(text, m.end())]
    if len(starts) > 1:
        raise source.error_at(starts[1] - 1, "a second module starts here; give each a file")
    return NumberList(source, starts[0], in_array=True) if starts else None


def _starts_module(text: str, at: int) -> bool:
    match = _ARRAY_START.match(text, at)
    try:
        first = [int(number.rstrip("uUlL"), 0) for number in match.groups()] if match else [0]
        return is_binary(first[0].to_bytes(4, "little")) or is_binary(bytes(first))
    except (ValueError, OverflowError):
        return False


class NumberList:
    """Each number is a word or a byte, as the first one shows.

    Digits without `0x` are decimal in an array. Elsewhere they pair into bytes.
    """

    def __init__(self, source: Source, start: int, in_array: bool) -> None:
        self._source = source
        self._in_array = in_array
        self._size = 0  # of each number, in bytes
        self._bounds: list[int] = []  # where each number starts and ends
        data = bytearray()
        for item in _ITEM.finditer(source.text, start):
            if item[5] and in_array:
                break
            if item.lastindex is not None and not item[5]:
                data += self._bytes_of(item)
                self._bounds += item.span()
        else:
            if in_array:
                raise source.error_at(start - 1, "this array is never closed")
        self.data = bytes(data)

    def _bytes_of(self, item: re.Match[str]) -> bytes:
        hexadecimal, digits = item[1] or item[2], item[3]
        if hexadecimal:
            value = int(hexadecimal, 16)
        elif digits and self._in_array and digits.isdigit() and len(digits) <= _LONGEST_DECIMAL:
            if digits[0] == "0" and int(digits):
                raise self._error(item, "octal is not read; write 0x before hexadecimal digits")
            value = int(digits)
        elif digits and not self._size and len(digits) % 2 == 0:
            return bytes.fromhex(digits)
        elif self._size:
            raise self._error(item, "expected a hexadecimal number after 0x")
        else:
            raise self._error(item, "expected pairs of hexadecimal digits")
        self._size = self._size or (4 if value > 0xFF else 1)
        if value >> 8 * self._size:
            raise self._error(item, f"too long for a {'byte' if self._size == 1 else 'word'}")
        return value.to_bytes(self._size, "little")

    def _error(self, item: re.Match[str], problem: str) -> Error:
        return self._source.error_at(item.start(), f"{quoted(item[0])}: {problem}")

    def format(self) -> str:
        """The --format that is nearest."""
        if not self._in_array:
            return "num"
        return "header" if "=" in _NOT_CODE.sub("", self._before()) else "c"

    def check_rewritable(self) -> None:
        """Refuse a file that says more about the module than its numbers and their count."""
        around = self._before() + "\n" + self._after()
        count = rf"\b(?:{len(self.data)}|{len(self._bounds) // 2})\b"
        if not self._size:
            reason = "its digits have no 0x"
        elif any("/" in gap for gap in self._gaps()):
            reason = "it has comments among its numbers"
        elif any(match[0][0] == "#" for match in _NOT_CODE.finditer(around)):
            reason = "it has a listing of the module under #if 0"
        elif re.search(count, _NOT_CODE.sub(" ", self._with_count(around, 0))):
            reason = "it states the module's length in a way that spvopt cannot update"
        else:
            return
        raise Error(f"its form cannot be kept, since {reason}; write another file")

    def rewritten(self, binary: bytes) -> str:
        """The text with another module's numbers, spelt and laid out as the old ones were."""
        size, gaps = self._size, self._gaps()
        first = self._source.text[self._bounds[0] : self._bounds[1]]
        suffix = first[len(first.rstrip("uUlL")) :]
        spelling = f"0x{{:0{2 * size}x}}{suffix}" if "x" in first.lower() else f"{{}}{suffix}"
        numbers = [
            spelling.format(int.from_bytes(binary[at : at + size], "little"))
            for at in range(0, len(binary), size)
        ]
        per_line = next((n + 1 for n, gap in enumerate(gaps) if "\n" in gap or "\r" in gap), 1)
        parts = [*chain.from_iterable(zip(numbers, cycle(gaps[:per_line])))][:-1]
        before, after = (
            self._with_count(each, len(numbers)) for each in (self._before(), self._after())
        )
        return before + "".join(parts) + after

    def _with_count(self, text: str, count: int) -> str:
        """Updates `name[N] =`, and the `name_len = N;` that xxd writes."""
        old = len(self._bounds) // 2
        return re.sub(rf"(?<=\[){old}(?=\]\s*=)|(?<=_len = ){old}(?=;)", str(count), text)

    def _before(self) -> str:
        return self._source.text[: self._bounds[0]]

    def _after(self) -> str:
        return self._source.text[self._bounds[-1] :]

    def _gaps(self) -> list[str]:
        text = self._source.text
        return [text[end:start] for end, start in [*pairwise(self._bounds)][1::2]]
