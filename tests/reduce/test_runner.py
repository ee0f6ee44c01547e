"""The workers that run tests side by side."""

import pytest

import spvopt
from spvopt.reduce.judges import Script
from spvopt.reduce.runner import Runner

CANDIDATES = [b"a", b"b", b"c", b"yes", b"d"]


def first_interesting(tmp_path, script):
    judge = Script(["sh", "-c", f'{script}; grep -q yes "$0"'])
    runner = Runner(judge, 2, 30, None, str(tmp_path / "step"), lambda: None)
    try:
        return runner.first_interesting(iter(CANDIDATES))
    finally:
        runner.close()


def test_a_killed_worker_is_replaced_and_its_test_repeated(tmp_path):
    once = f'grep -q yes "$0" && mkdir {tmp_path}/killed && kill -9 $PPID'
    assert first_interesting(tmp_path, once) == 3
    assert (tmp_path / "killed").exists()


def test_a_worker_that_is_always_killed_ends_the_reduction(tmp_path):
    with pytest.raises(spvopt.Error, match="killed twice"):
        first_interesting(tmp_path, "kill -9 $PPID")
