"""Telling a binary, a list of numbers and assembly apart."""

from __future__ import annotations

import codecs
import re
import struct
from typing import Final

from spvopt.binary.damage import damage_of
from spvopt.binary.reader import is_binary, words_of
from spvopt.errors import Error
from spvopt.spec.environments import VERSION_1_6
from spvopt.text.arrays import find_number_list, starts_as_assembly
from spvopt.text.assembler import assemble_source, stated_version
from spvopt.text.tokens import Source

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
    source = _text_of(data, name)
    numbers = find_number_list(source)
    if numbers is not None:
        return _binary(numbers.data, name)
    _refuse_shader_source(source)
    if source.start() == len(source.text):
        raise Error(f"{name}: the input is empty" + (" but for spaces or comments" if data else ""))
    if not starts_as_assembly(source) and "\0" in source.text:
        return _binary(data, name)
    return assemble_source(source, stated_version(source) or default_version)


def source_of(data: bytes, name: str) -> Source:
    """The text of a file that should be assembly."""
    source = _text_of(data, name)
    _refuse_shader_source(source)
    return source


def _text_of(data: bytes, name: str) -> Source:
    """Its strings keep their bytes, UTF-8 or not."""
    if damage := damage_of(data):
        raise Error(f"{name}: {damage}")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Error(f"{name}: the text is in UTF-16; save it as UTF-8")
    return Source(data.decode("utf-8", "surrogateescape"), name)


def _refuse_shader_source(source: Source) -> None:
    if not starts_as_assembly(source) and _SHADER_SOURCE.search(source.text):
        raise Error(f"{source.name}: {_COMPILE_FIRST}")


def _binary(data: bytes, name: str) -> bytes:
    """The words, little-endian; or the reader's reason why this is no binary."""
    try:
        words = words_of(data)
    except Error as error:
        raise Error(f"{name}: {error}") from None
    return struct.pack(f"<{len(words)}I", *words)
