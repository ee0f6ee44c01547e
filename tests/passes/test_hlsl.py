"""The shaders in hlsl/, as glslang compiles them without legalizing."""

import warnings

import pytest
from support.modules import TESTS, assembled
from support.tools import run_tool, spirv_val

import spvopt
from spvopt.interpret.compare import SAME, compare

SHADERS = sorted(path.stem for path in (TESTS / "passes/hlsl").glob("*.hlsl"))
CHOOSING = [name for name in SHADERS if name.startswith("chosen")]
# These take a step that only --legalize-hlsl has.
SPECIAL = [*CHOOSING, "array-of-arrays", "interpolation"]


@pytest.fixture
def raw(tmp_path):
    def compiled(name, *flags):
        source, output = TESTS / f"passes/hlsl/{name}.hlsl", tmp_path / "raw.spv"
        options = ["-D", "-V", "-Od", "-S", "frag", "-e", "main", "--auto-map-bindings", *flags]
        run_tool("glslang", *options, str(source), "-o", str(output))
        return output.read_bytes()

    return compiled


def optimized(binary, *flags):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return spvopt.optimize(binary, flags), [str(each.message) for each in caught]


@pytest.mark.parametrize("name", SHADERS)
def test_becomes_legal_and_does_the_same(name, raw):
    binary = raw(name)
    assert spirv_val(binary, "--target-env", "vulkan1.0")
    # No validator accepts the interpolation of a local copy.
    unchecked = ["--skip-validation"] * (name == "interpolation")
    legal, messages = optimized(binary, "--legalize-hlsl", *unchecked)
    assert not spirv_val(legal, "--target-env", "vulkan1.0")
    assert bool(messages) == (name in CHOOSING)
    assert all("is chosen at run time" in message for message in messages)
    if not unchecked:
        verdict = compare(binary, legal, runs=8)
        assert verdict.status == SAME, verdict.message


@pytest.mark.parametrize("name", ["statics", "chosen-twice"])
def test_becomes_legal_with_debug_information(name, raw):
    legal, _ = optimized(raw(name, "-gV", "--target-env", "vulkan1.2"), "--legalize-hlsl")
    assert not spirv_val(legal, "--target-env", "vulkan1.2")


@pytest.mark.parametrize("level", ["-O", "-Os"])
@pytest.mark.parametrize("name", [name for name in SHADERS if name not in SPECIAL])
def test_levels_legalize_too(name, level, raw):
    legal, messages = optimized(raw(name), "--before-hlsl-legalization", level)
    assert not spirv_val(legal, "--target-env", "vulkan1.0")
    assert messages == []


def test_names_what_stays_unresolved():
    path = TESTS / "passes/legalize-hlsl/returned-by-a-call-that-stays.spvasm"
    _, messages = optimized(assembled(path.read_text("utf-8")), "--legalize-hlsl")
    assert [message.rpartition(": ")[2] for message in messages] == [
        "local 't' still holds one",
        "the function returns one",
    ]
    assert all(message.startswith("unresolved resource in ") for message in messages)
