"""The benchmarks' generated modules, and the limits that they probe."""

import runpy
import sys
from xml.etree import ElementTree

import pytest
from support.modules import ROOT
from support.tools import spirv_val

import spvopt

SHAPES = runpy.run_path(str(ROOT / "benchmarks" / "shapes.py"))["SHAPES"]


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_is_valid_and_keeps_its_work(name):
    small, large = (spvopt.optimize(spvopt.assemble(SHAPES[name](size))) for size in (4, 12))
    assert len(large) > len(small)
    assert spirv_val(large, "--target-env", "vulkan1.1") == ""


@pytest.mark.parametrize("level", ["-O", "-Os"])
@pytest.mark.parametrize(("name", "size"), [("nesting", 1023), ("chain", 5000)])
def test_depth_needs_no_stack(name, size, level):
    assert size > sys.getrecursionlimit()
    optimized = spvopt.optimize(spvopt.assemble(SHAPES[name](size)), [level])
    text = spvopt.disassemble(optimized)
    assert text.count("OpIMul") >= size // 3
    assert "OpFunctionCall" not in text


def test_the_chart_has_a_point_for_each_measurement():
    chart = runpy.run_path(str(ROOT / "benchmarks" / "chart.py"))["chart"]
    svg = chart("a < b", {"a": [(10, 0.01), (1000, 0.1)], "b": [(10, 0.01), (1000, 10)]})
    points = [
        (float(circle.get("cx")), float(circle.get("cy")))
        for circle in ElementTree.fromstring(svg).findall("{*}circle")
    ]
    start, low, same_start, high = points
    assert start == same_start and low[0] == high[0] > start[0]
    assert start[1] - high[1] == pytest.approx(3 * (start[1] - low[1]), abs=0.5)
