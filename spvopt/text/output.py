"""A module as text: assembly, or words for a C compiler."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from spvopt.binary.reader import is_binary, words_of
from spvopt.errors import Error
from spvopt.hints import Final

_GLSLC_WORDS_PER_LINE: Final = 4
_HEADER_WORDS_PER_LINE: Final = 8


def formatted(binary: bytes, format: str, array_name: str = "spv") -> str:
    """The text of a --format. `c` and `num` are glslc's, byte for byte."""
    if format == "assembly":
        from spvopt.text.disassembler import disassemble

        return disassemble(binary)
    if format == "header":
        rows = "".join(f"    {row},\n" for row in _rows(binary, _HEADER_WORDS_PER_LINE, ", "))
        declaration = f"static const uint32_t {array_name}[]"
        return f"#pragma once\n#include <stdint.h>\n\n{declaration} = {{\n{rows}}};\n"
    words = ",\n".join(_rows(binary, _GLSLC_WORDS_PER_LINE, ","))
    return f"{{{words}}}\n" if format == "c" else f"{words}\n"


def _rows(binary: bytes, length: int, separator: str) -> list[str]:
    words = [f"0x{word:08x}" for word in words_of(binary)]
    return [separator.join(words[at : at + length]) for at in range(0, len(words), length)]


def array_name_for(path: str) -> str:
    """blur.comp.h and blur.comp.spv give blur_comp_spv. With the suffix it is no keyword."""
    stem = os.path.splitext(os.path.basename(path))[0]
    parts = [part for part in re.findall("[A-Za-z0-9]+", stem) if part != "spv"]
    if not parts or parts[0][0].isdigit():
        parts.insert(0, "shader")
    return "_".join([*parts, "spv"])


def formatter_like(data: bytes, format: str) -> Callable[[bytes], str]:
    """Writes a module in the form of the file `data`, which it is to replace.

    Refuses if a `format` was asked for that is another, or if the form cannot be kept.
    """
    from spvopt.text.arrays import find_number_list
    from spvopt.text.tokens import Source

    if is_binary(data):
        raise _would_change("a binary", format)
    text = data.decode(errors="surrogateescape")
    numbers = find_number_list(Source(text, ""))
    if format not in ("", "assembly" if numbers is None else numbers.format()):
        raise _would_change("assembly" if numbers is None else "a list of numbers", format)
    if numbers is not None:
        numbers.check_rewritable()
    mark = "\ufeff" * text.startswith("\ufeff")
    line_end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"

    def write(binary: bytes) -> str:
        new = formatted(binary, "assembly") if numbers is None else numbers.rewritten(binary)
        return mark + new.replace("\n", line_end)

    return write


def _would_change(form: str, format: str) -> Error:
    return Error(f"it is {form}, so the format {format} cannot replace it; write another file")
