"""The inputs and outputs of a command, where `-` is a standard stream."""

from __future__ import annotations

import sys

from spvopt.driver.files import failure, read_file, read_limited, write_file
from spvopt.driver.run import as_binary
from spvopt.errors import Error


def name_of(path: str) -> str:
    """What messages call an input."""
    return "<stdin>" if path == "-" else path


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


def write_output(path: str, content: bytes | str) -> None:
    """Write a binary or text. A file is replaced all at once, or not at all."""
    data = content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
    if path != "-":
        write_file(path, data)
        return
    if sys.stdout is None:
        raise Error("cannot write standard output: it is closed")
    if isinstance(content, bytes) and sys.stdout.isatty():
        raise Error("standard output is a terminal; write the binary to a file or a pipe")
    try:
        sys.stdout.flush()
        rest = memoryview(data)
        while rest:  # a stream takes only a part when it is unbuffered, or its reader has gone
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise failure("write", "standard output", error) from None


def say(kind: str, message: object) -> None:
    """Print an error or a warning."""
    if sys.stderr is not None:
        print(f"spvopt: {kind}: {message}", file=sys.stderr)
