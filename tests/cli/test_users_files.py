"""What becomes of the user's files and terminal, whatever goes wrong."""

import errno
import os
import signal
import struct
import subprocess
import sys

import pytest
from support.command import environment, execute, run_command
from support.modules import EXAMPLES

import spvopt
from spvopt.driver import files

BLUR = (EXAMPLES / "blur.comp.spv").read_bytes()
STRIPPED = spvopt.optimize(BLUR, ["--strip-debug"])
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")
both = pytest.mark.usefixtures("both_programs")


def words(binary):
    return ", ".join(f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", binary))


def xxd(binary):
    numbers = ", ".join(f"0x{byte:02x}" for byte in binary)
    return f"unsigned char s[] = {{\n  {numbers}\n}};\nunsigned int s_len = {len(binary)};\n"


FORMS = {
    "hex list": words,
    "glslang": lambda b: (
        f"\t// 1115.0.0\n\t #pragma once\nconst uint32_t s[] = {{\n\t{words(b)}\n}};\n"
    ),
    "xxd": xxd,
    "dxc": lambda b: f"#if 0\n; SPIR-V\nOpCapability Shader\n#endif\n\n{xxd(b).split(';')[0]};\n",
    "assembly": spvopt.disassemble,
}


@pytest.fixture(autouse=True)
def shader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.spv").write_bytes(BLUR)
    return tmp_path / "in.spv"


def strip_in_place(*flags):
    return execute(["--strip-debug", *flags, "in.spv", "-o", "in.spv"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", [form for form in FORMS if form != "assembly"])
def test_arrays_are_input(form, line_end):
    assert spvopt.optimize(FORMS[form](BLUR).replace("\n", line_end).encode(), []) == BLUR


@pytest.mark.parametrize("form", ["hex list", "glslang", "xxd", "assembly"])
@both
def test_overwriting_keeps_the_form(shader, form):
    before = "\ufeff" + (FORMS[form](BLUR) + "\n").replace("\n", "\r\n")
    shader.write_bytes(before.encode())
    assert strip_in_place() == 0
    after = shader.read_bytes()
    assert spvopt.optimize(after, []) == spvopt.optimize(FORMS[form](STRIPPED).encode(), [])
    assert after.startswith(before.encode()[:24]) and after.count(b"\n") == after.count(b"\r\n")
    assert form != "xxd" or f"s_len = {len(STRIPPED)};".encode() in after


@pytest.mark.parametrize(
    "line", ["-S in.spv -o in.spv", "dis in.spv -o in.spv", "show in.spv -o ./in.spv"]
)
@both
def test_text_does_not_replace_the_binary_it_came_from(shader, line):
    assert execute(line.split()) == 1
    assert shader.read_bytes() == BLUR


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (BLUR.decode("cp437").encode("utf-16"), "UTF-16"),
        (BLUR + b"\n", "stray"),
        (BLUR + b"\r\n", "stray"),
    ],
    ids=["redirect", "newline", "crlf"],
)
def test_a_spoilt_binary_is_told_the_cause(data, cause):
    with pytest.raises(spvopt.Error, match=cause):
        spvopt.optimize(data, [])


@both
def test_hard_links_survive(shader):
    os.link("in.spv", "other.spv")
    assert strip_in_place() == 0
    assert os.path.samefile("in.spv", "other.spv") and shader.read_bytes() == STRIPPED


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
@both
def test_the_owner_survives(shader):
    os.chown(shader, 1234, 4321)
    assert strip_in_place() == 0
    assert (shader.stat().st_uid, shader.stat().st_gid) == (1234, 4321)


@pytest.mark.parametrize("reason", [errno.EBUSY, errno.EPERM], ids=["bind mount", "sticky folder"])
def test_a_file_that_cannot_be_replaced_is_overwritten(shader, monkeypatch, reason):
    def refuse(*_):
        raise OSError(reason, os.strerror(reason))

    monkeypatch.setattr(files.calls, "replace", refuse)
    assert strip_in_place() == 0
    assert shader.read_bytes() == STRIPPED and os.listdir() == ["in.spv"]


def test_a_full_disk_does_not_cost_the_only_copy(shader):
    import resource

    shader.write_bytes(STRIPPED)
    code = f"from spvopt.driver.files import write_file; write_file('in.spv', {BLUR!r})"

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(STRIPPED) + 8,) * 2)

    result = subprocess.run(
        [sys.executable, "-B", "-c", code],
        env=environment(),
        preexec_fn=limit_files,
        capture_output=True,
    )
    assert b"cannot write in.spv" in result.stderr
    assert shader.read_bytes() == STRIPPED and os.listdir() == ["in.spv"]


def test_sigterm_leaves_no_temporary_file(shader):
    code = (
        "import os, sys; from spvopt.driver.files import write_file\n"
        "sys.addaudithook(lambda event, _: event == 'os.rename' and os.kill(os.getpid(), 15))\n"
        "write_file('in.spv', b'new')"
    )
    result = subprocess.run([sys.executable, "-B", "-c", code], env=environment())
    assert result.returncode == -signal.SIGTERM
    assert shader.read_bytes() == b"new" and os.listdir() == ["in.spv"]


@pytest.mark.parametrize("flag", ["--stats", "--print-all", "--time-report"])
@both
def test_reports_do_not_land_in_the_module_when_stderr_is_closed(flag):
    line = ["--strip-debug", flag, "in.spv", "-o", "-"]
    result = run_command(*line, stderr=None, preexec_fn=lambda: os.close(2))
    assert (result.returncode, result.stdout) == (0, STRIPPED)


@pytest.mark.parametrize(
    "line", ["NAME -o out", "val NAME", "dis NAME", "verify NAME NAME", "batch NAME --out-dir=o"]
)
@both
def test_names_reach_the_terminal_escaped(capsys, line):
    name = "a\x1b[2J\x9b.spv"
    with open(name, "wb") as file:
        file.write(BLUR[:-3])
    assert execute([word.replace("NAME", name) for word in line.split()]) != 0
    message = capsys.readouterr().err
    assert "[2J" in message and not {"\x1b", "\x9b"} & set(message)


@pytest.mark.parametrize("kind", [bytearray, memoryview, lambda data: memoryview(data).cast("I")])
def test_the_functions_take_any_bytes_like_object(kind):
    assert spvopt.optimize(kind(BLUR), ["--strip-debug"]) == STRIPPED
    assert spvopt.disassemble(kind(BLUR)) == spvopt.disassemble(BLUR)
