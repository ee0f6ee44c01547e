import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support.batches import Faults, add_variant, is_running, lay_out_shaders, tree
from support.command import run_command, start_command, wait_until

import spvopt
from spvopt.cli.main import execute

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture(autouse=True)
def shaders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lay_out_shaders(tmp_path)


@pytest.fixture
def faults(tmp_path):
    return Faults(tmp_path / "faults")


def batch(line):
    return execute(["batch", *line.split()])


def optimized(modules, *flags):
    return {place: spvopt.optimize(data, flags) for place, data in modules.items()}


def test_a_folder_is_mirrored_with_the_bytes_of_single_runs(shaders, capsys):
    assert batch("-O in --strip-debug --out-dir out -j2") == 0
    expected = optimized(shaders, "-O", "--strip-debug")
    assert tree("out") == expected
    before, after = (sum(map(len, modules.values())) for modules in (shaders, expected))
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith(f"3 files optimized: {before:,} bytes to {after:,} (-")


def test_files_lists_and_config_files(shaders):
    Path("list").write_bytes(b'\xef\xbb\xbf# shaders\r\n in/a.spv \r\n\r\n"in/sub"\r\n')
    Path("project.cfg").write_text("--strip-debug")
    assert batch("-Oconfig=project.cfg @list ./in/a.spv --out-dir=out -j 1") == 0
    flat = {os.path.basename(place): data for place, data in shaders.items()}
    assert tree("out") == optimized(flat, "--strip-debug")


def test_in_place_and_patterns(shaders):
    before = tree("in")
    assert batch("--strip-debug --in-place in --pattern c.* --pattern A.SPV -j1") == 0
    del shaders["sub/b.spv"]
    assert tree("in") == before | optimized(shaders, "--strip-debug")


def test_an_output_folder_inside_the_source_is_no_input(shaders):
    assert batch("in --out-dir in/out -j1") == batch("in --out-dir in/out -j1") == 0
    assert tree("in/out") == shaders


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in in/sub/a.spv --out-dir out", "in/a.spv and in/sub/a.spv would both be written to"),
        ("in/sub/a.spv in/a.spv --out-dir in", "would both be written to"),
        ("in", "either --out-dir DIR or --in-place"),
        ("in --in-place --out-dir out", "either --out-dir DIR or --in-place"),
        ("in -o out", "-o names one file"),
        ("in --out-dir in/a.spv", "in/a.spv is not a folder"),
        ("--out-dir out", "no source"),
        ("in --pattern *.bin --out-dir out", "found no *.bin in in"),
        ("@absent --out-dir out", "cannot read absent"),
        ("in --strip-debgu --out-dir out", "did you mean --strip-debug?"),
        ("in --outdir out", "did you mean --out-dir?"),
        ("in --out-dir out --timeout 0", "--timeout"),
        ("in --out-dir out -j2 --cluster tcp://127.0.0.1:1", "-j does not apply"),
    ],
)
def test_refusals_come_before_any_work(line, message, capsys):
    shutil.copy("in/sub/b.spv", "in/sub/a.spv")
    before = tree(".")
    assert batch(line) == 1
    assert message in capsys.readouterr().err.replace(os.sep, "/")
    assert tree(".") == before and not os.path.exists("out")


def test_an_output_may_not_replace_another_input(capsys):
    os.renames("in/sub/c.spv", "other/sub/b.spv")
    assert batch("other in/sub/b.spv --out-dir in") == 1
    assert "would be written over another input" in capsys.readouterr().err


def test_bad_files_fail_alone_and_have_records(shaders, capsys):
    for name in ("in/short.spv", "in/short2.spv"):
        Path(name).write_bytes(shaders["a.spv"][:-6])
    shutil.copy("in/a.spv", "in/blocked.spv")
    os.makedirs("out/blocked.spv")
    assert batch("in absent.spv --out-dir out --json --strip-debug") == 1
    expected = optimized(shaders, "--strip-debug")
    assert tree("out") == expected
    out, err = capsys.readouterr()
    report = json.loads(out)
    records = {os.path.basename(record["input"]): record for record in report["files"]}
    assert records["a.spv"] | {"seconds": 0} == {
        "input": os.path.join("in", "a.spv"),
        "output": os.path.join("out", "a.spv"),
        "ok": True,
        "error": None,
        "warnings": [],
        "bytes_before": len(shaders["a.spv"]),
        "bytes_after": len(expected["a.spv"]),
        "seconds": 0,
        "duplicate_of": None,
    }
    failed = {name: record["error"] for name, record in records.items() if not record["ok"]}
    assert list(failed) == ["blocked.spv", "short.spv", "short2.spv", "absent.spv"]
    assert all(name in error and error in err for name, error in failed.items())
    assert (report["summary"]["files"], report["summary"]["failed"]) == (7, 4)
    assert "3 files optimized, 4 failed" in err


def test_what_a_flag_prints_is_headed_by_its_file(capsys):
    assert batch("--stats --verify --strip-debug in/a.spv --out-dir out") == 0
    assert capsys.readouterr().err.startswith("in/a.spv:\npass ")


