"""--grammar, with an extension that nobody has registered."""

import json
import sys
from pathlib import Path

import pytest
from support.modules import EXAMPLES, ROOT, compact
from support.rule_cases import shader

import spvopt
from spvopt.cli.main import execute
from spvopt.driver.grammar import load_grammar
from spvopt.spec.layout import UsingGrammar

GRAMMAR = str(Path(__file__).with_name("made_up.grammar.json"))
FLAG = f"--grammar={GRAMMAR}"
ENABLED = 'OpCapability WidgetsACME\nOpExtension "SPV_ACME_widgets"\n'
MIXING = """
%two = OpIAdd %int %i1 %i1
%unused = OpIMul %int %two %two
%a = OpMixACME %int %two With %i1 Fast|Times 3
%b = OpMixACME %int %two With %i1 Fast|Times 3
"""


def module(text, start=ENABLED):
    with UsingGrammar(load_grammar(GRAMMAR)):
        return shader([line for line in (start + text).splitlines() if line])


def optimized(text, *flags):
    result = spvopt.optimize(module(text), [FLAG, "--validate-after-all", *(flags or ["-O"])])
    with UsingGrammar(load_grammar(GRAMMAR)):
        return compact(result)


@pytest.fixture
def widgets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/a.spv").write_bytes(module(MIXING))
    return "in/a.spv"


@pytest.mark.parametrize("level", ["-O", "-Os", "--legalize-hlsl"])
def test_new_instructions_stay_and_the_code_around_them_is_optimized(level):
    text = optimized(MIXING, level)
    assert text.count("OpMixACME %int %int_2 With %int_1 Fast|Times 3") == 2
    assert "OpIAdd" not in text
    assert "OpIMul" not in text


def test_a_new_instruction_may_read_and_write_memory():
    text = optimized("""
%v = OpVariable %local Function
OpStore %v %i1
OpPokeACME %v
%x = OpLoad %int %v
%y = OpTwiceACME %int %x
""")
    assert text.index("OpStore") < text.index("OpPokeACME") < text.index("OpLoad")


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ("%x = OpIAdd %int %i1 %i1 %i1", "OpIAdd %int %int_1 %int_1 %int_1"),
        ("%x = OpIMul %int %i1 %i1\nOpDecorate %x SaturateACME", "OpIMul %int %int_1 %int_1"),
        ("%v = OpVariable %local Function\n%x = OpLoad %int %v QueuedACME %i1", "QueuedACME"),
        ("%x = OpSpecConstantOp %int TwiceACME %i1", "OpSpecConstantOp %int TwiceACME %int_1"),
    ],
)
def test_a_known_instruction_with_something_new_is_left_alone(code, kept):
    folding = "--fold-spec-const-op-composite"
    assert kept in optimized(code + "\n%y = OpTwiceACME %int %x", folding, "-O")


def test_new_types_constants_and_storage():
    text = optimized("""
%also1 = OpConstant %int 1
%widget = OpTypeWidgetACME %i1
%twin = OpTypeWidgetACME %also1
%unused = OpTypeWidgetACME %i0
%shelf = OpTypePointer ShelfACME %twin
%w = OpConstantWidgetACME %twin "cog"
%v = OpVariable %shelf ShelfACME
%made = OpCompositeConstruct %widget %i1
%part = OpCompositeExtract %int %made 0
%x = OpTwiceACME %int %part
OpStore %v %w
""")
    assert text.count("OpTypeWidgetACME") == 1
    assert all(word in text for word in ('"cog"', "OpStore", "OpCompositeExtract"))


def test_a_new_instruction_can_end_a_block():
    code = "OpSelectionMerge %end None\nOpBranchConditional {} %stop %end\n%stop = OpLabel\n"
    code += "OpHaltACME %i1\n%end = OpLabel"
    assert "OpHaltACME %int_1\n" in optimized("%c = OpTwiceACME %bool %true\n" + code.format("%c"))
    assert "OpHaltACME" not in optimized("%c = OpLogicalNot %bool %true\n" + code.format("%c"))


def test_a_new_stage():
    assert "WorkshopACME" in optimized('OpEntryPoint WorkshopACME %main "main"\n' + MIXING)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("OpHaltACME %next\n%next = OpLabel", "a new kind of branch"),
        ("OpMemoryModel Logical GLSL450 OpModeACME 1", "stands before the types"),
    ],
)
def test_what_no_pass_could_keep_is_refused_or_copied(text, reason):
    with pytest.raises(spvopt.Error, match=reason):
        optimized(text)
    binary = module(text)
    assert spvopt.optimize(binary, [FLAG, "-O", "--copy-unsupported", "--quiet"]) == binary


def test_requirements_come_from_the_grammar():
    with pytest.raises(spvopt.Error, match="OpMixACME needs the capability WidgetsACME"):
        spvopt.optimize(module(MIXING, start=""), [FLAG])
    with pytest.raises(spvopt.Error, match="needs the extension SPV_ACME_widgets"):
        spvopt.optimize(module(MIXING, start="OpCapability WidgetsACME"), [FLAG])
    implied_and_enabled = "%long = OpTypeInt 64 0\n%x = OpIsNormal %bool %f1\n" + MIXING
    assert "SPV_ACME_widgets" in optimized(implied_and_enabled, "--trim-capabilities")


