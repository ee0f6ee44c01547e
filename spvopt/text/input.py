"""Telling a binary, a list of hexadecimal numbers and assembly apart."""

from __future__ import annotations

import codecs
import re
from typing import Final

from spvopt.binary.reader import is_binary, words_of
from spvopt.errors import Error
from spvopt.spec.environments import VERSION_1_6
from spvopt.text.assembler import assemble_source, stated_version
from spvopt.text.tokens import Source, quoted

# Besides numbers, a list may have what glslang -x and glslc -mfmt=c write: comments and braces.
_HEX_ITEM: Final = re.compile(r"//.*|([^\s,{}]+)")
_HEX_NUMBER: Final = re.compile(r"(?:0?[xX])?([0-9a-fA-F]+)")
_HEX_START: Final = re.compile(r"(?:[\s,{]++|//.*+)*+(?:0?[xX])?0?[37]")
_ASSEMBLY_START: Final = re.compile(r"(?:\s++|;.*+)*+(?:[%!]|Op[A-Z])")
_SHADER_SOURCE: Final = re.compile(
    r"^[ \t]*(?:#[ \t]*(?:version|include|define|pragma|extension|if)|layout[ \t]*\(|cbuffer\b"
    r"|\[numthreads|\[\[vk::|\[shader|@(?:vertex|fragment|compute))"
    r"|\b(?:void|(?:float|half)[234]?)[ \t]+\w+[ \t]*\(|:[ \t]*(?:SV_\w|register\()",
    re.MULTILINE,
)
_COMPILE_FIRST: Final = (
    "this is shader source, such as GLSL or HLSL, not SPIR-V; "
    "put it through a compiler first (glslang -V, glslc, dxc -spirv or slangc)"
)


def to_binary(data: bytes, name: str, default_version: int = VERSION_1_6) -> bytes:
    """The module in a file of any form. `name` is for messages, each of which starts with it.

    `default_version` is for assembly that states none.
    """
    if is_binary(data):
        return data
    source = source_of(data, name)
    if _HEX_START.match(source.text):
        return _from_hex(source)
    if not source.tokens:
        raise Error(f"{name}: the input is empty" + (" but for spaces or comments" if data else ""))
    if not _ASSEMBLY_START.match(source.text) and "\0" in source.text:
        try:
            words_of(data)
        except Error as error:
            raise Error(f"{name}: {error}") from None
    return assemble_source(source, stated_version(source) or default_version)


def source_of(data: bytes, name: str) -> Source:
    """The text of a file that should be assembly. Its strings keep their bytes, UTF-8 or not."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Error(f"{name}: the text is in UTF-16; save it as UTF-8")
    source = Source(data.decode("utf-8", "surrogateescape"), name)
    if not _ASSEMBLY_START.match(source.text) and _SHADER_SOURCE.search(source.text):
        raise Error(f"{name}: {_COMPILE_FIRST}")
    return source


def _from_hex(source: Source) -> bytes:
    """The first number, being the magic number or a byte of it, tells words from bytes."""
    data = bytearray()
    size = 0
    for item in _HEX_ITEM.finditer(source.text):
        if not item[1]:
            continue
        number = _HEX_NUMBER.fullmatch(item[1])
        size = size or (4 if number and len(number[1]) > 2 else 1)
        if number is None or len(number[1]) > 2 * size:
            expected = f"expected a {'byte' if size == 1 else '32-bit word'} in hexadecimal"
            raise source.error_at(item.start(), f"{quoted(item[1])}: {expected}")
        data += int(number[1], 16).to_bytes(size, "little")
    if not is_binary(bytes(data[:4])):
        raise Error(f"{source.name}: the numbers do not start with SPIR-V's magic number")
    return bytes(data)
