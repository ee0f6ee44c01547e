import os
import subprocess
import sys

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.cli.main import execute

BINARY = EXAMPLES / "groups.spv"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_as_writes_out_spv_by_default(tmp_path):
    assert execute(["as", str(EXAMPLES / "groups.spvasm")]) == 0
    assert (tmp_path / "out.spv").read_bytes() == BINARY.read_bytes()


def test_raw_ids_survive_both_ways(tmp_path):
    original = EXAMPLES / "blur.comp.spv"
    assert execute(["dis", "--raw-id", "--no-header", str(original), "-o", "a.txt"]) == 0
    assert (
        execute(["as", "--preserve-numeric-ids", "--target-env=vulkan1.0", "a.txt", "-o", "b"]) == 0
    )
    copy = (tmp_path / "b").read_bytes()
    assert (copy[:8], copy[20:]) == (original.read_bytes()[:8], original.read_bytes()[20:])


def test_an_error_is_located_and_leaves_the_output_alone(tmp_path, capsys):
    (tmp_path / "a.spvasm").write_text("OpNop\nOpReturn 1\n")
    (tmp_path / "out.spv").write_text("earlier")
    assert execute(["as", "a.spvasm"]) == 1
    assert "a.spvasm:2:10: '1': OpReturn takes no more operands" in capsys.readouterr().err
    assert (tmp_path / "out.spv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "hint"), [("groups.spv", "spvopt dis"), ("blur.comp", "compiler first")]
)
def test_as_says_what_else_a_file_is(name, hint, capsys):
    assert execute(["as", str(EXAMPLES / name)]) == 1
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--color", "--no-color", "--no-indent"], {"indent": False}),
        (["--no-color", "--color", "--offsets"], {"colour": True, "offsets": True}),
        (["--comment", "--nested-indent"], {"comments": True, "nested_indent": True}),
    ],
)
def test_dis_options(flags, options, capsys):
    assert execute(["dis", *flags, str(BINARY)]) == 0
    assert capsys.readouterr().out == spvopt.disassemble(BINARY.read_bytes(), **options)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour(tmp_path, no_color):
    (tmp_path / "a.spv").write_bytes(spvopt.assemble("%a = OpTypeVoid"))
    ours, theirs = os.openpty()
    package_root = os.path.dirname(os.path.dirname(spvopt.__file__))
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run(
            [sys.executable, "-m", "spvopt", "dis", "--no-header", "a.spv"],
            stdout=terminal,
            env={**os.environ, "NO_COLOR": no_color, "PYTHONPATH": package_root},
            check=True,
        )
        assert (b"\x1b[" in screen.read(1000)) == (not no_color)
