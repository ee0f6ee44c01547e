"""`spvopt FLAGS in -o out`: streams, files and exit statuses."""

import os
import signal
import stat
import sys

import pytest
from support.command import execute, run_command, start_command
from support.modules import EXAMPLES

import spvopt
from spvopt import system
from spvopt.driver.watchers import Statistics

BLUR = (EXAMPLES / "blur.comp.spv").read_bytes()
STRIPPED = spvopt.optimize(BLUR, ["--strip-debug"])
both = pytest.mark.usefixtures("both_programs")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.spv").write_bytes(BLUR)
    return tmp_path


def strip_to(output):
    return execute(["--strip-debug", "in.spv", "-o", output])


@both
def test_success_is_silent(folder):
    done = run_command("--strip-debug", "in.spv", "-o", "out.spv")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert (folder / "out.spv").read_bytes() == STRIPPED
    assert sorted(os.listdir()) == ["in.spv", "out.spv"]


@pytest.mark.parametrize("source", [[], ["-"]])
@both
def test_only_the_module_goes_to_standard_output(source):
    done = run_command("--strip-debug", "--stats", *source, "-o", "-", input=BLUR)
    assert (done.returncode, done.stdout) == (0, STRIPPED)
    assert b"--strip-debug" in done.stderr


@both
def test_the_input_may_be_the_output(folder):
    assert strip_to("in.spv") == 0
    assert (folder / "in.spv").read_bytes() == STRIPPED


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no output: give -o"),
        ("in.spv in.spv -o old.spv", "more than one input"),
        ("--strip-debgu in.spv -o old.spv", "did you mean --strip-debug?\nTry 'spvopt --help'."),
        ("absent.spv -o old.spv", "cannot read absent.spv: No such file"),
        (". -o old.spv", "cannot read .: "),
        ("short.spv -o old.spv", "short.spv: word "),
        ("short.spv -o new.spv", "short.spv: word "),
        ("empty.spv -o new.spv", "empty.spv: the input is empty"),
        ("blur.comp -o new.spv", "blur.comp: this is shader source"),
        ("in.spv -o absent/new.spv", "cannot write absent/new.spv: No such file"),
        ("in.spv -o .", "cannot write .: "),
        ("vla in.spv", "did you mean `spvopt val`?"),
        ("batch --jobs=0", "Try 'spvopt batch --help'."),
    ],
)
@both
def test_a_refusal_exits_1_and_touches_nothing(folder, capsys, arguments, message):
    files = {"old.spv": b"old", "short.spv": BLUR[:-6], "empty.spv": b"", "in.spv": BLUR}
    files["blur.comp"] = (EXAMPLES / "blur.comp").read_bytes()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    assert execute(arguments.split()) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("spvopt: error: ") and message in err
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == files


@pytest.mark.parametrize("arguments", ["--nonsense", "in.spv", "in.spv absent.spv"])
@both
def test_verify_exits_2_for_any_refusal(arguments):
    assert execute(["verify", *arguments.split()]) == 2


@pytest.mark.parametrize("fault", [spvopt.InternalError("--ccp failed"), KeyError("--ccp")])
def test_an_internal_fault_says_whose_it_is(monkeypatch, capsys, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr(Statistics, "finish", fail)
    assert execute(["--stats", "in.spv", "-o", "out.spv"]) == 1
    message = capsys.readouterr().err
    assert "--ccp" in message and "spvopt's own fault" in message
    assert os.listdir() == ["in.spv"]


@both
def test_a_warning_goes_to_standard_error(folder, capsys):
    (folder / "in.spv").write_bytes(BLUR + b"\xf0\x3f\x01\x00")
    assert execute(["--copy-unsupported", "-O", "in.spv", "-o", "out.spv"]) == 0
    assert capsys.readouterr().err.startswith("spvopt: warning: in.spv: copied unchanged")


@both
def test_an_input_past_the_limit_is_refused(capsys):
    os.truncate("in.spv", (256 << 20) + 4)
    assert strip_to("out.spv") == 1
    assert "larger than the limit of 256 MiB" in capsys.readouterr().err


def test_an_interrupted_write_leaves_the_old_file(folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(system.calls, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        execute(["--strip-debug", "in.spv", "-o", "in.spv"])
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"in.spv": BLUR}


@posix
@both
def test_modes_are_kept_or_follow_the_umask():
    os.chmod("in.spv", 0o604)
    old = os.umask(0o027)
    try:
        assert strip_to("new.spv") == strip_to("in.spv") == 0
    finally:
        os.umask(old)
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("in.spv", "new.spv")] == [0o604, 0o640]


@posix
@pytest.mark.parametrize("dangling", [False, True])
@both
def test_a_symlink_is_written_through(folder, dangling):
    if not dangling:
        (folder / "target.spv").write_bytes(b"old")
    os.symlink("target.spv", "link.spv")
    assert strip_to("link.spv") == 0
    assert os.readlink("link.spv") == "target.spv"
    assert (folder / "target.spv").read_bytes() == STRIPPED


@posix
@both
def test_a_named_pipe_stays_one():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert strip_to("pipe") == 0
        assert reader.read() == STRIPPED
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)


@posix
@both
def test_the_null_device_stays_one():
    assert strip_to(os.devnull) == 0
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


@posix
@both
def test_a_descriptor_is_written_to_and_not_replaced(folder):
    with open("log", "a+b") as log:
        log.write(b"earlier")
        log.flush()
        os.set_inheritable(log.fileno(), True)
        assert strip_to(f"/dev/fd/{log.fileno()}") == 0
        log.seek(0)
        assert log.read() == b"earlier" + STRIPPED


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@both
def test_a_full_disk_is_reported():
    with open("/dev/full", "wb") as full:
        done = run_command("in.spv", "-o", "-", stdout=full)
    assert done.returncode == 1
    assert done.stderr == b"spvopt: error: cannot write standard output: No space left on device\n"


@posix
@pytest.mark.parametrize("arguments", ["in.spv -o -", "dis in.spv"])
@both
def test_a_closed_pipe_ends_it_silently(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = run_command(*arguments.split(), stdout=pipe)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@posix
@both
def test_ctrl_c_ends_it_silently():
    os.mkfifo("pipe")
    with (
        start_command("pipe", "-o", "out.spv") as process,
        open("pipe", "wb"),  # returns once spvopt is reading
    ):
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGINT, b"")


@posix
@pytest.mark.parametrize(
    ("stream", "arguments", "hint"),
    [
        ("stdin", "-o out.spv", b"standard input is a terminal"),
        ("stdout", "in.spv -o -", b"standard output is a terminal"),
    ],
)
@both
def test_a_terminal_gets_a_hint(stream, arguments, hint):
    ends = os.openpty()
    try:
        done = run_command(*arguments.split(), **{stream: ends[1]})
    finally:
        for end in ends:
            os.close(end)
    assert done.returncode == 1 and hint in done.stderr
