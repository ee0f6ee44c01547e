"""spvopt val, the wording of a refusal, and the validator's place in a run."""

import pytest
from support.command import run_command
from support.rule_cases import shader

import spvopt
from spvopt.cli.main import execute

VALID = shader([])
NAMED = ['OpName %main "main"', 'OpName %sum "sum"', 'OpName %f1 "one"']
BAD_SUM = "%sum = OpIAdd %int %i1 %f1"
INVALID = shader([BAD_SUM])


def refusal(binary):
    with pytest.raises(spvopt.Error) as caught:
        spvopt.optimize(binary, [])
    return str(caught.value)


def test_a_message_has_the_rule_the_instruction_the_function_and_the_line():
    lines = [*NAMED, '%file = OpString "blur.comp"', "OpLine %file 12 3", BAD_SUM]
    assert refusal(shader(lines)).splitlines() == [
        "invalid module: the type of %one must be a scalar or vector of integers",
        "  %sum = OpIAdd %int %int_1 %one",
        "  in function %main, at blur.comp:12",
    ]


def test_the_line_may_come_from_debug_information():
    lines = [
        '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
        '%file = OpString "blur.hlsl"',
        "^%source = OpExtInst %void %debug DebugSource %file",
        "%line = OpExtInst %void %debug DebugLine %source %u3 %u3 %u2 %u2",
        BAD_SUM,
    ]
    assert refusal(shader(lines, "1.6")).endswith("at blur.hlsl:3")


def test_strings_of_the_module_cannot_steer_the_terminal():
    message = refusal(shader(['%file = OpString "\x1b[2J"', "OpLine %file 1 1", BAD_SUM]))
    assert "\x1b" not in message and "\\x1b[2J:1" in message


def test_each_file_gets_a_verdict(tmp_path, capsys):
    (tmp_path / "sub").mkdir()
    for name, data in {"a.spv": INVALID, "b.spv": VALID, "sub/c.spv": VALID[:-2]}.items():
        (tmp_path / name).write_bytes(data)
    assert execute(["val", str(tmp_path / "missing.spv"), str(tmp_path)]) == 1
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("spvopt")]
    assert len(errors) == 3
    assert "missing.spv" in errors[0] and "a.spv: invalid" in errors[1] and "c.spv" in errors[2]


def test_a_folder_without_modules_is_no_success(tmp_path, capsys):
    assert execute(["val", str(tmp_path)]) == 1
    assert "no .spv file" in capsys.readouterr().err


def test_assembly_on_standard_input():
    done = run_command("val", input=spvopt.disassemble(VALID).replace("\n", "\r\n").encode())
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_an_unknown_environment_is_a_usage_error(capsys):
    assert execute(["val", "--target-env", "vulkan9", "a.spv"]) != 0
    assert "unknown target environment" in capsys.readouterr().err


def test_skipping_validation():
    assert spvopt.optimize(INVALID, ["--skip-validation"]) == INVALID


def test_a_pass_that_trips_on_what_spirv_val_overlooks_blames_the_input():
    binary = shader(
        [
            "%taker = OpTypeFunction %void %int",
            "%call = OpFunctionCall %void %callee %i1",
            "OpReturn",
            "OpFunctionEnd",
            "%callee = OpFunction %void None %taker",
            "%start = OpLabel",
        ]
    )
    assert spvopt.optimize(binary, []) == binary
    with pytest.raises(spvopt.Error, match="has 1 parameters, not 0"):
        spvopt.optimize(binary, ["--inline-entry-points-exhaustive"])
