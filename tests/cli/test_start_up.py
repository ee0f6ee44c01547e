"""What a plain run imports. For a small shader, that is most of its time."""

import subprocess
import sys

import pytest
from support.command import environment
from support.modules import EXAMPLES

from spvopt.cli.help import version_text

# Prints each module that the import system is asked to search for, and then all that were loaded.
_PROGRAM = """\
import collections.abc, sys, warnings
before = set(sys.modules)

class Spy:
    def find_spec(name, path, target=None):
        print(name, end=" ")

sys.meta_path.insert(0, Spy)
from spvopt.cli.main import execute
assert execute(sys.argv[1:]) == 0
print("|", *set(sys.modules) - before)
"""
CHEAP = {"__future__", "_struct", "struct", "gc", "math", "importlib", "spvopt__mypyc"}
CHEAP |= {"importlib._bootstrap", "importlib._bootstrap_external", "importlib.machinery"}


def imports_of(flag, tmp_path):
    arguments = flag, EXAMPLES / "lighting.frag.spv", "-o", tmp_path / "out.spv"
    printed = subprocess.check_output(
        [sys.executable, "-P", "-c", _PROGRAM, *arguments], env=environment(), text=True
    )
    searched, loaded = (set(part.split()) for part in printed.split("|"))
    return searched, loaded


@pytest.mark.parametrize("flag", ["-O", "-Os", "--strip-debug"])
def test_a_plain_run_imports_nothing_costly(flag, tmp_path):
    _, loaded = imports_of(flag, tmp_path)
    ours = {name for name in loaded if name.split(".")[0] == "spvopt"}
    assert loaded - ours <= CHEAP
    assert not ours & {"spvopt.text", "spvopt.interpret", "spvopt.listing", "spvopt.batch"}
    assert not ours & {"spvopt.spec.names", "spvopt.spec.extended_layouts", "spvopt.cli.help"}


def test_a_single_pass_does_without_the_others(tmp_path):
    _, loaded = imports_of("--strip-debug", tmp_path)
    assert "spvopt.passes.tidy.strip" in loaded
    assert not loaded & {"spvopt.passes.levels.steps", "spvopt.passes.values.simplify"}


@pytest.mark.skipif("compiled" not in version_text(), reason="this spvopt is interpreted")
@pytest.mark.parametrize("flag", ["-O", "-Os"])
def test_compiled_modules_are_imported_directly(flag, tmp_path):
    searched, _ = imports_of(flag, tmp_path)
    ours = sorted(name for name in searched if name.startswith("spvopt."))
    assert len(ours) <= 14, f"add engines to passes/levels/engines.py, and to HOT: {ours}"
