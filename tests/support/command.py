"""Running `spvopt` as a process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import spvopt
from spvopt.cli import main

# While the fixture `both_programs` has it, this is spvoptc and its variables.
COMMAND = [sys.executable, "-m", "spvopt"]
CLIENT_VARIABLES = {}


def environment(*import_folders, **variables):
    """For a process that imports this same spvopt from any working directory."""
    folders = [*import_folders, Path(spvopt.__file__).parent.parent]
    path = os.pathsep.join(map(str, folders))
    return {**os.environ, "PYTHONPATH": path, **CLIENT_VARIABLES, **variables}


def execute(arguments):
    """The exit status of a command line that has this process's streams. spvopt runs within it."""
    if not CLIENT_VARIABLES:
        return main.execute(arguments)
    done = run_command(*arguments, close_fds=False)
    sys.stdout.write(done.stdout.decode())
    sys.stderr.write(done.stderr.decode())
    return done.returncode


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


def start_command(*arguments, **options):
    """A process that Ctrl-C can reach, though a suite in the background of a shell ignores it."""
    options = {"stderr": subprocess.PIPE, "env": environment(), **options}
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*COMMAND, *arguments], **options)
    finally:
        signal.signal(signal.SIGINT, previous)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
