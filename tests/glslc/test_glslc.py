"""spvopt-glslc beside glslc itself, in a process of its own and through a worker."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.batches import tree
from support.command import environment
from support.modules import EXAMPLES
from support.tools import require_tool, spirv_val

import spvopt

SOURCES = {
    "a.frag": """#version 450
        #include "inc/half.h"
        layout(binding = 0) uniform Unused { float x; } unused;
        layout(location = 0) in float given;
        layout(location = 0) out float colour;
        void main() { colour = half_of(given) + half_of(1.0); }""",
    "inc/half.h": "float half_of(float x) { return x * 0.5; }\n",
    "inc/b.comp": (EXAMPLES / "blur.comp").read_text(),
    "c.glsl": "#version 450\n#pragma shader_stage(vertex)\nvoid main() { int i = 1; }",
    "warns.vert": "#version 450\n#extension GL_no_such : warn\nvoid main() { int i = 1; }",
    "bad.vert": "#version 450\nvoid main() { i = 1; }",
    "d.hlsl": "Texture2D t; SamplerState s;\nfloat4 f(Texture2D u) { return u.Sample(s, 0); }\n"
    "float4 main() : SV_Target { return f(t); }",
    "e.spvasm": (EXAMPLES / "groups.spvasm").read_text(),
}
ALONE = [sys.executable, "-c", "from spvopt.launcher import glslc; glslc()"]


class Runner:
    def __init__(self, folder, command, environment):
        self._folder, self.command, self._environment = folder, command, environment
        self._count = 0

    def __call__(self, line, command=None, **variables):
        """The exit status, the messages, and what was written: standard output is the file `-`."""
        self._count += 1
        folder = self._folder / str(self._count)
        (folder / "inc").mkdir(parents=True)
        for name, text in SOURCES.items():
            (folder / name).write_text(text)
        done = subprocess.run(
            [*(command or self.command), *shlex.split(line)],
            cwd=folder,
            env=self._environment | variables,
            input=SOURCES["c.glsl"].encode(),
            capture_output=True,
        )
        written = {name: data for name, data in tree(folder).items() if name not in SOURCES}
        return done.returncode, done.stderr, written | ({"-": done.stdout} if done.stdout else {})

    def glslc(self, line):
        return self(line, [require_tool("glslc")])

    def module(self, line, **variables):
        status, messages, written = self(f"{line} -o -", **variables)
        assert (status, messages) == (0, b"")
        return written["-"]


@pytest.fixture
def run(tmp_path, client, shared_pool):
    require_tool("glslc")
    return Runner(tmp_path, [client / "spvopt-glslc"], shared_pool.environment)


@pytest.fixture
def run_alone(tmp_path):
    require_tool("glslc")
    return Runner(tmp_path, ALONE, environment())


@pytest.mark.parametrize(
    "line",
    [
        "",
        "--version",
        "-O --help",
        "a.frag",
        "-O -O0 -c a.frag inc/b.comp -MD",
        "-O -E a.frag",
        "-O -M a.frag",
        "-O -c e.spvasm",
        "-O bad.vert -o x.spv -MD",
        "-O -Werror warns.vert",
        "-O absent.vert",
        "-O a.frag c.glsl",
        "-O -c a.frag c.glsl -o x.spv",
        "-O a.frag -o absent/x.spv",
        "-O a.frag -o inc",
        "-O a.frag -o",
        "-O a.frag -MF x.d",
        "-O a.frag -MD -MF absent/x.d",
        "-O a.frag -S -mfmt=c",
        "-O a.frag -mfmt=words",
        "-O a.frag --target-env=metal",
        "-O a.frag --nonsense",
        "-Ofast a.frag",
    ],
)
def test_where_no_module_is_optimized_all_is_glslcs(run, line):
    assert run(line) == run.glslc(line)


@pytest.mark.parametrize(
    "line",
    [
        "a.frag",
        "a.frag -o 'x y.spv' -MD",
        "a.frag -ox.spv -MD -MF deps -MT target",
        "a.frag -MD",
        "a.frag -MD -MF -",
        "a.frag -o - -mfmt=num",
        "a.frag -S -MD",
        "-c a.frag -mfmt=c",
        "-c a.frag inc/b.comp c.glsl -MD",
        "-c a.frag bad.vert warns.vert",
        "-c a.frag c.glsl -mfmt=c",
        "-S a.frag c.glsl",
        "-c -",
        "-fshader-stage=vert - -o -",
        "warns.vert -I inc -x glsl -DA=1",
        "a.frag --target-env=vulkan1.3",
        "a.frag --target-env=vulkan1.1 --target-spv=spv1.4",
        "a.frag --target-env=opengl",
        "-fshader-stage=frag -fauto-bind-uniforms -fsampler-binding-base frag 4 d.hlsl",
        "-fshader-stage=frag d.hlsl -fresource-set-binding t0 1 2",
    ],
)
def test_only_the_modules_differ_from_glslcs(run, line):
    status, messages, written = run(f"-O {line}")
    their_status, their_messages, plain = run.glslc(f"-O0 {line}")
    assert (status, messages, written.keys()) == (their_status, their_messages, plain.keys())
    form = "assembly" if "-S" in line else line.partition("-mfmt=")[2] or "binary"
    for name, data in plain.items():
        is_depfile = name.endswith((".d", "deps")) or (name == "-" and "-MF -" in line)
        if is_depfile:
            assert written[name] == data
        elif form == "assembly":  # whose ids depend on the names that they had
            optimized = spvopt.optimize(data, ["-O", "--strip-debug", "--compact-ids"])
            ours = spvopt.optimize(written[name], ["--compact-ids"])
            assert written[name].startswith(b"; SPIR-V") and ours[12:] == optimized[12:]
        else:
            flags = ["-O", "--strip-debug", f"--format={form}"]
            assert written[name] == spvopt.optimize(data, flags)


def test_it_works_without_workers(run_alone):
    plain = run_alone.module("a.frag")
    assert plain == run_alone.glslc("a.frag -o -")[2]["-"]
    optimized = run_alone.module("-Os a.frag")
    assert optimized == spvopt.optimize(plain, ["-Os", "--strip-debug"])
    assert spirv_val(optimized, "--target-env", "vulkan1.0") == ""
    assert run_alone("-O bad.vert") == run_alone.glslc("-O bad.vert")


def test_names_stay_only_with_g_and_bindings_on_request(run):
    assert b"colour" not in run.module("-O a.frag")
    assert b"colour" in run.module("-g -O a.frag")
    assert b"Binding" not in run.module("-O -S a.frag")
    assert b"Binding" in run.module("-O -S -fpreserve-bindings a.frag")


@pytest.mark.parametrize(
    ("added", "flags"),
    [
        (" --compact-ids\r\n", ["-O", "--compact-ids"]),
        ("-Os", ["-Os"]),
        ("--switch-descriptorset '0:3' -O", ["--switch-descriptorset=0:3", "-O"]),
    ],
)
def test_flags_are_added_and_a_level_replaces_glslcs(run, added, flags):
    plain = run.module("inc/b.comp", SPVOPT_FLAGS=added)
    optimized = run.module("-O inc/b.comp", SPVOPT_FLAGS=added)
    assert optimized == spvopt.optimize(plain, [*flags, "--strip-debug"])


@pytest.mark.parametrize("added", ["--nonsense", "'open", "x.spv"])
def test_bad_flags_are_blamed_on_their_variable(run, added):
    status, message, written = run("-O a.frag", SPVOPT_FLAGS=added)
    assert (status, written) == (1, {}) and b"SPVOPT_FLAGS: " in message


@pytest.mark.parametrize("line", ["a.frag", "-c a.frag c.glsl"])
def test_a_failure_leaves_no_unoptimized_module(run, line):
    flags = "--target-env=vulkan1.0"
    status, message, written = run(f"-O --target-env=vulkan1.3 {line}", SPVOPT_FLAGS=flags)
    assert (status, written) == (1, {}) and message.startswith(b"spvopt: error: a.frag: ")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_the_variable_names_the_compiler(run, tmp_path):
    other = script(tmp_path / "other", 'echo "$@" >&2; exit 7')
    assert run("-x 'a b'", SPVOPT_GLSLC=other) == (7, b"-x a b\n", {})
    assert run("-O a.frag", SPVOPT_GLSLC=script(tmp_path / "dies", "kill $$")) == (-15, b"", {})
    status, message, _ = run("a.frag", SPVOPT_GLSLC="absent")
    assert status == 1 and b"cannot find absent" in message


def test_it_may_itself_be_named_glslc(run, tmp_path):
    (tmp_path / "glslc").symlink_to(run.command[0])
    both = os.pathsep.join([str(tmp_path), str(Path(require_tool("glslc")).parent)])
    assert run.module("-O a.frag", PATH=both) == run.module("-O a.frag")
    status, message, _ = run("a.frag", PATH=str(tmp_path), VULKAN_SDK="")
    assert status == 1 and b"other than spvopt-glslc itself" in message
