"""The inputs and outputs of a command, where `-` is a standard stream."""

from __future__ import annotations

import sys

from spvopt.driver.files import (
    failure,
    is_same_file,
    read_file,
    read_limited,
    report,
    write_all,
    write_file,
)
from spvopt.driver.run import as_binary
from spvopt.errors import Error, printable


def name_of(path: str) -> str:
    """What messages call an input."""
    return "<stdin>" if path == "-" else printable(path)


def read_input(path: str) -> bytes:
    if path != "-":
        return read_file(path)
    if sys.stdin is None:
        raise Error("cannot read standard input: it is closed")
    if sys.stdin.isatty():
        raise Error("standard input is a terminal; name an input file, or pipe one in")
    try:
        return read_limited(sys.stdin.buffer, name_of(path))
    except OSError as error:
        raise failure("read", "standard input", error) from None


def read_binary(path: str) -> bytes:
    """The module in a binary, a hex list or assembly text."""
    return as_binary(read_input(path), name_of(path))


def overwrites(path: str, output: str) -> bool:
    """Whether writing the output replaces the input."""
    return output != "-" and is_same_file(0 if path == "-" else path, output)


def refuse_overwriting(path: str, output: str) -> None:
    """For a command whose output cannot stand in for its input."""
    if overwrites(path, output):
        raise Error(f"{name_of(output)} is the input, which would be lost; name another output")


def write_output(path: str, content: bytes | str, coloured: bool = False) -> None:
    """Write a binary or text. Of the control codes in text, a terminal gets only our colours."""
    if path == "-":
        if sys.stdout is None:
            raise Error("cannot write standard output: it is closed")
        if sys.stdout.isatty():
            if isinstance(content, bytes):
                raise Error("standard output is a terminal; write the binary to a file or a pipe")
            lines = content.replace("\r\n", "\n").split("\n")
            content = "\n".join([printable(line, "\t\x1b" if coloured else "\t") for line in lines])
    data = content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
    if path != "-":
        write_file(path, data)
        return
    try:
        sys.stdout.flush()
        write_all(sys.stdout.buffer, data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise failure("write", "standard output", error) from None


def say(kind: str, message: object) -> None:
    """Print an error or a warning."""
    report(f"spvopt: {kind}: {message}")
