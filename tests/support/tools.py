"""Outside programs, which a user may lack but CI must have."""

import os
import shutil
import subprocess

import pytest


def unavailable(reason):
    """Skip the test; with SPVOPT_REQUIRE_TOOLS=1, fail it."""
    if os.environ.get("SPVOPT_REQUIRE_TOOLS") == "1":
        pytest.fail(f"{reason}, and SPVOPT_REQUIRE_TOOLS=1", pytrace=False)
    pytest.skip(reason)


def require_tool(name):
    """The program's path."""
    return shutil.which(name) or unavailable(f"{name} is not installed")


def run_tool(name, *arguments, data=b""):
    """The standard output of a program that must succeed."""
    done = subprocess.run([require_tool(name), *arguments], input=data, capture_output=True)
    assert done.returncode == 0, f"{name}: {done.stderr.decode(errors='replace')}"
    return done.stdout


def spirv_val(binary, *flags):
    """Why spirv-val refuses the module; empty if it accepts it."""
    command = [require_tool("spirv-val"), *flags, "-"]
    done = subprocess.run(command, input=binary, capture_output=True)
    return (done.stderr.decode(errors="replace") or "no message") if done.returncode else ""
