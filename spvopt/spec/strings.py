"""Literal strings, which are packed four bytes to a word and end with a zero byte."""

from __future__ import annotations

import struct


def pack_string(text: str) -> tuple[int, ...]:
    data = text.encode("utf-8", "surrogateescape")
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(count * 4, b"\0"))


def unpack_string(words: tuple[int, ...], start: int = 0) -> str:
    """The string that begins at `words[start]`. It keeps its bytes, UTF-8 or not."""
    data = struct.pack(f"<{len(words) - start}I", *words[start:])
    return data.partition(b"\0")[0].decode("utf-8", "surrogateescape")


def string_end(words: tuple[int, ...], start: int, limit: int) -> int:
    """The index after the string that begins at `words[start]`; past `limit` if it has no end."""
    at = start
    while at < limit:
        word = words[at]
        at += 1
        if not (word & 0xFF and word & 0xFF00 and word & 0xFF0000 and word & 0xFF000000):
            return at
    return limit + 1