@posix
def test_identical_inputs_run_once_and_large_ones_first(shaders, faults):
    shutil.copy("in/a.spv", "in/copy.spv")
    add_variant("in/same-size.spv", shaders["a.spv"], 1)
    assert (
        run_command("batch", "in", "--out-dir=out", "-j1", env=faults.environment).returncode == 0
    )
    names = [name for _, _, name in faults.started()]
    assert names == sorted(names, key=os.path.getsize, reverse=True)
    assert sorted(names) == ["in/a.spv", "in/same-size.spv", "in/sub/b.spv", "in/sub/c.spv"]
    assert tree("out") == {name: data for name, data in tree("in").items() if name.endswith("spv")}


@posix
@pytest.mark.parametrize(
    ("name", "reason"),
    [("crash.spv", "the worker died (signal 9)"), ("hang.spv", "not finished after 3 s")],
)
def test_a_crash_or_a_hang_fails_alone(shaders, faults, name, reason):
    add_variant(f"in/{name}", shaders["sub/b.spv"], 1)
    done = run_command("batch", "in", "--out-dir=out", "-j1", "--timeout=3", env=faults.environment)
    assert done.returncode == 1
    assert f"spvopt: error: in/{name}: {reason}\n" in done.stderr.decode()
    assert tree("out") == shaders
    assert not any(is_running(pid) for pid, _, _ in faults.started())


@posix
def test_the_rest_of_a_chunk_survives_a_crash_and_a_hang(shaders, faults):
    os.mkdir("many")
    faulty = {50: "-crash", 51: "-hang", 52: "-crash"}
    for number in range(200):
        add_variant(f"many/{number:03}{faulty.get(number, '')}.spv", shaders["a.spv"], number)
    done = run_command(
        "batch", "many", "--out-dir=out", "-j1", "--timeout=3", env=faults.environment
    )
    assert done.returncode == 1
    inputs = tree("many")
    assert tree("out") == {name: data for name, data in inputs.items() if "-" not in name}
    assert [os.path.basename(name) for _, _, name in faults.started()] == sorted(inputs)


@posix
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [("killpg", "SIGINT", -2), ("kill", "SIGINT", -2), ("kill", "SIGTERM", 143)],
)
def test_an_interrupt_leaves_no_worker_and_no_partial_file(shaders, faults, send, number, status):
    add_variant("in/hang.spv", shaders["sub/b.spv"], 1)
    with start_command(
        "batch", "in", "--out-dir=out", "-j2", env=faults.environment, start_new_session=True
    ) as process:
        wait_until(lambda: len(faults.started()) == 4)
        getattr(os, send)(process.pid, signal.Signals[number])
        assert (process.wait(30), process.stderr.read()) == (status, b"")
    assert tree("out").items() <= shaders.items()
    assert not any(is_running(pid) for pid, _, _ in faults.started())


@posix
def test_a_terminal_gets_a_progress_bar():
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        assert run_command("batch", "in", "--out-dir=out", "-j1", stderr=stderr).returncode == 0
        assert b"#]  3/3" in shown.read(1 << 16)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker ends after its file")
def test_workers_end_with_a_parent_that_is_killed(shaders, faults):
    add_variant("in/hang.spv", shaders["sub/b.spv"], 1)
    with start_command("batch", "in", "--out-dir=out", "-j2", env=faults.environment) as process:
        wait_until(lambda: len(faults.started()) == 4)
        process.kill()
    assert wait_until(lambda: not any(is_running(pid) for pid, _, _ in faults.started()), 20)


@posix
def test_a_batch_works_with_standard_error_closed(shaders):
    line = ["batch", "--stats", "in", "--out-dir=out"]
    result = run_command(*line, stderr=None, preexec_fn=lambda: os.close(2))
    assert (result.returncode, result.stdout, tree("out")) == (0, b"", shaders)


def test_in_place_keeps_the_form_of_each_file(shaders):
    binary = shaders["sub/b.spv"]
    Path("in/source.spv").write_text(spvopt.disassemble(binary))
    assert execute(["batch", "--strip-debug", "in", "--in-place"]) == 0
    stripped = spvopt.optimize(binary, ["--strip-debug"])
    assert Path("in/sub/b.spv").read_bytes() == stripped
    assert (
        Path("in/source.spv").read_text()
        == spvopt.optimize(spvopt.disassemble(binary).encode(), ["--strip-debug", "-S"]).decode()
    )


def test_in_place_puts_no_text_into_binaries(shaders, capsys):
    assert execute(["batch", "-S", "in", "--in-place"]) == 1
    assert "it is a binary, so the format assembly cannot replace it" in capsys.readouterr().err
    assert shaders.items() <= tree("in").items()


def test_a_format_names_the_outputs_and_their_arrays(shaders, capsys):
    Path("in/twin.spv").write_bytes(shaders["a.spv"])
    assert execute(["batch", "--format=header", "--quiet", "in", "--out-dir=out"]) == 0
    headers = tree("out")
    assert sorted(headers) == ["a.h", "sub/b.h", "sub/c.h", "twin.h"]
    assert b" a_spv[]" in headers["a.h"] and b" twin_spv[]" in headers["twin.h"]
    assert capsys.readouterr().err == ""
