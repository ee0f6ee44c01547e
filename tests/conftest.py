"""What all tests share. Helpers are in tests/support: `from support.tools import require_tool`."""

import contextlib
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# tests/ and not the checkout, so that the suite can run on an installed, compiled spvopt.
sys.path.insert(0, str(Path(__file__).parent))
os.environ.setdefault("SPVOPT_CHECK_IR", "1")
os.environ.pop("SPVOPT_GRAMMAR", None)
pytest.register_assert_rewrite("support")

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
# pytest --hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=1000
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--regenerate",
        action="store_true",
        help="rewrite the files of expected output instead of comparing with them",
    )


@pytest.fixture
def regenerate(request):
    return request.config.getoption("--regenerate")


@pytest.fixture
def expect_file(regenerate):
    """`expect_file(path, text)` compares text with a file, which --regenerate rewrites."""

    def expect(path, text):
        __tracebackhide__ = True
        if regenerate:
            path.write_bytes(text.encode(errors="surrogateescape"))
        elif not path.exists():
            pytest.fail(f"{path} is missing: run pytest --regenerate, and read what it writes")
        assert text == path.read_text("utf-8", "surrogateescape"), f"differs from {path}"

    return expect


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """The folder of spvoptc and spvopt-glslc, built with the sanitizers."""
    from support.client import build_client

    return build_client(tmp_path_factory.mktemp("client"))


@pytest.fixture(scope="session")
def shared_pool(client):
    from support.client import Pool

    with contextlib.closing(Pool()) as pool:
        yield pool


@pytest.fixture(params=["spvopt", "spvoptc"])
def both_programs(request, monkeypatch):
    """Runs a test twice, the second time with spvoptc behind all of support/command.py."""
    from support import command

    if request.param == "spvoptc":
        pool = request.getfixturevalue("shared_pool")
        variables = {name: pool.environment[name] for name in ("PYTHONPATH", "XDG_RUNTIME_DIR")}
        monkeypatch.setattr(command, "COMMAND", [request.getfixturevalue("client") / "spvoptc"])
        monkeypatch.setattr(command, "CLIENT_VARIABLES", variables)
