"""Reading and writing files by name. Every failure is an Error that names the file."""

from __future__ import annotations

import os
import stat

from spvopt.binary.reader import MAX_INPUT_BYTES
from spvopt.errors import Error
from spvopt.hints import BinaryIO, Final

# Names for descriptors that are already open: the file behind one must not be replaced.
_OPEN_DESCRIPTORS: Final = ("/dev/fd/", "/dev/stdout", "/dev/stderr", "/proc/")


def failure(action: str, name: str, error: OSError) -> Error:
    return Error(f"cannot {action} {name}: {error.strerror or error}")


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return read_limited(file, path)
    except OSError as error:
        raise failure("read", path, error) from None


def read_limited(file: BinaryIO, name: str) -> bytes:
    size = os.fstat(file.fileno()).st_size
    if size <= MAX_INPUT_BYTES:
        data = file.read(size + 1)
        if len(data) > size:  # a pipe or a device, which tells no size
            data += file.read(MAX_INPUT_BYTES - size)
        if len(data) <= MAX_INPUT_BYTES:
            return data
    raise Error(f"{name}: the input is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB")


def read_lines(path: str) -> list[str]:
    """The lines of a file of arguments or of file names, which need not be valid UTF-8."""
    text = read_file(path).decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise Error(f"{path} is binary or UTF-16; save it as UTF-8 text")
    return text.splitlines()


def write_file(path: str, data: bytes) -> None:
    """Replace a file all at once, through any symlink. A device or a pipe is written to."""
    try:
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        target = os.path.realpath(path) if os.path.islink(path) else path
        if old is None or _can_be_replaced(path, target, old):
            _replace(target, data, old)
        else:
            with open(path, "ab" if path.startswith(_OPEN_DESCRIPTORS) else "wb") as file:
                file.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise failure("write", path, error) from None


def _can_be_replaced(path: str, target: str, status: os.stat_result) -> bool:
    return (
        stat.S_ISREG(status.st_mode)
        and not path.startswith(_OPEN_DESCRIPTORS)
        and os.access(path, os.W_OK)
        and os.access(os.path.dirname(target) or os.curdir, os.W_OK)
    )


def _replace(path: str, data: bytes, old: os.stat_result | None) -> None:
    partial = os.path.join(os.path.dirname(path), f".spvopt-{os.urandom(8).hex()}.tmp")
    try:
        with open(partial, "xb") as file:
            if old is not None:
                os.chmod(partial, stat.S_IMODE(old.st_mode))
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        if os.path.lexists(partial):
            os.unlink(partial)
        raise
