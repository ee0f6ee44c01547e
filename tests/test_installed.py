"""The three programs of the install that runs the tests. This file suits every system."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support.command import environment
from support.modules import EXAMPLES
from support.tools import run_tool, unavailable

import spvopt

BLUR = EXAMPLES / "blur.comp.spv"


@pytest.fixture
def run(tmp_path):
    """Runs a program as a user does, outside the checkout."""

    def run(name, *arguments, data=b""):
        program = shutil.which(name, path=sysconfig.get_path("scripts"))
        variables = os.environ | {"SPVOPT_WORKER_IDLE": "1"}
        command = [program or unavailable(f"{name} is not installed"), *arguments]
        done = subprocess.run(command, input=data, capture_output=True, cwd=tmp_path, env=variables)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    return run


@pytest.mark.parametrize("name", ["spvopt", "spvoptc"])
def test_the_optimizer(run, tmp_path, name):
    data = BLUR.read_bytes()
    optimized = spvopt.optimize(data)
    assert run(name, "--version").startswith(f"spvopt {spvopt.__version__} (".encode())
    assert run(name, "-O", "-o", "-", data=data) == optimized
    for _ in ("new", "replaced"):
        run(name, "-O", BLUR, "-o", "out.spv")
        run(name, "batch", "-O", "--quiet", BLUR, "--out-dir", "batch")
        assert (tmp_path / "out.spv").read_bytes() == optimized
        assert (tmp_path / "batch" / BLUR.name).read_bytes() == optimized


def test_the_compiler(run):
    source = EXAMPLES / "blur.comp"
    expected = spvopt.optimize(run_tool("glslc", source, "-o", "-"), ["-O", "--strip-debug"])
    assert run("spvopt-glslc", "-O", source, "-o", "-") == expected


# Python as it is on Windows, as far as spvopt could tell by what it lacks.
_WITHOUT_UNIX = """\
import _signal, os, signal, subprocess, sys
import click
for name in "fcntl grp pwd resource termios".split():
    sys.modules[name] = None
for module, names in (
    (os, "chown fchown fork geteuid getuid killpg listxattr sched_getaffinity setsid wait4"),
    (signal, "SIGHUP SIGIO SIGPIPE SIGQUIT pthread_sigmask setitimer"),
    (_signal, "pthread_sigmask"),
):
    for name in names.split():
        vars(module).pop(name, None)
sys.platform = "win32"
"""


@pytest.mark.parametrize("line", ["-O --time-report IN -o out/NAME", "batch -O IN --out-dir out"])
def test_no_call_that_only_unix_has_is_needed(tmp_path, line):
    (tmp_path / "sitecustomize.py").write_text(_WITHOUT_UNIX)
    output = Path(tmp_path, "out", BLUR.name)
    output.parent.mkdir()
    output.write_bytes(b"old")
    words = [BLUR if word == "IN" else word.replace("NAME", BLUR.name) for word in line.split()]
    command = [sys.executable, "-m", "spvopt", *words]
    subprocess.run(command, cwd=tmp_path, env=environment(tmp_path), check=True)
    assert output.read_bytes() == spvopt.optimize(BLUR.read_bytes())
