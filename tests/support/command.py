"""Running `spvopt` as a process."""

import os
import subprocess
import sys
import time
from pathlib import Path

import spvopt

COMMAND = [sys.executable, "-m", "spvopt"]


def environment(*import_folders, **variables):
    """For a process that imports this same spvopt from any working directory."""
    folders = [*import_folders, Path(spvopt.__file__).parent.parent]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders)), **variables}


def run_command(*arguments, **options):
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": environment(),
        **options,
    }
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([*COMMAND, *map(str, arguments)], timeout=120, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
