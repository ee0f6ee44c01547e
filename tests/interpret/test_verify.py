"""The verdicts of `spvopt verify` and --verify, on small modules in assembly."""

import re
import struct

import pytest
from support.modules import EXAMPLES, assembled

import spvopt
from spvopt.cli.main import execute
from spvopt.driver.flags import find_flag
from spvopt.driver.verify import CHANGE_BEHAVIOUR, FREEZES_DEFAULTS
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, SAME, compare
from spvopt.interpret.single import Runner
from spvopt.passes.registry import find_pass
from spvopt.spec.opcodes import Op

TEMPLATE = """; Version: 1.3
; Include: compute
OpName %data "data"
OpMemberName %Data 0 "number"
OpMemberName %Data 1 "real"
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 4
OpMemberDecorate %Data 2 Offset 8
OpDecorate %rest ArrayStride 4
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %special SpecId 3
; Include: types
%rest = OpTypeRuntimeArray %uint
%Data = OpTypeStruct %uint %float %rest
%data_pointer = OpTypePointer StorageBuffer %Data
%uint_pointer = OpTypePointer StorageBuffer %uint
%float_pointer = OpTypePointer StorageBuffer %float
%data = OpVariable %data_pointer StorageBuffer
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%two = OpConstant %uint 2
%rare = OpConstant %uint 123456789
%special = OpSpecConstant %uint 1
%undefined = OpUndef %uint
%real_0 = OpConstant %float 0
%real_3 = OpConstant %float 3
%third = OpConstant %float 0.333333343
%huge = OpConstant %float 100000
%main = OpFunction %void None %void_function
%entry = OpLabel
%number = OpAccessChain %uint_pointer %data %zero
%real = OpAccessChain %float_pointer %data %one
%n = OpLoad %uint %number
%x = OpLoad %float %real
{}
OpReturn
OpFunctionEnd
"""


def module(body):
    return assembled(TEMPLATE.format(body.replace("; ", "\n")))


def when(condition, body):
    return (
        f"%c = {condition}; OpSelectionMerge %merge None; OpBranchConditional %c %then %merge; "
        f"%then = OpLabel; {body}; OpBranch %merge; %merge = OpLabel"
    )


HEADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1"""
ONE, TWO = "OpStore %number %one", "OpStore %number %two"
ONE_IF_ONE = when("OpIEqual %bool %n %one", ONE)
DIVIDE = "%y = OpFDiv %float %x %real_3; OpStore %real %y"
MULTIPLY = "%y = OpFMul %float %x %third; OpStore %real %y"
CANCEL = "%s = OpFAdd %float %x %huge; %y = OpFSub %float %s %huge; OpStore %real %y"
INDEXED = "%p = OpAccessChain %uint_pointer %data %two %n; OpStore %p %one"
ENDLESS = (
    "OpBranch %loop; %loop = OpLabel; OpLoopMerge %after %loop None; OpBranch %loop; "
    "%after = OpLabel"
)


@pytest.mark.parametrize(
    ("first", "second", "loose", "strict"),
    [
        (ONE, TWO, DIFFERENT, DIFFERENT),
        (ONE, "", DIFFERENT, DIFFERENT),
        ("", ONE, DIFFERENT, DIFFERENT),
        ("OpStore %number %n", "", SAME, SAME),
        ("OpStore %number %undefined", ONE, SAME, SAME),
        (ONE, "OpStore %number %undefined", DIFFERENT, DIFFERENT),
        ("OpStore %number %special", ONE, DIFFERENT, DIFFERENT),
        (when("OpIEqual %bool %n %rare", ONE), "", DIFFERENT, DIFFERENT),
        (DIVIDE, MULTIPLY, SAME, DIFFERENT),
        (CANCEL, "", SAME, DIFFERENT),
        (CANCEL, DIVIDE, DIFFERENT, DIFFERENT),
        (
            "%y = OpFMul %float %x %real_0; OpStore %real %y",
            "OpStore %real %real_0",
            SAME,
            DIFFERENT,
        ),
        (when("OpIEqual %bool %n %undefined", ONE), "", NO_VERDICT, NO_VERDICT),
        (when("OpIEqual %bool %n %one", ENDLESS), ONE_IF_ONE, NO_VERDICT, NO_VERDICT),
        (ENDLESS, ENDLESS, NO_VERDICT, NO_VERDICT),
        ("", ENDLESS, DIFFERENT, DIFFERENT),
        ("", "OpUnreachable; %after = OpLabel", DIFFERENT, DIFFERENT),
    ],
)
def test_verdict(first, second, loose, strict):
    pair = module(first), module(second)
    assert compare(*pair, step_limit=500).status == loose
    assert compare(*pair, step_limit=500, strict_float=True).status == strict


def test_the_seed_of_a_difference_reproduces_it():
    pair = module(when("OpIEqual %bool %n %rare", ONE)), module("")
    found = compare(*pair)
    assert found.runs > 1
    again = compare(*pair, runs=1, seed=found.seed)
    assert (again.message, again.runs) == (found.message, 1)


def test_another_workgroup_size_is_a_difference():
    text = spvopt.disassemble(module(""))
    wider = spvopt.assemble(text.replace("LocalSize 1 1 1", "LocalSize 2 1 1"))
    assert "2 x 1 x 1" in compare(module(""), wider).message


def test_what_cannot_run_gets_no_verdict_even_where_no_input_leads():
    text = spvopt.disassemble(module(when("OpULessThan %bool %n %zero", "%t = OpNot %uint %n")))
    text = text.replace("OpNot %uint", "OpUCountLeadingZerosINTEL %uint").replace(
        "OpCapability Shader",
        "OpCapability Shader\nOpCapability IntegerFunctions2INTEL\n"
        'OpExtension "SPV_INTEL_shader_integer_functions2"',
    )
    verdict = compare(spvopt.assemble(text), spvopt.assemble(text))
    assert verdict.status == NO_VERDICT
    assert "OpUCountLeadingZerosINTEL" in verdict.message


def test_one_module_on_given_buffers():
    runner = Runner(module(f"{INDEXED}; {DIVIDE}"))
    six, two = struct.unpack("2I", struct.pack("2f", 6, 2))
    inside, outside = (runner.run({(0, 0): [index, six, 7, 7]}) for index in (1, 2))
    assert (inside.buffers[0, 0], inside.out_of_bounds) == ([1, two, 7, 1], [])
    assert outside.buffers[0, 0] == [2, two, 7, 7]
    assert outside.out_of_bounds == ["writes set 0, binding 0 at index 2 of 2"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, body in {"one": ONE, "two": TWO, "endless": ENDLESS}.items():
        (tmp_path / name).write_bytes(module(body))
    (tmp_path / "cut").write_bytes(module(ONE)[:-6])
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("one one --runs 3", 0, "no difference in 3 runs"),
        ("one two --seed 7", 1, "data.number (set 0, binding 0, byte 0) differs with seed 7"),
        ("one two", 1, "\n  one: 1\n  two: 2\n"),
        ("endless endless", 2, "it never ends"),
        ("one one --step-limit 3", 2, "does not end within 3 steps"),
        ("one one --fast-math --strict-float", 2, "exclude each other"),
        ("one cut", 2, "cut: word"),
        ("one one --runs 0", 2, "--runs"),
    ],
)
def test_command(folder, capsys, arguments, status, text):
    assert execute(["verify", *arguments.split()]) == status
    assert text in "".join(capsys.readouterr())


def sabotage(monkeypatch, flag, damage):
    """Make a pass damage each store."""

    def engine(target, context, *settings):
        for inst in context.module.instructions():
            if inst.op == Op.Store:
                damage(inst, context.module)
        return True

    monkeypatch.setattr("spvopt.passes.tidy.sabotaged", engine, raising=False)
    monkeypatch.setattr(find_pass(flag), "engine", "tidy:sabotaged")
    monkeypatch.setattr(find_pass(flag), "should_run", lambda module: True)


FLAGS = ["--eliminate-dead-const", "--unify-const", "--strip-debug", "--verify"]


def test_the_flag_names_the_first_pass_at_fault_and_writes_nothing(folder, monkeypatch, capsys):
    sabotage(monkeypatch, "--unify-const", lambda store, _: store.remove())
    assert execute([*FLAGS, "one", "-o", "out"]) == 1
    assert "--unify-const changed the result: data.number" in capsys.readouterr().err
    assert not (folder / "out").exists()
    with pytest.raises(spvopt.InternalError, match="--unify-const changed the result"):
        spvopt.optimize(module(ONE), FLAGS)


def test_the_flag_refuses_an_invalid_output(monkeypatch):
    def mistype(store, module):
        store.args[1] = module.constants.boolean(True)

    sabotage(monkeypatch, "--unify-const", mistype)
    with pytest.raises(spvopt.InternalError, match="--unify-const left an invalid module"):
        spvopt.optimize(module(ONE), FLAGS)


def test_without_a_verdict_the_flag_warns_and_writes(folder, capsys):
    (folder / "in").write_bytes(module(when("OpIEqual %bool %n %undefined", ONE)))
    assert execute([*FLAGS, "in", "-o", "out"]) == 0
    assert "warning: in: --verify has no verdict" in capsys.readouterr().err
    assert (folder / "out").read_bytes() == spvopt.optimize(
        (folder / "in").read_bytes(), FLAGS[:-1]
    )


@pytest.mark.parametrize(
    "flag", ["--switch-descriptorset=0:1", "--specialize=3:2", "--set-spec-const-default-value=3:2"]
)
def test_a_change_on_purpose_is_no_alarm_and_hides_no_fault(flag, monkeypatch):
    binary = module("OpStore %number %special")
    with pytest.warns(UserWarning, match=re.escape(f"does not check {flag.partition('=')[0]}")):
        assert spvopt.optimize(binary, [flag, *FLAGS]) == spvopt.optimize(
            binary, [flag, *FLAGS[:-1]]
        )
    sabotage(monkeypatch, "--unify-const", lambda store, _: store.remove())
    for flags in ([flag, *FLAGS], [*FLAGS, flag]):
        with pytest.raises(spvopt.InternalError, match="--unify-const"):
            spvopt.optimize(binary, flags)


@pytest.mark.filterwarnings("error")
def test_freezing_is_checked_under_the_defaults():
    binary = module("OpStore %number %special")
    frozen = spvopt.optimize(binary, [FREEZES_DEFAULTS, "-O", "--verify"])
    assert compare(binary, frozen).status == DIFFERENT
    assert compare(binary, frozen, specialize=False).status == SAME


def test_the_unchecked_flags_exist():
    assert [flag for flag in CHANGE_BEHAVIOUR if find_flag(flag) is None] == []


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.*.spv")), ids=lambda path: path.name)
def test_the_levels_keep_each_example(path):
    binary = path.read_bytes()
    for level in ("-O", "-Os"):
        verdict = compare(binary, spvopt.optimize(binary, [level]), runs=2)
        assert verdict.status == SAME, verdict.message


@pytest.mark.parametrize("depth", [63, 64, 65, 200])
@pytest.mark.parametrize("is_constant", [False, True])
def test_deep_types_get_a_verdict_or_a_reason(depth, is_constant):
    """Constants at every level make each type known before the one around it."""
    lines = ["%t0 = OpTypeStruct %uint", "%c0 = OpConstantComposite %t0 %one"]
    for at in range(1, depth):
        lines += [f"%t{at} = OpTypeStruct %t{at - 1}"]
        lines += [f"%c{at} = OpConstantComposite %t{at} %c{at - 1}"] * is_constant
    if not is_constant:
        lines += [f"%c{depth - 1} = OpConstantNull %t{depth - 1}"]
    body = f"%v = OpCompositeExtract %uint %c{depth - 1}{' 0' * depth}\nOpStore %number %v"
    binary = assembled(TEMPLATE.replace("%main =", "\n".join(lines) + "\n%main =").format(body))
    verdict = compare(binary, binary, runs=2)
    assert verdict.status == (SAME if depth <= 64 else NO_VERDICT)
    assert depth <= 64 or "nest deeper" in verdict.message


def test_required_fails_without_a_verdict_and_writes_nothing(folder, capsys):
    (folder / "in").write_bytes(module(when("OpIEqual %bool %n %undefined", ONE)))
    assert execute([*FLAGS[:-1], "--verify=required", "in", "-o", "out"]) == 1
    assert "--verify=required has no verdict" in capsys.readouterr().err
    assert not (folder / "out").exists()
    assert execute([*FLAGS[:-1], "--verify=required", "one", "-o", "out"]) == 0
    assert execute(["--verify=maybe", "one", "-o", "out"]) == 1


def test_a_wrap_that_only_the_second_module_rules_out_is_a_difference():
    text = TEMPLATE.format("%sum = OpIMul %uint %n %rare\nOpStore %number %sum")
    marked = text.replace("OpDecorate %data D", "OpDecorate %sum NoSignedWrap\nOpDecorate %data D")
    plain, marked = (
        assembled(each.replace("1.3", "1.4").replace("; Include: compute", HEADER))
        for each in (text, marked)
    )
    assert compare(plain, marked).status == DIFFERENT
    assert compare(marked, plain).status == SAME
