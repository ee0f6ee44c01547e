"""Runs glslc without its optimizer, and optimizes what it makes."""

from __future__ import annotations

import gc
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from spvopt.cli.files import name_of, write_output
from spvopt.cli.main import reporting_failures
from spvopt.driver.files import failure, read_file
from spvopt.driver.flags import parse_flags
from spvopt.driver.request import Request
from spvopt.driver.run import run
from spvopt.errors import Error
from spvopt.glslc.arguments import Invocation
from spvopt.hints import Final
from spvopt.spec.environments import MAGIC

# The compilers that the callers of this process took for glslc. One may be this program, linked or
# wrapped under that name.
_TRIED: Final = "_SPVOPT_GLSLC_TRIED"


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line of glslc's. A negative status is the signal that ended glslc."""
    status = reporting_failures(lambda: _execute(arguments))
    return min(status, 255)  # on Windows a crash has one that no exit can pass on


def _execute(arguments: Sequence[str]) -> int:
    invocation = Invocation(arguments)
    if not invocation.is_optimized():
        return _glslc(arguments).returncode
    request = _request_for(invocation)
    outputs = invocation.outputs()
    if len(invocation.inputs) > 1 or not all(map(_is_writable, outputs)):
        return _through_files(invocation, request)

    # Through a pipe, so that the output never holds an unoptimized module.
    done = _glslc(invocation.unoptimized_to_stdout(), subprocess.PIPE)
    text, magic, rest = done.stdout.partition(MAGIC.to_bytes(4, sys.byteorder))
    if text:  # as with -MF -
        write_output("-", os.fsdecode(text))
    if not done.returncode:
        [(path, source)] = outputs.items()
        _optimize(request, magic + rest, source, path)
    return done.returncode


def _request_for(invocation: Invocation) -> Request:
    # Without escapes, so that a Windows path is a word as it stands.
    words = shlex.shlex(os.environ.get("SPVOPT_FLAGS", ""), posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return parse_flags(invocation.optimizer_flags(list(words)))
    except (Error, ValueError) as error:
        raise Error(f"SPVOPT_FLAGS: {error}") from None


def _through_files(invocation: Invocation, request: Request) -> int:
    """glslc writes the files itself. They go at once, so that no failure leaves one unoptimized."""
    outputs = invocation.outputs()
    before = {path: _version_of(path) for path in outputs}
    status = _glslc(invocation.unoptimized()).returncode
    written = [path for path in outputs if not status or _version_of(path) != before[path]]
    modules = {path: read_file(path) for path in written if os.path.isfile(path)}
    for path in modules:
        os.unlink(os.path.realpath(path))
    for path, module in modules.items():
        _optimize(request, module, outputs[path], path)
        gc.collect()
    return status


def _optimize(request: Request, module: bytes, source: str, path: str) -> None:
    """Warnings are dropped: some builds take anything on standard error for a failure."""
    result = run(request, module, name_of(source), "" if path == "-" else path)
    data = result.output
    write_output(path, data.decode(errors="surrogateescape") if result.is_text else data)


def _version_of(path: str) -> tuple[int, int] | None:
    """Changes when a regular file is written."""
    return (os.stat(path).st_mtime_ns, os.path.getsize(path)) if os.path.isfile(path) else None


def _is_writable(path: str) -> bool:
    if path == "-":
        return True
    if os.path.exists(path):
        return not os.path.isdir(path) and os.access(path, os.W_OK)
    return os.access(os.path.join(os.path.dirname(path), os.curdir), os.W_OK)


def _glslc(
    arguments: Sequence[str], stdout: int | None = None
) -> subprocess.CompletedProcess[bytes]:
    tried = os.environ.get(_TRIED, "").split(os.pathsep)
    program = _find_glslc(tried)
    environment = {**os.environ, _TRIED: os.pathsep.join([*tried, program])}
    try:
        return subprocess.run(
            [program, *arguments], stdout=stdout, env=environment, close_fds=False
        )
    except OSError as error:
        raise failure("run", program, error) from None


def _find_glslc(tried: list[str]) -> str:
    name = os.environ.get("SPVOPT_GLSLC") or "glslc"
    folders = os.get_exec_path()
    if sdk := os.environ.get("VULKAN_SDK"):
        folders.append(os.path.join(sdk, "bin"))
    for folder in folders:
        found = shutil.which(name, path=folder or os.curdir)
        if found and os.path.abspath(found) not in tried:
            return os.path.abspath(found)
    but = " other than spvopt-glslc itself" if any(tried) else ""
    raise Error(
        f"cannot find {name_of(name)}{but}; set SPVOPT_GLSLC to the path of shaderc's glslc"
    )