def test_the_refusal_points_to_the_flag_and_no_run_sees_the_grammar_of_another(tmp_path):
    binary = module(MIXING)
    other = tmp_path / "other.json"
    other.write_text(Path(GRAMMAR).read_text().replace("MixACME", "BlendACME"))
    for _ in range(2):
        assert spvopt.optimize(binary, [FLAG]) == binary
        assert b"OpBlendACME" in spvopt.optimize(binary, [f"--grammar={other}", "-S"])
        with pytest.raises(spvopt.Error, match=r"Capability 9100 is not in.*--grammar FILE"):
            spvopt.optimize(binary, [])
        with pytest.raises(spvopt.Error, match="left over"):
            spvopt.optimize(module("%x = OpIAdd %int %i1 %i1 %i1", start=""), [])
        with pytest.raises(spvopt.Error, match="unknown opcode"):
            spvopt.assemble("OpPokeACME %1")


@pytest.mark.parametrize("by_variable", [False, True])
def test_every_subcommand_takes_it(widgets, by_variable, monkeypatch, capsys):
    def status(command, *arguments):
        return execute([command, *([] if by_variable else ["--grammar", GRAMMAR]), *arguments])

    assert execute(["val", widgets]) == 1
    if by_variable:
        monkeypatch.setenv("SPVOPT_GRAMMAR", GRAMMAR)
    assert status("val", widgets) == 0
    assert status("dis", widgets, "-o", "a.spvasm") == 0
    assert status("as", "a.spvasm", "-o", "again.spv") == 0
    assert Path("again.spv").read_bytes() == Path(widgets).read_bytes()
    assert status("show", widgets) == 0
    assert "mixacme" in capsys.readouterr().out.lower()
    assert status("diff", widgets, "again.spv") == 0
    assert status("verify", widgets, widgets) == 2
    assert "MixACME" in capsys.readouterr().err
    assert status("-O", widgets, "-o", "one.spv") == 0
    assert status("batch", "-O", "in", "--out-dir", "out") == 0
    assert Path("out/a.spv").read_bytes() == Path("one.spv").read_bytes()
    keeps_mix = "import sys; sys.exit(bytes([184, 11]) not in open(sys.argv[1], 'rb').read())"
    test = "--", sys.executable, "-Sc", keeps_mix
    assert status("reduce", widgets, "-j2", "--step-limit=12", "-o", "small.spv", *test) == 0
    assert Path("small.spv").stat().st_size < Path(widgets).stat().st_size


def test_variants_and_pipelines_take_it(widgets):
    scaled = "OpDecorate %s SpecId 0\n%s = OpSpecConstant %int 1\n%x = OpTwiceACME %int %s"
    Path("scaled.spv").write_bytes(module(scaled))
    assert execute(["variants", FLAG, "-O", "scaled.spv", "--vary=0=1,2", "--out-dir", "out"]) == 0
    assert len(list(Path("out").glob("*.spv"))) == 2
    Path("a.vert.spv").write_bytes(module('OpEntryPoint Vertex %main "main"\n' + MIXING))
    fragment = 'OpEntryPoint Fragment %main "main"\nOpExecutionMode %main OriginUpperLeft\n'
    Path("a.frag.spv").write_bytes(module(fragment + MIXING))
    assert execute(["pipeline", FLAG, "-O", "a.vert.spv", "a.frag.spv", "--out-dir", "linked"]) == 0
    assert Path("linked/a.frag.spv").stat().st_size < Path("a.frag.spv").stat().st_size


def test_an_older_grammar_takes_nothing_away():
    flag = f"--grammar={ROOT / 'grammar' / 'spirv.core.grammar.json'}"
    binary = (EXAMPLES / "lighting.frag.spv").read_bytes()
    assert spvopt.optimize(binary, ["-O", flag]) == spvopt.optimize(binary, ["-O"])
    assert spvopt.optimize(b"OpCapability Float4EXT", [flag, "--skip-validation"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(encoding, tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(Path(GRAMMAR).read_text(), encoding, newline="\r\n")
    assert spvopt.optimize(module(MIXING), [f"--grammar={saved}"]) == module(MIXING)


def one_instruction(**fields):
    return json.dumps({"instructions": [{"opname": "OpX", "opcode": 9000} | fields]})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "it is not JSON"),
        ("[]", "no instructions"),
        ('{"instructions": [7]}', "opname must be a string"),
        (one_instruction(opcode=1 << 16), "16 bits"),
        (one_instruction(opname="Op\x1b[31m"), "is not a name"),
        (one_instruction(opname="Round"), "an extended set"),
        (one_instruction(operands=[{"kind": "Thing"}]), "'Thing' is not defined"),
        (one_instruction(capabilities=["Magic"]), "Magic is not defined"),
    ],
)
def test_a_bad_file_is_named(text, reason, tmp_path, monkeypatch):
    path = tmp_path / "bad.json"
    path.write_text(text)
    with pytest.raises(
        spvopt.Error, match=f"bad.json is not a spirv.core.grammar.json: .*{reason}"
    ):
        spvopt.optimize(module(""), [f"--grammar={path}"])
    monkeypatch.setenv("SPVOPT_GRAMMAR", str(path))
    with pytest.raises(spvopt.Error, match=r"SPVOPT_GRAMMAR: .*bad\.json"):
        spvopt.optimize(module(""))
