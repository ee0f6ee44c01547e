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
    assert_optimized(tmp_path / "compiled", tmp_path / "optimized", 10)
    assert str(program) not in build(*command)


def test_cmake(tmp_path, program):
    cmake, folder = require_tool("cmake"), tmp_path / "build"
    build(cmake, "-S", EXAMPLES / "cmake", "-B", folder, f"-DSPVOPT={program}")
    assert "Building shader" in build(cmake, "--build", folder)
    assert_optimized(folder / "shaders" / "compiled", folder / "shaders", 3)
    assert "Building shader" not in build(cmake, "--build", folder)


def make_project(folder, program):
    variables = f"SPVOPT={program}", f"SOURCE_DIR={folder}", f"BUILD_DIR={folder}/build"
    return ["make", "-C", EXAMPLES / "make", *variables, "headers"], folder / "build" / "include"


def cmake_project(folder, program):
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p LANGUAGES NONE)\n"
        f'include("{EXAMPLES}/cmake/Shaders.cmake")\n'
        "add_shaders(shaders HEADERS FLAGS -O SOURCES a.frag)\n"
    )
    build(require_tool("cmake"), "-S", folder, "-B", folder / "build", f"-DSPVOPT={program}")
    return ["cmake", "--build", folder / "build"], folder / "build" / "shaders"


@pytest.mark.parametrize("project", [make_project, cmake_project])
def test_an_embedded_shader_follows_its_includes(tmp_path, program, project):
    def write_shader(definition):
        (tmp_path / "a.frag").write_text(
            f"#version 450\n#extension GL_GOOGLE_include_directive : require\n{definition}\n"
            "layout(location = 0) out int result;\nvoid main() { result = VALUE + 1; }\n"
        )

    def embedded():
        build(*command)
        build(require_tool("cc"), "-I", headers, tmp_path / "main.c", "-o", tmp_path / "main")
        return spvopt.disassemble(subprocess.check_output([tmp_path / "main"]))

    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "a.frag.h"\n'
        "int main(void) { return !fwrite(a_frag_spv, sizeof a_frag_spv, 1, stdout); }\n"
    )
    write_shader('#include "value.glsl"')
    command, headers = project(tmp_path, program)
    for value in (100, 200):
        (tmp_path / "value.glsl").write_text(f"#define VALUE {value}\n")
        assert f"%int {value + 1}" in embedded()
    (tmp_path / "value.glsl").unlink()
    write_shader("#define VALUE 300")
    assert "%int 301" in embedded()
