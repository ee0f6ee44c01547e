"""What holds for every pass of the levels, whatever the module."""

import os
import re
import runpy
import subprocess
import sys

import pytest
from support.modules import EXAMPLES, ROOT, TESTS, assembled, compact, with_includes

import spvopt
from spvopt.analysis.flow import flow_of
from spvopt.binary.reader import read_module
from spvopt.passes.calls import policies
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.loops import unroll
from spvopt.passes.registry import passes_of
from spvopt.passes.values.simplify import simplify_instructions
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

Program = runpy.run_path(str(ROOT / "benchmarks" / "shapes.py"))["Program"]
LEVELS = ["-O", "-Os", "--legalize-hlsl"]
FLAGS = LEVELS + [
    entry.name
    for topic in ("calls", "memory", "values", "dead", "control")
    for entry in passes_of(topic)
]


def case(name):
    return with_includes((TESTS / "passes" / f"{name}.spvasm").read_text("utf-8"))


def assert_valid(binary):
    validate_binary(binary, ValidatorOptions())


@pytest.mark.parametrize(
    "extension",
    ["SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1", "SPV_ACME_gadgets"],
)
@pytest.mark.parametrize(
    "name",
    [
        "eliminate-dead-code-aggressive/branches-loops-and-globals",
        "eliminate-common-uniform/both-arms",
        "convert-local-access-chains/members-and-lanes",
        "eliminate-local-single-block/within-a-block",
        "eliminate-local-single-store/dominating",
        "ssa-rewrite/relaxed-variable",
    ],
)
def test_no_extension_turns_a_pass_off(name, extension):
    shader, declaration = "OpCapability Shader\n", f'OpExtension "{extension}"\n'
    text = case(name).replace(shader, shader + declaration)
    output = spvopt.optimize(spvopt.assemble(text), re.search("; Flags: (.*)", text)[1].split())
    expected = (TESTS / "passes" / f"{name}.expected").read_text("utf-8")
    assert compact(output) == expected.replace(shader, shader + declaration)


@pytest.mark.parametrize("flag", FLAGS)
def test_preserve_options_hold(flag):
    preserve = ["--preserve-bindings", "--preserve-interface", "--preserve-spec-constants"]
    text = compact(spvopt.optimize(spvopt.assemble(case("preserve/nothing")), [flag, *preserve]))
    assert re.search(r'OpEntryPoint Vertex %\w+ "main" %\w+ %\w+\n', text)
    for decoration in ("Binding 0", "SpecId 0", "Location 0"):
        assert decoration in text


@pytest.mark.parametrize("level", LEVELS)
def test_semantics_and_counters_stay(level):
    binary = spvopt.assemble(case("eliminate-dead-code-aggressive/hlsl-decorations"))
    text = compact(spvopt.optimize(binary, [level]))
    depth = re.search(r'OpDecorateString (%\w+) UserSemantic "DEPTH"', text)[1]
    assert f"OpLoad %float {depth}\n" in text
    [(buffer, counter)] = re.findall(r"OpDecorateId (%\w+) CounterBuffer (%\w+)", text)
    assert f"OpDecorate {buffer} Binding 0" in text
    assert f"OpDecorate {counter} Binding 1" in text


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", ["inlined-twice", "promoted", "split", "keeps-nothing-alive"])
def test_debug_information_changes_no_code(name, level):
    binary = spvopt.assemble(case(f"debug-information/{name}"))
    strip = ["--strip-nonsemantic", "--strip-debug"]
    with_debug = spvopt.optimize(binary, [level])
    assert_valid(with_debug)
    outputs = spvopt.optimize(with_debug, strip), spvopt.optimize(binary, [*strip, level])
    first, second = [re.findall(r"Op\w+", compact(b).partition("OpFunction ")[2]) for b in outputs]
    assert first == second


def test_inlining_stops_at_its_budget(monkeypatch):
    """Each function calls the next twice, so inlining all would make 2^40 copies of the last."""
    monkeypatch.setattr(policies, "INLINING_BUDGET", 500, raising=True)
    text = "; Include: compute\n; Include: types\n"
    for depth in range(41):
        text += f"%{f'f{depth}' if depth else 'main'} = OpFunction %void None %void_function\n"
        text += f"%start{depth} = OpLabel\n"
        for call in range(2 if depth < 40 else 0):
            text += f"%call{depth}_{call} = OpFunctionCall %void %f{depth + 1}\n"
        text += "OpReturn\nOpFunctionEnd\n"
    binary = assembled(text)
    with pytest.warns(UserWarning, match="some calls stay: inlining all would add over"):
        output = spvopt.optimize(binary, ["--inline-entry-points-exhaustive"])
    assert_valid(output)
    assert output != binary
    assert "OpFunctionCall" in compact(output)


