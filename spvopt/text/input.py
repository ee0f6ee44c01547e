"""Telling a binary, a list of hexadecimal numbers and assembly apart."""

from __future__ import annotations

import codecs
import re
import struct
from typing import Final

from spvopt.binary.reader import is_binary, words_of
from spvopt.errors import Error
from spvopt.spec.environments import VERSION_1_6
from spvopt.text.assembler import assemble_source, stated_version
from spvopt.text.tokens import Source, quoted

# Besides numbers, a list may have what glslang -x and glslc -mfmt=c write: comments and braces.
_HEX_ITEM: Final = re.compile(
    r"//.*|0x((?:(?!0x)[0-9a-f])+)|x([0-9a-f]+)|([0-9a-f]+)\b|([^\s,;{}]+)", re.IGNORECASE
)
_HEX_START: Final = re.compile(r"(?:[\s,{]++|//.*+)*+(?:0?[xX])?0?[37]")
_ASSEMBLY_START: Final = re.compile(r"[%!]|Op[A-Z]")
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
        return _binary(_from_hex(source), name)
    if source.start() == len(source.text):
        raise Error(f"{name}: the input is empty" + (" but for spaces or comments" if data else ""))
    if not _ASSEMBLY_START.match(source.text, source.start()) and "\0" in source.text:
        return _binary(data, name)
    return assemble_source(source, stated_version(source) or default_version)


def source_of(data: bytes, name: str) -> Source:
    """The text of a file that should be assembly. Its strings keep their bytes, UTF-8 or not."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Error(f"{name}: the text is in UTF-16; save it as UTF-8")
    source = Source(data.decode("utf-8", "surrogateescape"), name)
    if not _ASSEMBLY_START.match(source.text, source.start()) and _SHADER_SOURCE.search(
        source.text
    ):
        raise Error(f"{name}: {_COMPILE_FIRST}")
    return source


def _binary(data: bytes, name: str) -> bytes:
    """The words, little-endian; or the reader's reason why this is no binary."""
    try:
        words = words_of(data)
    except Error as error:
        raise Error(f"{name}: {error}") from None
    return struct.pack(f"<{len(words)}I", *words)


def _from_hex(source: Source) -> bytes:
    """After `0x` stands a word or a byte, as the first one shows. Bare digits pair into bytes."""
    data = bytearray()
    size = 0
    for item in _HEX_ITEM.finditer(source.text):
        number, digits, other = item[1] or item[2], item[3], item[4]
        if number:
            size = size or (4 if len(number) > 2 else 1)
            if len(number) > 2 * size:
                unit = "byte" if size == 1 else "word"
                raise source.error_at(item.start(), f"{quoted(item[0])}: too long for a {unit}")
            data += int(number, 16).to_bytes(size, "little")
        elif digits and not size and len(digits) % 2 == 0:
            data += bytes.fromhex(digits)
        elif digits or other:
            expected = "a hexadecimal number after 0x" if size else "pairs of hexadecimal digits"
            raise source.error_at(item.start(), f"{quoted(item[0])}: expected {expected}")
    return bytes(data)
