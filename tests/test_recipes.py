"""The Make and CMake recipes in examples/."""

import shlex
import subprocess

import pytest
from support.command import COMMAND, environment
from support.modules import EXAMPLES
from support.tools import require_tool

import spvopt


@pytest.fixture
def program(tmp_path):
    """This spvopt as one executable, whether or not it is on PATH."""
    require_tool("make")
    require_tool("glslangValidator")
    path = tmp_path / "spvopt"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    path.chmod(0o755)
    return path


def build(*command):
    return subprocess.check_output(command, env=environment(), text=True)


def assert_optimized(compiled, optimized, count):
    modules = list(compiled.glob("*.spv"))
    assert len(modules) == count
    for module in modules:
        assert (optimized / module.name).read_bytes() == spvopt.optimize(module.read_bytes())


@pytest.mark.parametrize("target", ["all", "batch"])
def test_make(tmp_path, program, target):
    command = "make", "-C", EXAMPLES / "make", f"SPVOPT={program}", f"BUILD_DIR={tmp_path}", target
    assert str(program) in build(*command)
    assert_optimized(tmp_path / "compiled", tmp_path / "optimized", 7)
    assert str(program) not in build(*command)


def test_cmake(tmp_path, program):
    cmake, folder = require_tool("cmake"), tmp_path / "build"
    build(cmake, "-S", EXAMPLES / "cmake", "-B", folder, f"-DSPVOPT={program}")
    assert "Building shader" in build(cmake, "--build", folder)
    assert_optimized(folder / "shaders" / "compiled", folder / "shaders", 3)
    assert "Building shader" not in build(cmake, "--build", folder)
