"""Inputs for batches, and workers that misbehave on cue through a `sitecustomize` module."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from support.command import environment
from support.modules import EXAMPLES

_SITECUSTOMIZE = """\
import os, sys, time

if "serve" in " ".join(sys.orig_argv):
    import spvopt.driver.run

    def run(request, data, name, *rest, run=spvopt.driver.run.run):
        with open({log!r}, "a") as log:
            print(os.getpid(), os.getppid(), name, file=log)
        if name.endswith("crash.spv"):
            os.kill(os.getpid(), 9)
        if name.endswith("hang.spv"):
            time.sleep(100)
        while name.endswith("held.spv") and not os.path.exists({release!r}):
            time.sleep(0.02)
        return run(request, data, name, *rest)

    spvopt.driver.run.run = run

if "OTHER_SPVOPT_VERSION" in os.environ:
    import spvopt

    spvopt.__version__ = os.environ["OTHER_SPVOPT_VERSION"]


# Dask finds a machine's own address by connecting to a public one; tests stay on loopback.
def stay_local(event, arguments):
    if event == "socket.connect" and arguments[1][0] not in ("127.0.0.1", "::1"):
        raise OSError("not a loopback address")


sys.addaudithook(stay_local)
"""


class Faults:
    """crash.spv kills its worker, hang.spv never ends, and held.spv waits for `release`."""

    def __init__(self, folder):
        folder.mkdir()
        self._log, self._release = folder / "log", folder / "release"
        self._log.touch()
        text = _SITECUSTOMIZE.format(log=str(self._log), release=str(self._release))
        (folder / "sitecustomize.py").write_text(text)
        self.environment = environment(folder)

    def started(self):
        """For each file that a worker took, in order: the worker, its parent and the name."""
        rows = (line.split(" ", 2) for line in self._log.read_text().split("\n")[:-1])
        return [(int(pid), int(parent), name) for pid, parent, name in rows]

    def release(self):
        self._release.touch()


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    # An orphan stays a zombie where nothing reaps it, as in some containers.
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return sys.platform != "linux"


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def add_variant(name, binary, generator):
    """Write a module that differs from `binary` in its header alone."""
    Path(name).write_bytes(binary[:8] + generator.to_bytes(4, "little") + binary[12:])


def lay_out_shaders(folder):
    """Make `in`, with three modules and a file that is none. Returns the modules by place."""
    places = {"a.spv": "groups.spv", "sub/b.spv": "blur.comp.spv", "sub/c.spv": "sprites.geom.spv"}
    (folder / "in" / "sub").mkdir(parents=True)
    for place, example in {**places, "sub/b.comp": "blur.comp"}.items():
        shutil.copy(EXAMPLES / example, folder / "in" / place)
    return {place: (EXAMPLES / example).read_bytes() for place, example in places.items()}
