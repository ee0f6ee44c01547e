"""spvoptc and its workers. The tests in tests/cli run through it as well."""

import contextlib
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support.batches import is_running
from support.client import Pool
from support.command import wait_until
from support.modules import EXAMPLES

import spvopt

BLUR = (EXAMPLES / "blur.comp.spv").read_bytes()
STRIPPED = spvopt.optimize(BLUR, ["--strip-debug"])
STRIP = "--strip-debug", "-o", "-"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


class Session:
    def __init__(self, program, pool):
        self.program = program
        self.pool = pool

    def start(self, *arguments, variables=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {**pipes, "env": self.pool.environment | (variables or {}), **options}
        return subprocess.Popen([self.program, *map(str, arguments)], **options)

    def run(self, *arguments, data=BLUR, **options):
        with self.start(*arguments, **options) as process:
            output, messages = process.communicate(data, timeout=60)
        return process.returncode, output, messages

    def strip(self, **options):
        assert self.run(*STRIP, **options) == (0, STRIPPED, b"")

    @contextlib.contextmanager
    def held(self, name="pipe", **options):
        """A run that a worker has begun, and the pipe whose contents it waits for."""
        os.mkfifo(name)
        with self.start(*STRIP, name, **options) as process, open(name, "wb", 0) as pipe:
            yield process, pipe


@pytest.fixture
def new_session(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as pools:
        yield lambda at_start="": Session(
            client / "spvoptc", pools.enter_context(contextlib.closing(Pool(at_start)))
        )


@pytest.fixture
def session(new_session):
    return new_session()


def test_one_worker_serves_run_after_run_and_keeps_nothing_of_them(session):
    lighting = (EXAMPLES / "lighting.frag.spv").read_bytes()
    for data, flags in [
        (BLUR, ["-O", "--fast-math"]),
        (lighting, ["-Os", "--format=c"]),
        (BLUR, ["-O"]),
    ]:
        assert session.run("-o", "-", *flags, data=data) == (0, spvopt.optimize(data, flags), b"")
        assert session.run("--nonsense")[0] == session.run(*STRIP, data=BLUR[:-6])[0] == 1
    assert len(session.pool.started()) == 1


def test_each_run_has_its_own_folder_umask_and_environment(session, tmp_path):
    for name, mask in ("a", 0o077), ("b", 0o002):
        (tmp_path / name).mkdir()
        assert session.run("-o", "out.spv", cwd=name, umask=mask) == (0, b"", b"")
        assert stat.S_IMODE(os.stat(f"{name}/out.spv").st_mode) == 0o666 & ~mask
    narrow, wide = (session.run("--help", variables={"COLUMNS": n})[1] for n in ("60", "100"))
    assert narrow.count(b"\n") > wide.count(b"\n")
    assert len(session.pool.started()) == 1


def test_arguments_arrive_as_they_are(session):
    name = os.fsdecode(b"a b\n\xc3\xa9" + b"\xff" * (sys.platform == "linux"))
    padding = {f"PAD{n}": "x" * 60_000 for n in range(8)}
    assert session.run("-o", name, variables=padding) == (0, b"", b"")
    assert Path(name).read_bytes() == BLUR
    assert session.run("-o", "")[0] == 1


@pytest.mark.parametrize("number", [3, 63, 199, 200, 251])
def test_any_descriptor_can_be_named(session, number):
    with open("out.spv", "wb") as file:
        line = "--strip-debug", "-o", f"/dev/fd/{number}"
        moved = {"close_fds": False, "preexec_fn": lambda: os.dup2(file.fileno(), number)}
        os.set_inheritable(file.fileno(), True)
        assert session.run(*line, **moved) == (0, b"", b"")
    assert Path("out.spv").read_bytes() == STRIPPED


@pytest.mark.parametrize("number", [50, 251])
def test_a_worker_holds_none_of_the_builds_descriptors(session, number):
    reader, writer = os.pipe()
    session.strip(close_fds=False, preexec_fn=lambda: os.dup2(writer, number))
    os.close(writer)
    os.set_blocking(reader, False)
    with open(reader, "rb", 0) as pipe:
        assert pipe.read() == b""  # and not None, as while a writer is left
    [worker] = session.pool.started()
    assert is_running(worker)
    if sys.platform == "linux":
        assert os.readlink(f"/proc/{worker}/cwd") == "/"
        wait_until(lambda: os.listdir(f"/proc/{worker}/fd") == ["200"])


def test_runs_overlap(session):
    with session.held("a") as first, session.held("b") as second:
        session.strip()
        for process, pipe in (second, first):
            pipe.write(BLUR)
            pipe.close()
            assert process.communicate(timeout=60) == (STRIPPED, b"")
    assert len(session.pool.started()) == 3


def test_an_idle_worker_ends_and_takes_its_socket_along(session):
    for count in (1, 2):
        session.strip(variables={"SPVOPT_WORKER_IDLE": "1"})
        wait_until(lambda: not any(map(is_running, session.pool.started())))
        assert (len(session.pool.started()), os.listdir(session.pool.folder)) == (count, ["locks"])


def test_workers_can_be_turned_off(session):
    session.strip(variables={"SPVOPT_WORKER_IDLE": "0"})
    assert session.pool.started() == []
    status, _, message = session.run(*STRIP, variables={"SPVOPT_WORKER_IDLE": "soon"})
    assert status == 1 and b"SPVOPT_WORKER_IDLE must be" in message


def test_a_worker_that_has_grown_large_is_replaced(new_session):
    session = new_session("b'x' * (130 << 20)")
    session.strip()
    session.strip()
    first, _ = session.pool.started()
    wait_until(lambda: not is_running(first))


def test_a_worker_that_cannot_start_costs_only_time(new_session):
    session = new_session("os._exit(1)")
    session.strip()
    assert len(session.pool.started()) == 1


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_a_worker_that_is_lost_between_runs_is_replaced(session, name):
    session.strip()
    os.kill(session.pool.started()[0], signal.Signals[name])
    session.strip()
    assert len(session.pool.started()) == 2


def test_a_worker_that_dies_in_a_run_fails_it(session):
    with session.held() as (process, _):
        os.kill(session.pool.started()[0], signal.SIGKILL)
        output, message = process.communicate(timeout=60)
    assert (process.returncode, output) == (1, b"") and b"died during the run" in message
    session.strip()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_run_ends_with_its_client(session, name):
    number = signal.Signals[name]
    with session.held(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as held:
        process, _ = held
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (-number, b"")
        wait_until(lambda: not is_running(session.pool.started()[0]))
    session.strip()


def test_the_socket_is_private(session):
    session.strip(umask=0)
    for path in (session.pool.folder, *session.pool.folder.iterdir()):
        assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("fault", ["open", "link", "foreign"])
def test_a_folder_that_is_not_private_is_not_used(session, tmp_path, fault):
    folder = session.pool.folder
    if fault == "link":
        tmp_path.chmod(0o700)
        folder.symlink_to(tmp_path)
    else:
        folder.mkdir()
        folder.chmod(0o755 if fault == "open" else 0o700)
    if fault == "foreign":
        if os.geteuid() != 0:
            pytest.skip("only root gives files away")
        os.chown(folder, 1234, -1)
    session.strip()
    assert session.pool.started() == os.listdir(folder) == []


def test_a_worker_does_not_greet_another_user(new_session):
    session = new_session("os.geteuid = lambda own=os.geteuid(): own + 1")
    session.strip()
    [path] = (path for path in session.pool.folder.iterdir() if path.is_socket())
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        assert connection.recv(4) == b""


@linux
def test_a_client_sends_nothing_to_another_user(session):
    if os.geteuid() != 0:
        pytest.skip("only root can listen as another user")
    session.strip()
    [path] = (path for path in session.pool.folder.iterdir() if path.is_socket())
    path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        os.seteuid(1234)
        try:
            listener.listen()
        finally:
            os.seteuid(0)
        with session.start(*STRIP) as process, listener.accept()[0] as connection:
            with contextlib.suppress(ConnectionError):
                connection.sendall(os.getpid().to_bytes(4, sys.byteorder))
                assert connection.recv(4) == b""
            assert process.communicate(BLUR, timeout=60) == (STRIPPED, b"")


def test_another_install_has_workers_of_its_own(session, client, tmp_path):
    session.strip()
    session.program = tmp_path / "link"
    session.program.symlink_to(client / "spvoptc")
    session.strip()
    assert len(session.pool.started()) == 1
    session.program = shutil.copytree(client, tmp_path / "bin") / "spvoptc"
    session.strip()
    shutil.copy(client / "spvoptc", session.program)  # as an upgrade does
    session.strip()
    assert len(session.pool.started()) == 3


def test_a_worker_does_not_outlive_its_package(new_session, tmp_path):
    stand_in = tmp_path / "__init__.py"
    stand_in.touch()
    session = new_session(f"import spvopt; spvopt.__file__ = {str(stand_in)!r}")
    session.strip()
    os.utime(stand_in, (0, 0))
    session.strip()
    assert len(session.pool.started()) == 2


@pytest.mark.parametrize("shebang", ["direct", "through a shell"])
def test_python_is_found_without_a_search_path(session, client, tmp_path, shebang):
    """The first needs no `site` for a plain run, and loads it for click."""
    session.program = shutil.copytree(client, tmp_path / "bin") / "spvoptc"
    (tmp_path / "packages").symlink_to(Path(spvopt.__file__).parent.parent)
    if shebang != "direct":
        program = "from spvopt.launcher import main; main()"
        line = f'PYTHONPATH="{tmp_path}/packages" exec "{sys.executable}" -c "{program}" "$@"'
        (tmp_path / "bin" / "spvopt-python").write_text(f"#!/bin/sh\n{line}\n")
    variables = {"PYTHONPATH": "", "SPVOPT_WORKER_IDLE": "0"}
    session.strip(variables=variables)
    assert session.run("val", "-", variables=variables) == (0, b"", b"")


def test_a_client_that_was_copied_alone_says_what_it_lacks(session, client, tmp_path):
    session.program = shutil.copy(client / "spvoptc", tmp_path)
    status, _, message = session.run(*STRIP)
    assert status == 1 and b"cannot run spvopt-python" in message
