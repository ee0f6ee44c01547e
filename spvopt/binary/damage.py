"""Naming what a shell, an editor or a transfer has done to a binary that cannot be read."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.spec.environments import MAGIC
from spvopt.spec.opcodes import Op

_MAGIC: Final = MAGIC.to_bytes(4, "little")
_MAGIC_AS_UTF16: Final = _MAGIC.decode().encode("utf-16-le")[:-1]
_HEADER_BYTES: Final = 20
_LONGEST_PREAMBLE: Final = 4096
# The first bytes of what may follow a function: another, or debug information.
_AFTER_A_FUNCTION: Final = [
    op.to_bytes(2, "little") for op in (Op.Function, Op.Line, Op.NoLine, Op.ExtInst)
]


def damage_of(data: bytes) -> str:
    """The cause, if it is a known one."""
    if data.find(_MAGIC_AS_UTF16, 0, 3 + len(_MAGIC_AS_UTF16)) >= 0:
        return (
            "this binary was turned into UTF-16 text, as by PowerShell's `>`, and cannot be "
            "recovered; have the compiler write it with -o"
        )
    start = data.find(_MAGIC, 0, _LONGEST_PREAMBLE)
    if start > 0 and b"\0" not in data[:start] and data[start + 4 : start + 5] == b"\0":
        return f"it has {_stray(data[:start])} before the module; write it with -o, not with `>`"
    if start != 0 or len(data) < _HEADER_BYTES:
        return ""
    end, last = _whole_instructions(data)
    if end == len(data):
        return ""
    rest = data[end:]
    if last == Op.FunctionEnd and not any(op.startswith(rest[:2]) for op in _AFTER_A_FUNCTION):
        return f"it has {_stray(rest)} after the end of the module"
    mended = data.replace(b"\r\n", b"\n")
    if data.count(b"\r\n") == data.count(b"\n") and _whole_instructions(mended)[0] == len(mended):
        return "this binary was copied as text, which put a CR before each LF byte"
    return f"it has {_stray(rest)} after the end of the module" if rest.isspace() else ""


def _whole_instructions(data: bytes) -> tuple[int, int]:
    """The offset at which the word counts stop adding up, and the last opcode before it."""
    at, last = _HEADER_BYTES, Op.Nop
    while at + 4 <= len(data):
        size = 4 * (data[at + 2] | data[at + 3] << 8)
        if not 0 < size <= len(data) - at:
            break
        at, last = at + size, data[at] | data[at + 1] << 8
    return at, last


def _stray(part: bytes) -> str:
    shown = repr(part[:16])[1:] + "..." * (len(part) > 16)
    return f"{len(part)} stray byte{'s' * (len(part) > 1)} ({shown})"
