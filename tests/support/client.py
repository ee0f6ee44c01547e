"""The programs in client/, built with the sanitizers, and pools of workers for them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.batches import is_running
from support.command import environment, wait_until
from support.modules import ROOT
from support.tools import require_tool

_FLAGS = "-std=c11 -O1 -g -Wall -Wextra -Wpedantic -Werror -fsanitize=address,undefined"
_SITECUSTOMIZE = """\
import os, sys

if sys.orig_argv[-1] == "worker":
    with open({log!r}, "a") as log:
        print(os.getpid(), file=log)
    {at_start}
"""


def build_client(folder):
    """Lay out `folder`/bin as an install does, and return it."""
    if sys.platform not in ("linux", "darwin"):
        pytest.skip("the client is for Linux and macOS")
    programs = folder / "bin"
    programs.mkdir()
    for name in ("spvoptc", "spvopt-glslc"):
        macros = f'-DPROGRAM="{name}"', "-DUSES_WORKERS=1", '-DLIBRARY="../packages"'
        command = [require_tool("cc"), *_FLAGS.split(), "-fno-sanitize-recover=all", *macros]
        subprocess.run([*command, *ROOT.glob("client/*.c"), "-o", programs / name], check=True)
    script = programs / "spvopt-python"
    script.write_text(f"#!{sys.executable}\nfrom spvopt.launcher import main\nmain()\n")
    script.chmod(0o755)
    return programs


class Pool:
    """Workers that no other test shares. Each runs the statement `at_start` first."""

    def __init__(self, at_start=""):
        self.root = Path(tempfile.mkdtemp())  # pytest's folders are too long for a socket's name
        self.folder = self.root / f"spvopt-{os.geteuid()}"
        self._log = self.root / "log"
        self._log.touch()
        text = _SITECUSTOMIZE.format(log=str(self._log), at_start=at_start)
        (self.root / "sitecustomize.py").write_text(text)
        self.environment = environment(self.root, XDG_RUNTIME_DIR=str(self.root))

    def started(self):
        """The process id of each worker so far."""
        return [int(word) for word in self._log.read_text().split()]

    def close(self):
        for worker in filter(is_running, self.started()):
            os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, self.started())))
        shutil.rmtree(self.root)
