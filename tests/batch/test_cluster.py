"""A real scheduler and real workers, on loopback."""

import importlib.util
import json
import marshal
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.batches import Faults, add_variant, is_running, lay_out_shaders, tree
from support.command import COMMAND, run_command, wait_until
from support.modules import EXAMPLES, TESTS
from support.tools import unavailable

import spvopt
from spvopt.batch import cluster
from spvopt.batch.chunks import chunks_of
from spvopt.batch.plan import Item, Job

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder):
        self.faults = Faults(folder / "faults")
        # Its processes work elsewhere, so the batch's relative paths mean nothing to them.
        self.folder = folder / "elsewhere"
        self.folder.mkdir()
        self.processes = []

    def start(self, *arguments, **variables):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("wb") as output:
            self.processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                    cwd=self.folder,
                    env=self.faults.environment | variables,
                    stdout=output,
                    stderr=output,
                )
            )
        return log

    def start_scheduler(self):
        log = self.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        wait_until(lambda: "Scheduler at" in log.read_text())
        found = self.folder / "scheduler.json"
        wait_until(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def start_worker(self, **variables):
        log = self.start("worker", self.address, "--nthreads", "1", "--no-nanny", **variables)
        wait_until(lambda: "Registered to" in log.read_text())

    def batch(self, *arguments):
        command = [*COMMAND, "batch", "in", "--cluster", self.address, *arguments]
        return subprocess.Popen(
            command, env=self.faults.environment, stderr=subprocess.PIPE, text=True
        )

    def holder(self):
        """The Dask worker that has reached held.spv."""
        started = self.faults.started
        return wait_until(lambda: [parent for _, parent, name in started() if "held" in name])[0]


@pytest.fixture(autouse=True)
def shaders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lay_out_shaders(tmp_path)


@pytest.fixture
def dask(tmp_path):
    if importlib.util.find_spec("distributed") is None:
        unavailable("Dask is not installed: pip install '.[cluster]'")
    running = Cluster(tmp_path)
    try:
        running.start_scheduler()
        yield running
    finally:
        running.faults.release()
        for process in running.processes:
            process.kill()
            process.wait()


def test_a_newer_grammar_travels_to_workers_that_lack_the_file(dask):
    shutil.copy(TESTS / "spec" / "made_up.grammar.json", "new.json")
    text = (
        b"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %1 = OpTypeBool "
    )
    binary = spvopt.optimize(text + b"%2 = OpTypeWidgetACME %1", ["--grammar=new.json"])
    Path("in/new.spv").write_bytes(binary)
    dask.start_worker(SPVOPT_GRAMMAR="missing.json")
    with dask.batch("--grammar=new.json", "--out-dir=out") as batch:
        errors = batch.communicate(timeout=120)[1]
    assert batch.returncode == 0, errors
    assert tree("out")["new.spv"] == binary


def test_variants_are_the_same_on_a_cluster(dask):
    dask.start_worker()
    command = "variants", "-O", EXAMPLES / "uber.frag.spv", "--vary=LIGHTS=1,2,3"
    assert run_command(*command, "--out-dir=here").returncode == 0
    done = run_command(
        *command, "--out-dir=there", "--cluster", dask.address, env=dask.faults.environment
    )
    assert done.returncode == 0, done.stderr
    assert tree("there") == tree("here")
    assert len(dask.faults.started()) == 3


def test_a_batch_survives_a_killed_worker_and_refuses_another_version(dask, shaders):
    for number in range(20):
        add_variant(f"in/{number}.spv", shaders["a.spv"], number + 1)
    add_variant("in/held.spv", shaders["sub/b.spv"], 1)
    good = {name: data for name, data in tree("in").items() if name.endswith(".spv")}
    add_variant("in/crash.spv", shaders["a.spv"], 99)
    dask.start_worker()
    dask.start_worker()
    with dask.batch("--strip-debug", "--out-dir=out") as batch:
        os.kill(dask.holder(), 9)
        dask.faults.release()
        errors = batch.communicate(timeout=120)[1]
    assert batch.returncode == 1
    assert errors.startswith("spvopt: error: in/crash.spv: the worker died (signal 9)\n24 files")
    assert tree("out") == {name: spvopt.optimize(good[name], ["--strip-debug"]) for name in good}

    dask.start_worker(OTHER_SPVOPT_VERSION="0.0.1")
    with dask.batch("--out-dir=refused") as batch:
        assert "has spvopt 0.0.1; this is spvopt" in batch.communicate(timeout=120)[1]
    assert batch.returncode == 1 and not os.path.exists("refused")


def test_a_lost_scheduler_fails_what_is_left(dask, shaders):
    add_variant("in/held.spv", shaders["a.spv"], 1)
    dask.start_worker()
    with dask.batch("--out-dir=out") as batch:
        dask.holder()
        dask.processes[0].kill()
        errors = batch.communicate(timeout=120)[1]
    assert batch.returncode == 1
    assert "in/held.spv: lost the cluster" in errors and "Traceback" not in errors


def test_a_job_ends_with_its_client(dask, shaders):
    dask.start_worker()
    add_variant("in/hang.spv", shaders["sub/b.spv"], 1)
    with dask.batch("--out-dir=out") as client:
        hung = wait_until(lambda: [pid for pid, _, name in dask.faults.started() if "hang" in name])
        client.kill()
    assert wait_until(lambda: not is_running(hung[0]), 30)


def test_without_dask_the_extra_is_named(tmp_path):
    faults = Faults(tmp_path / "faults")
    (tmp_path / "faults" / "dask.py").write_text("raise ImportError")
    done = run_command("batch", "in", "--in-place", "--cluster=127.0.0.1:1", env=faults.environment)
    assert done.returncode == 1 and b"its extra `cluster`" in done.stderr


def test_a_worker_that_joins_late_checks_the_version_itself():
    with pytest.raises(spvopt.Error, match=r"not 0\.0\.1"):
        cluster.optimize_chunk(marshal.dumps(("0.0.1", [], None, [])))


def test_what_is_in_flight_is_bounded():
    jobs = [Job([Item(str(n), "")], size) for n, size in enumerate([70 << 20] + [300 << 10] * 900)]
    chunks = list(chunks_of(jobs, cluster.CHUNK_BYTES, fewest=8))
    assert [job for chunk in chunks for job in chunk] == jobs
    assert {len(chunk) for chunk in chunks[1:]} == {3}
    assert cluster._has_room({}, chunks[0], 1000)
    assert not cluster._has_room({0: chunks[0]}, chunks[1], 1000)
    assert not cluster._has_room(dict(enumerate(chunks[1:5])), chunks[5], 2)
