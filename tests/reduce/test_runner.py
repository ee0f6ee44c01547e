"""The workers that run tests side by side."""

import signal

from spvopt.reduce.judges import Script
from spvopt.reduce.runner import Runner


def test_an_idle_worker_dies_of_sigterm_without_a_handler(tmp_path):
    """With one, it could miss the signal, and `close` would wait for it forever."""
    runner = Runner(Script(["false"]), 2, 30, None, str(tmp_path / "step"), lambda: None)
    try:
        assert runner.first_interesting(bytes([number]) for number in range(4)) is None
        assert set(runner._pool.map(signal.getsignal, [signal.SIGTERM] * 8)) == {signal.SIG_DFL}
    finally:
        runner.close()