@pytest.mark.parametrize("level", ["-O", "--legalize-hlsl"])
def test_an_only_call_that_would_nest_too_deep_stays(level):
    program = Program()

    def nest(depth, innermost):
        def body(x):
            merges = [program.begin_if(program.less(x, 2000 - n)) for n in range(depth)]
            program.do("OpReturnValue", innermost(x))
            program.label(program.id())
            for merge in reversed(merges):
                program.end_if(merge)
                program.store(program.word(1), x)
            return x

        return body

    callee = program.function(nest(1023, lambda x: program.load(program.word(x))))
    text = program.module(nest(2, lambda x: program.op("FunctionCall", callee, x)))
    binary = spvopt.assemble(text)
    with pytest.warns(UserWarning, match="a call stays, since control flow may nest only 1023"):
        output = spvopt.optimize(binary, [level])
    assert_valid(output)
    assert compact(output).count("OpFunctionCall") == 1


@pytest.mark.filterwarnings("error")
def test_unrolling_a_callee_does_not_keep_it_from_being_inlined():
    """Unrolled, its 400 copies would pass the inlining budget; but no call reaches the loop."""
    program = Program()

    def body(x):
        merge = program.begin_if(program.less(7, x))
        program.loop(1000, lambda index: program.update(program.word(index), "IAdd", x))
        program.end_if(merge)
        return x

    callee = program.function(body)
    text = program.module(lambda x: max(program.op("FunctionCall", callee, 1) for _ in range(400)))
    binary = spvopt.assemble(re.sub(r"(OpLoopMerge .*) None", r"\1 Unroll", text))
    assert "OpFunctionCall" not in compact(spvopt.optimize(binary, ["-O"]))


def test_writing_a_negative_index_changes_nothing_that_follows():
    binary = spvopt.assemble(case("ssa-rewrite/negative-index"))
    flags = ["--ssa-rewrite", "--eliminate-dead-const", "--compact-ids"]
    assert spvopt.optimize(binary, [*flags, "--validate-after-all"]) == spvopt.optimize(
        binary, flags
    )


def test_unrolling_stops_at_its_budget():
    text = case("level-Os/marked-loop").replace("OpConstant %uint 16", "OpConstant %uint 4000")
    padding = "".join(f"%unused{n} = OpIMul %uint %x %x\n" for n in range(60))
    binary = spvopt.assemble(text.replace("%square =", padding + "%square ="))
    with pytest.warns(UserWarning, match=f"a loop stays: .* {unroll.UNROLLING_BUDGET:,} instr"):
        assert spvopt.optimize(binary, ["--loop-unroll"]) == binary


def test_simplifying_keeps_the_analysis_of_control_flow():
    module = read_module(spvopt.assemble(case("simplify-instructions/control-flow-stays")))
    [function] = module.functions
    flow = flow_of(function)
    assert simplify_instructions(function, Context(module, PassOptions()))
    assert flow_of(function) is flow


def test_size_level_never_grows_a_module():
    for folder in ("inline-entry-points-exhaustive", "loop-unroll", "if-conversion"):
        for path in sorted((TESTS / "passes" / folder).glob("*.spvasm")):
            tight = spvopt.optimize(assembled(path.read_text("utf-8")), ["--strip-debug", "-Os"])
            assert len(spvopt.optimize(tight, ["-Os"])) <= len(tight), path


def test_same_bytes_in_any_process():
    script = (
        "import sys, zlib, spvopt\n"
        "for path in sys.argv[1:]:\n"
        "    for level in ('-O', '-Os'):\n"
        "        print(zlib.crc32(spvopt.optimize(open(path, 'rb').read(), [level])))"
    )
    paths = [EXAMPLES / name for name in ("blur.comp.spv", "lighting.frag.spv", "groups.spv")]
    first, second = [
        subprocess.check_output(
            [sys.executable, "-c", script, *paths], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    ]
    assert first == second
    assert len(first.split()) == 2 * len(paths)
