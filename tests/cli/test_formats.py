"""--format and --quiet, in a single run and in a batch."""

import shutil
from pathlib import Path

import pytest
from support.command import execute
from support.modules import EXAMPLES
from support.tools import run_tool

import spvopt

pytestmark = pytest.mark.usefixtures("both_programs")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "blur.comp.spv", tmp_path)


def written(name, *flags):
    """What both ways of running write, for an output of that name."""
    assert execute([*flags, "blur.comp.spv", "-o", name]) == 0
    assert execute(["batch", *flags, "blur.comp.spv", "--out-dir", "out"]) == 0
    assert Path("out", name).read_bytes() == Path(name).read_bytes()
    return Path(name).read_bytes()


@pytest.mark.parametrize("form", ["c", "num"])
def test_lists_of_words_are_glslcs(form):
    run_tool("glslc", EXAMPLES / "blur.comp", "-o", "blur.comp.spv")
    theirs = run_tool("glslc", EXAMPLES / "blur.comp", f"-mfmt={form}", "-o", "-")
    assert written("blur.comp.inc", f"--format={form}") == theirs


def test_assembly():
    expected = spvopt.disassemble(Path("blur.comp.spv").read_bytes())
    assert written("blur.comp.spvasm", "--format=assembly").decode() == expected


@pytest.mark.parametrize(
    ("flag", "array"), [("--format=header", b"blur_comp_spv"), ("--array-name=code", b"code")]
)
def test_a_header_names_its_array(flag, array):
    header = written("blur.comp.h", flag)
    assert b"static const uint32_t " + array + b"[] = {" in header
    assert spvopt.optimize(header, []) == Path("blur.comp.spv").read_bytes()


@pytest.mark.parametrize("line", ["blur.comp.spv -o o.spv", "batch blur.comp.spv --out-dir o"])
def test_quiet_drops_warnings_but_not_errors(capsys, line):
    with open("blur.comp.spv", "ab") as file:
        file.write(b"\xf0\x3f\x01\x00")  # an opcode that no grammar has
    for flags, status, message in [
        ("--copy-unsupported", 0, "warning"),
        ("--copy-unsupported --quiet", 0, ""),
        ("--quiet", 1, "error"),
    ]:
        assert execute(f"{line} -O {flags}".split()) == status
        printed = capsys.readouterr().err
        assert printed.startswith(f"spvopt: {message}: ") if message else printed == ""
