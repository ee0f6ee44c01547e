"""Reading and writing files. Every failure is an Error that names the file."""

from __future__ import annotations

import sys

from spvopt.binary.reader import MAX_INPUT_BYTES
from spvopt.errors import Error, printable
from spvopt.hints import BinaryIO, Final
from spvopt.system import beside, calls, modes

# Names for descriptors that are already open: the file behind one must not be replaced.
_OPEN_DESCRIPTORS: Final = ("/dev/fd/", "/dev/stdout", "/dev/stderr", "/proc/")
_SIGNALS: Final = range(1, 32)


def failure(action: str, name: str, error: OSError) -> Error:
    return Error(f"cannot {action} {printable(name)}: {error.strerror or error}")


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return read_limited(file, printable(path))
    except OSError as error:
        raise failure("read", path, error) from None


def read_limited(file: BinaryIO, name: str) -> bytes:
    size = calls.fstat(file.fileno()).st_size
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
        raise Error(f"{printable(path)} is binary or UTF-16; save it as UTF-8 text")
    return text.splitlines()


def report(text: str) -> None:
    """Write lines to standard error. A run does not fail because nobody can hear it."""
    lines = [printable(line.removesuffix("\r"), "\t") for line in text.split("\n")]
    if sys.stderr is not None:
        try:
            sys.stderr.write("\n".join(lines) + "\n")
            sys.stderr.flush()
        except OSError:
            return


def is_same_file(first: str | int, second: str) -> bool:
    """Whether both are one regular file, under any name. A number is a descriptor."""
    try:
        other, status = calls.stat(second), calls.stat(first)
    except (OSError, ValueError):
        return False
    return modes.S_ISREG(status.st_mode) and (status.st_dev, status.st_ino) == (
        other.st_dev,
        other.st_ino,
    )


def write_file(path: str, data: bytes) -> None:
    """Give a file new contents, through any symlink; a failure leaves it the old ones.

    A device or a pipe is written to.
    """
    try:
        try:
            old = calls.stat(path)
        except FileNotFoundError:
            old = None
        if old is None or (modes.S_ISREG(old.st_mode) and not path.startswith(_OPEN_DESCRIPTORS)):
            _write_undisturbed(_behind_links(path), data, old)
        else:
            with open(path, "ab" if path.startswith(_OPEN_DESCRIPTORS) else "wb") as file:
                file.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise failure("write", path, error) from None


def _behind_links(path: str) -> str:
    try:
        calls.readlink(path)
    except (OSError, ValueError):
        return path
    from os.path import realpath

    return realpath(path)


def _write_undisturbed(path: str, data: bytes, old: calls.stat_result | None) -> None:
    """A signal that would end the process waits until the file is whole."""
    # `signal` wraps this module, which is always loaded, and is slow to import.
    set_mask = getattr(sys.modules["_signal"], "pthread_sigmask", None)
    if set_mask is None:
        _write_regular(path, data, old)
        return
    previous = set_mask(sys.modules["_signal"].SIG_BLOCK, _SIGNALS)
    try:
        _write_regular(path, data, old)
    finally:
        set_mask(sys.modules["_signal"].SIG_SETMASK, previous)


def _write_regular(path: str, data: bytes, old: calls.stat_result | None) -> None:
    """Replacing is atomic, so it is preferred wherever the new file can stand in for the old."""
    if old is not None and (old.st_nlink > 1 or not calls.access(path, calls.W_OK)):
        _overwrite(path, data)
        return
    try:
        _replace(path, data, old)
    except OSError:  # a mount point, another's file, a read-only folder, no room for two copies
        if old is None:
            raise
        _overwrite(path, data)


def _replace(path: str, data: bytes, old: calls.stat_result | None) -> None:
    partial = beside(path, f".spvopt-{calls.urandom(8).hex()}.tmp")
    try:
        with open(partial, "xb", buffering=0) as file:
            if old is not None:
                _copy_attributes(path, old, partial)
            _write_at(file, 0, data)
        calls.replace(partial, path)
    except BaseException:
        if calls.access(partial, calls.F_OK):
            calls.unlink(partial)
        raise


def _copy_attributes(path: str, old: calls.stat_result, new: str) -> None:
    """The owner, the group, the mode and any access control list."""
    if sys.platform != "win32":
        calls.chown(new, old.st_uid, old.st_gid)
    calls.chmod(new, modes.S_IMODE(old.st_mode))
    if sys.platform == "linux":
        for name in calls.listxattr(path):
            calls.setxattr(new, name, calls.getxattr(path, name))


def _overwrite(path: str, data: bytes) -> None:
    """Write into the file itself, and put back what it held if that fails."""
    readable = calls.access(path, calls.R_OK)
    with open(path, "r+b" if readable else "wb", buffering=0) as file:
        old = file.read() if readable else b""
        try:
            # Growth is what a full disk refuses, so it comes before any old byte is touched.
            _write_at(file, len(old), data[len(old) :])
        except BaseException:
            file.truncate(len(old))
            raise
        try:
            _write_at(file, 0, data[: len(old)])
        except BaseException:
            _write_at(file, 0, old[: file.tell()])
            file.truncate(len(old))
            raise
        file.truncate(len(data))


def _write_at(file: BinaryIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    write_all(file, data)


def write_all(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:  # a stream takes only a part when it is unbuffered, or its reader has gone
        rest = rest[file.write(rest) :]
