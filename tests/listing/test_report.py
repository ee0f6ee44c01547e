import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.browser import Browser
from support.glsl import compiled
from support.modules import EXAMPLES, assembled

import spvopt
from spvopt.cli.main import execute
from spvopt.listing.diff import hunks

MARKUP = "</script><img src=x onerror=document.title='lost'><!-- $style \u2028"
SHADER = f"""
; Version: 1.3
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%printf = OpExtInstImport "NonSemantic.DebugPrintf"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%format = OpString "{MARKUP}"
OpName %total "total"
OpName %unused "unused"
OpName %here "x"
OpName %there "x"
OpName %markup "{MARKUP}"
; Include: types
%one = OpConstant %int 1
%to_int = OpTypePointer Private %int
%total = OpVariable %to_int Private
%markup = OpVariable %to_int Private
%main = OpFunction %void None %void_function
%entry = OpLabel
%printed = OpExtInst %void %printf DebugPrintf %format
%here = OpLoad %int %total
%twice = OpIAdd %int %here %here
OpStore %total %twice
PADDING
OpReturn
OpFunctionEnd
%unused = OpFunction %void None %void_function
%other = OpLabel
%there = OpLoad %int %total
%square = OpIMul %int %there %there
OpStore %total %square
OpReturn
OpFunctionEnd
"""
FLAGS = ["--flatten-decorations", "--freeze-spec-const", "--eliminate-dead-functions"]


def applied(lines, changes):
    lines = lines.copy()
    for start, removed, added in reversed(changes):
        lines[start : start + removed] = added
    return lines


def report(folder, padding=8, flags=FLAGS):
    page = folder / "report.html"
    binary = assembled(SHADER.replace("PADDING", "OpStore %markup %one\n" * padding))
    spvopt.optimize(binary, [*flags, f"--report={page}"])
    return page


def steps_in(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8"))[1])["steps"]


@given(st.lists(st.integers(0, 12)), st.lists(st.integers(0, 12)))
def test_hunks_turn_the_old_lines_into_the_new(old, new):
    assert applied(old, hunks(old, new)) == new
    assert hunks(old, old) == []


def test_hunks_hold_only_what_changed():
    old = [f"line {number}" if number % 3 else "}" for number in range(3000)]
    new = [*old[:10], "new", *old[10:2000], *old[2002:]]
    assert hunks(old, new) == [(10, 0, ["new"]), (2000, 2, [])]


@pytest.mark.parametrize("name", ["lighting.frag.spv", "groups.spv"])
def test_a_report_describes_the_run_and_changes_nothing(name, tmp_path):
    binary, page = (EXAMPLES / name).read_bytes(), tmp_path / "report.html"
    flags = ["--flatten-decorations", "--freeze-spec-const", "--strip-debug"]
    output = spvopt.optimize(binary, [*flags, "--report", str(page)])
    assert output == spvopt.optimize(binary, flags)
    steps, lines = steps_in(page), []
    for step in steps:
        lines = applied(lines, step["changes"]["assembly"]) if step["changes"] else lines
        assert len(lines) == step["instructions"]
    assert [step["bytes"] for step in (steps[0], steps[-1])] == [len(binary), len(output)]
    written = spvopt.disassemble(output, header=False, indent=False)
    assert re.findall(r"\bOp\w+", "\n".join(lines)) == re.findall(r"\bOp\w+", written)


def test_the_input_is_not_taken_for_the_page(tmp_path, capsys):
    assert execute(["--report", str(tmp_path / "in.spv"), "-o", str(tmp_path / "out.spv")]) == 1
    assert "name the page to write" in capsys.readouterr().err


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_a_run_that_strips_leaves_no_source_text_in_the_page(debug, tmp_path):
    binary, page = compiled("void main() {} // a secret", flags=[debug]), tmp_path / "report.html"
    for flags in (["-O"], ["--compact-ids", "--strip-nonsemantic", "--strip-debug"]):
        spvopt.optimize(binary, [*flags, f"--report={page}"])
        assert ("a secret" in page.read_text("utf-8")) == ("--strip-debug" not in flags)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium, tmp_path):
    chromium.open(report(tmp_path))
    yield chromium
    assert chromium.complaints() == []


def test_opens_on_the_first_change_and_loads_nothing(browser):
    assert browser.texts("#title") == ["--eliminate-dead-functions"]
    assert "fn unused() {" in browser.texts(".removed")
    assert browser.texts(".added") == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def test_names_its_file_and_opens_on_a_change_that_shows(browser, tmp_path):
    source, page = tmp_path / "<b>&amp;.spv", tmp_path / "named.html"
    source.write_bytes(assembled(SHADER.replace("PADDING", "")))
    arguments = [str(source), "-o", str(tmp_path / "out.spv"), f"--report={page}"]
    assert execute(["--canonicalize-ids", "--eliminate-dead-functions", *arguments]) == 0
    browser.open(page)
    assert browser.texts("h1") == ["<b>&amp;.spv: spvopt report"]
    assert browser.texts("#title") == ["--eliminate-dead-functions"]


def test_chart_has_a_size_and_a_time_for_each_pass(browser):
    sizes = browser.evaluate(
        "[...document.querySelectorAll('#chart span:first-child')].map((bar) => bar.offsetHeight)"
    )
    assert sizes[0] == sizes[1] == sizes[2] > sizes[3] > 0
    assert len(browser.texts("#chart span")) == 8
    browser.click("#chart button")
    assert browser.texts("#title") == ["input"]


def test_idle_passes_are_folded_away(browser):
    assert browser.texts("details:not([open]) summary") == ["2 passes changed nothing"]
    browser.click("summary")
    browser.click("nav button", "--freeze-spec-const")
    assert browser.texts("#tally") == ["No change."]


def test_assembly_view_and_whole_run(browser):
    browser.click("#assembly")
    removed = browser.texts(".removed")
    assert 'OpName %unused "unused"' in removed
    browser.press("j")
    assert browser.texts("#title") == ["whole run"]
    assert browser.texts(".removed") == removed


def test_unchanged_lines_unfold(browser):
    assert not [row for row in browser.texts(".row") if "fn main" in row]
    browser.click(".gap")
    assert [row for row in browser.texts(".row") if "fn main" in row]


def test_a_click_lights_up_uses_even_in_folded_lines(browser):
    browser.click(".removed .name", "total")
    assert browser.texts(".lit") == ["total"] * 5
    assert browser.texts("#uses") == ["total on 5 lines"]
    browser.press("Escape")
    assert browser.texts(".lit") == []


def test_a_local_is_not_confused_with_its_namesake(browser):
    browser.click("#whole")
    browser.click(".removed .name", "x")
    assert browser.texts(".lit") == browser.texts(".removed .lit") == ["x"] * 3


@pytest.mark.parametrize("view", ["listing", "assembly"])
def test_strings_stay_text(browser, view):
    browser.click("nav button", "input")
    browser.click(f"#{view}")
    assert any(MARKUP[:-1] in row for row in browser.texts(".row"))
    assert browser.texts("img") == []
    assert browser.evaluate("document.title") == "spvopt report"


def test_a_large_module_draws_only_what_is_in_sight(browser, tmp_path):
    (tmp_path / "large").mkdir()
    browser.open(report(tmp_path / "large", padding=20_000, flags=[]))
    browser.evaluate("""new Promise((done) => {
        viewport.addEventListener("scroll", () => done());
        viewport.scrollTop = 1e9;
    })""")
    rows = browser.texts(".row")
    assert "fn unused() {" in rows
    assert len(rows) < 100
