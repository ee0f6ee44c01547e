"""The functions of the package, beside `optimize`."""

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.cli.main import execute

BLUR = (EXAMPLES / "blur.comp.spv").read_bytes()


def test_every_public_name_loads_and_is_documented():
    page = (EXAMPLES.parent / "docs" / "python.md").read_text("utf-8")
    for name in spvopt.__all__:
        assert getattr(spvopt, name).__name__ == name
        assert f"`{name}" in page


def test_validate():
    assert spvopt.validate(BLUR) == spvopt.Validation(True, "")
    newer = spvopt.assemble(spvopt.disassemble(BLUR, header=False), "1.3")
    result = spvopt.validate(newer, ["--target-env", "vulkan1.0"])
    assert not result
    assert "1.3" in result.message
    assert not spvopt.validate(BLUR[:-6])
    with pytest.raises(spvopt.Error, match="-O is not a flag of the validator"):
        spvopt.validate(BLUR, ["-O"])


def test_show(capsys):
    assert execute(["show", str(EXAMPLES / "blur.comp.spv")]) == 0
    assert spvopt.show(bytearray(BLUR)) == capsys.readouterr().out
    with pytest.raises(spvopt.Error):
        spvopt.show(BLUR[:-6])


def test_a_pipeline_takes_sequences():
    with pytest.raises(TypeError, match="sequence of binaries"):
        spvopt.optimize_pipeline(BLUR)
    with pytest.raises(TypeError, match="sequence of strings"):
        spvopt.optimize_pipeline([BLUR], "-O")


def test_verify():
    uber = (EXAMPLES / "uber.frag.spv").read_bytes()
    clear = spvopt.optimize(uber, ["--specialize=FOG:false", "-O"])
    same = spvopt.verify(uber, clear, inputs={"FOG": False}, coverage=50)
    assert (bool(same), same.outcome, same.seed) == (True, "same", None)
    assert same.runs > 0 and 50 <= same.coverage <= 100
    different = spvopt.verify(uber, clear)
    assert (bool(different), different.outcome) == (False, "different")
    assert f"seed {different.seed}" in different.message
    refused = spvopt.verify(uber, b"nonsense")
    assert (bool(refused), refused.outcome) == (False, "no verdict")
    with pytest.raises(spvopt.Error, match="runs"):
        spvopt.verify(uber, clear, runs=0)
