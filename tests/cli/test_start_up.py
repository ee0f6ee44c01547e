"""What a plain run imports. For a small shader, that is most of its time."""

import subprocess
import sys

import pytest
from support.command import environment
from support.modules import EXAMPLES

from spvopt.cli.help import version_text

# Prints each module that the import system is asked to search for, and then all that were loaded.
_PROGRAM = """\
import math, sys
before = set(sys.modules)

class Spy:
    def find_spec(name, path, target=None):
        print(name, end=" ")

sys.meta_path.insert(0, Spy)
from spvopt.cli.main import execute
assert execute(sys.argv[1:]) == 0
print("|", *set(sys.modules) - before)
"""
IS_COMPILED = "compiled" in version_text()
CHEAP = {"__future__", "_stat", "_struct", "gc", "spvopt__mypyc"}
# The build does away with these.
IMPORTED_BY_SOURCES = "import collections.abc, struct\n"


def imports_of(flag, tmp_path):
    arguments = flag, EXAMPLES / "lighting.frag.spv", "-o", tmp_path / "out.spv"
    program = _PROGRAM if IS_COMPILED else IMPORTED_BY_SOURCES + _PROGRAM
    variables = {name: value for name, value in environment().items() if "SPVOPT" not in name}
    printed = subprocess.check_output(
        [sys.executable, "-SP", "-c", program, *arguments], env=variables, text=True
    )
    searched, loaded = (set(part.split()) for part in printed.split("|"))
    return searched, loaded


@pytest.mark.skipif(sys.platform == "win32", reason="there it imports os")
@pytest.mark.parametrize("flag", ["-O", "-Os", "-Ofast", "--strip-debug"])
def test_a_plain_run_imports_nothing_costly(flag, tmp_path):
    _, loaded = imports_of(flag, tmp_path)
    ours = {name for name in loaded if name.split(".")[0] == "spvopt"}
    assert loaded - ours <= CHEAP
    assert not ours & {"spvopt.text", "spvopt.interpret", "spvopt.listing", "spvopt.batch"}
    assert not ours & {"spvopt.spec.names", "spvopt.spec.extended_layouts", "spvopt.cli.help"}


def test_the_validator_loads_no_topic_that_the_module_lacks(tmp_path):
    _, loaded = imports_of("--strip-debug", tmp_path)
    assert "spvopt.validation.images" in loaded
    rare = "vulkan built_ins cooperative rays kernels tensors vendors opencl_std variable_pointers"
    assert not loaded & {f"spvopt.validation.{topic}" for topic in rare.split()}
    assert not loaded & {"spvopt.spec.newer_grammar", "spvopt.binary.stand_ins"}


def test_a_single_pass_does_without_the_others(tmp_path):
    _, loaded = imports_of("--strip-debug", tmp_path)
    assert "spvopt.passes.tidy.strip" in loaded
    assert not loaded & {"spvopt.passes.levels.steps", "spvopt.passes.values.simplify"}


@pytest.mark.skipif(not IS_COMPILED, reason="this spvopt is interpreted")
@pytest.mark.parametrize("flag", ["-O", "-Os"])
def test_no_module_is_searched_for_but_the_first(flag, tmp_path):
    searched, _ = imports_of(flag, tmp_path)
    assert {name for name in searched if name.startswith("spvopt.")} == {"spvopt.native"}
