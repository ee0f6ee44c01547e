"""`spvopt reduce`, with shell scripts as tests."""

import os
import shlex
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import COMMAND, environment, wait_until
from support.modules import EXAMPLES
from support.reductions import SHADER, opcodes
from support.tools import require_tool, run_tool

import spvopt
from spvopt.cli.main import execute
from spvopt.interpret.compare import DIFFERENT, compare
from spvopt.reduce.draft import Finder, Opportunity
from spvopt.spec.opcodes import Op

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the tests are shell scripts")

# The first word of an OpISub.
SUBTRACTS = 'od -An -v -tx4 "$1" | grep -q 00050082'
HANG = "sleep 60 & echo $! >> sleepers; wait"
# An optimizer that rewrites one word of the module.
SWAP = """
import sys
old, new, source, _, target = sys.argv[1:]
open(target, "wb").write(open(source, "rb").read().replace(bytes.fromhex(old), bytes.fromhex(new)))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.spv").write_bytes(SHADER)


def script(body, head="#!/bin/sh\n", mode=0o755):
    Path("test.sh").write_text(f"{head}{body}\n", newline="")
    Path("test.sh").chmod(mode)
    return "./test.sh"


def reduce(*arguments):
    return execute(["reduce", "in.spv", "-o", "out.spv", *arguments])


def result():
    return Path("out.spv").read_bytes()


def swapping(old, new, words=5):
    first_words = [struct.pack("<HH", op, words).hex() for op in (old, new)]
    return shlex.join([sys.executable, "-IS", "-c", SWAP, *first_words])


def is_running(pid):
    state = subprocess.run([require_tool("ps"), "-ostat=", "-p", pid], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def test_the_path_comes_last_and_no_candidate_comes_twice(capsys):
    test = script(f'[ "$1 $2" = "-x a b" ] || exit 1; shift 2; cksum < "$1" >> log; {SUBTRACTS}')
    Path("temp_0002.spv").write_text("the user's")
    assert reduce("--fail-on-validation-error", "--", test, "-x", "a b") == 0
    assert Op.ISub in opcodes(result())
    assert len(result()) < 200
    tested = Path("log").read_text().splitlines()
    assert len(tested) == len(set(tested))
    assert f"done after {len(tested)} test runs\nout.spv: {len(result())} bytes" in (
        capsys.readouterr().err
    )
    assert [path.read_text() for path in Path().glob("temp_*")] == ["the user's"]


def test_several_jobs_overlap_and_give_the_same_result():
    assert reduce(script(SUBTRACTS)) == 0
    alone = result()
    test = script(f"if mkdir busy; then sleep 0.1; rmdir busy; else touch met; fi; {SUBTRACTS}")
    assert reduce("-j3", test) == 0
    assert result() == alone
    assert Path("met").exists()


def test_the_step_limit_and_kept_files(capsys):
    assert reduce("--step-limit=3", "--temp-file-prefix=try", script(SUBTRACTS, head="")) == 0
    assert sorted(map(str, Path().glob("try*"))) == [f"try000{n}.spv" for n in (1, 2, 3, 4)]
    assert Path("try0001.spv").read_bytes() == SHADER
    assert 500 < len(result()) < len(SHADER)
    assert "reached the step limit" in capsys.readouterr().err


def test_a_timeout_ends_the_test_and_its_children(capsys):
    test = script(f"mkdir first_run && exit; {HANG}")
    assert reduce("--timeout=1", "--step-limit=1", test) == 0
    assert "of which 1 timed out" in capsys.readouterr().err
    assert result() == SHADER
    wait_until(lambda: not any(map(is_running, Path("sleepers").read_text().split())), 10)


@pytest.mark.parametrize(("number", "jobs"), [("SIGINT", 1), ("SIGINT", 2), ("SIGTERM", 1)])
def test_an_interruption_loses_nothing_and_leaves_nothing(number, jobs):
    test = script(f"{SUBTRACTS} && exit; {HANG}")
    command = [*COMMAND, "reduce", "in.spv", "-o", "out.spv", f"-j{jobs}", test]
    with subprocess.Popen(
        command,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: Path("sleepers").exists() and Path("sleepers").read_text())
        process.send_signal(signal.Signals[number])
        messages = process.communicate(timeout=30)[1]
    assert process.returncode
    assert "stopped after" in messages
    assert "Traceback" not in messages
    assert Op.ISub in opcodes(result())
    assert len(result()) < len(SHADER)
    assert not list(Path().glob("temp_*"))
    wait_until(lambda: not any(map(is_running, Path("sleepers").read_text().split())), 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: [script("echo why; exit 3")], "exited with status 3:\nwhy"),
        (lambda: ["--timeout=0.05", script("sleep 60")], "did not end within 0.05 s"),
        (lambda: ["./missing"], "cannot run ./missing: No such file"),
        (lambda: [script("true", mode=0o644)], "not executable"),
        (lambda: [script("true\r", head="#!/bin/sh\r\n")], "CRLF"),
        (lambda: [script("true")[2:]], "write ./test.sh"),
        (lambda: ["--"], "give either"),
        (lambda: ["--miscompiled-by=true", "true"], "give either"),
        (lambda: ["--miscompiled-by="], "needs a command"),
        (lambda: ["--miscompiled-by='"], "no closing quotation"),
        (lambda: ["--miscompiled-by=true"], "did not write"),
        (lambda: ["--miscompiled-by", swapping(Op.FAdd, Op.FSub)], "its output is right"),
        (lambda: ["--target-function=999", "true"], "no function with the id 999"),
        (lambda: ["--timeout=nan", "true"], "above 0"),
        (lambda: ["--target-env=vulkan9", "true"], "unknown target environment"),
        (lambda: ["--temp-file-prefix=no/where", "true"], "cannot write no/where0001.spv"),
        (lambda: ["-o", "-", "true"], "-o needs a file"),
    ],
)
def test_what_cannot_work_is_reported_at_once(arguments, message, capsys):
    assert reduce(*arguments()) == 1
    assert message in capsys.readouterr().err
    assert not list(Path().glob("out.spv")) + list(Path().glob("temp_*"))


def test_a_relaxation_admits_the_input(capsys):
    text = spvopt.disassemble(SHADER).replace("Offset 12", "Offset 13")
    Path("in.spv").write_bytes(spvopt.assemble(text))
    assert reduce("--target-env=vulkan1.0", "true") == 1
    assert "in.spv: invalid module" in capsys.readouterr().err
    assert reduce("--target-env=vulkan1.0", "--skip-block-layout", "true") == 0


def test_an_invalid_candidate_is_never_tested(monkeypatch, capsys):
    def find(draft):
        yield Opportunity(draft.module.capabilities.clear)

    monkeypatch.setattr("spvopt.reduce.search.FINDERS", [Finder("vandalize", find)])
    assert reduce("true") == 0
    assert "warning: the reduction 'vandalize' made an invalid module" in capsys.readouterr().err
    assert Op.Capability in opcodes(result())
    assert reduce("--fail-on-validation-error", "true") == 1
    assert "made an invalid module, temp_0003.spv" in capsys.readouterr().err
    assert Op.Capability not in opcodes(Path("temp_0003.spv").read_bytes())


def test_miscompiled_to_a_wrong_result(capsys):
    assert reduce("--miscompiled-by", swapping(Op.ISub, Op.IAdd)) == 0
    assert "its output computes something else" in capsys.readouterr().err
    wrong = spvopt.assemble(spvopt.disassemble(result()).replace("OpISub", "OpIAdd"))
    assert compare(result(), wrong).status == DIFFERENT
    assert len(result()) < 400


def test_miscompiled_to_an_invalid_module(capsys):
    assert reduce("-j2", "--miscompiled-by", swapping(Op.IMul, Op.FMul)) == 0
    assert "its output is invalid" in capsys.readouterr().err
    assert Op.IMul in opcodes(result())
    assert len(result()) < 200


def test_miscompiled_keeps_to_the_first_symptom(capsys):
    optimizer = script(f'{SUBTRACTS} && kill -KILL $$; echo junk > "$3"')
    assert reduce("--miscompiled-by", optimizer) == 0
    assert "it crashes" in capsys.readouterr().err
    assert Op.ISub in opcodes(result())


def test_the_guide_s_example():
    def is_miscompiled(binary):
        optimized = run_tool("spirv-opt", "-O", "-", "-o", "-", data=binary)
        return compare(binary, optimized).status == DIFFERENT

    binary = (EXAMPLES / "reduce" / "average.comp.spv").read_bytes()
    if not is_miscompiled(binary):
        pytest.skip("this spirv-opt gets the example right")
    Path("in.spv").write_bytes(binary)
    assert reduce("--miscompiled-by", "spirv-opt -O", "--fail-on-validation-error") == 0
    assert is_miscompiled(result())
    assert len(result()) < len(binary) / 3
