"""spvopt diff"""

import pytest
from support.glsl import compiled
from support.modules import EXAMPLES
from support.tools import run_tool

import spvopt
from spvopt.cli.main import execute
from spvopt.listing.comparison import unified_diff
from spvopt.listing.loading import load_module


def diff(old, new, context=3):
    return unified_diff(load_module(old, ""), load_module(new, ""), ("a", "b"), context)


def stripped(body):
    source = f"layout(binding = 0) buffer B {{ float o[]; }}; void main() {{ {body} }}"
    return spvopt.optimize(compiled(source), ["-O", "--strip-debug", "--compact-ids"])


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.spv")), ids=lambda path: path.name)
@pytest.mark.parametrize("flags", [[], ["-O", "--strip-debug"]])
def test_ids_make_no_difference(path, flags):
    binary = spvopt.optimize(path.read_bytes(), flags)
    assert diff(binary, spvopt.optimize(binary, ["--canonicalize-ids"])) == []


def test_a_new_value_renames_no_other():
    rest = " ".join(f"float v{n} = sin(o[{n}]); o[{n}] = v{n} * v{n};" for n in range(1, 30))
    lines = diff(stripped(rest), stripped(f"float w = cos(o[0]); o[0] = w * w; {rest}"), 0)
    assert [line[0] for line in lines[2:]] == ["@", "+", "+"]


def test_operands_that_change_places_are_a_difference():
    start = "float p = sin(o[0]); o[0] = p; float q = sin(o[1]); o[0] = q;"
    lines = diff(stripped(f"{start} o[4] = p - q;"), stripped(f"{start} o[4] = q - p;"), 0)
    assert [line[0] for line in lines[2:]] == ["@", "-", "+"]


def test_the_format_is_that_of_diff(tmp_path):
    old, new = (
        spvopt.optimize((EXAMPLES / "uber.frag.spv").read_bytes(), [f"--specialize={v}"])
        for v in ("0:1", "5:2")
    )
    whole = diff(old, new, 1000)[3:]
    for name, other in (("a", "+"), ("b", "-")):
        (tmp_path / name).write_text("".join(f"{line[1:]}\n" for line in whole if line[0] != other))
    expected = run_tool("sh", "-c", 'diff -U2 "$0/a" "$0/b"; true', tmp_path).decode().splitlines()
    assert diff(old, new, 2)[2:] == expected[2:] != []


def test_exit_statuses(capsys):
    blur, other = str(EXAMPLES / "blur.comp.spv"), str(EXAMPLES / "histogram.comp.spv")
    assert (execute(["diff", blur, blur]), capsys.readouterr().out) == (0, "")
    assert execute(["diff", blur, other]) == 1
    assert capsys.readouterr().out.startswith(f"--- {blur}\n+++ {other}\n@@ -")
    assert [execute(["diff", blur, *rest]) for rest in (["missing"], [__file__], [])] == [2, 2, 2]
