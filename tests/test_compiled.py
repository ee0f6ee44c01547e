"""What holds only for a compiled install."""

import importlib
import pkgutil
import sys

import pytest

import spvopt
from spvopt.cli.help import version_text


@pytest.mark.skipif("compiled" not in version_text(), reason="this spvopt is interpreted")
def test_no_class_inherits_between_compiled_and_interpreted_code():
    """mypyc accepts both. One fails when it is used; the other, for exceptions, corrupts memory."""

    def is_interpreted(cls):
        return sys.modules[cls.__module__].__file__.endswith(".py")

    pairs = [
        (cls, base)
        for found in pkgutil.walk_packages(spvopt.__path__, "spvopt.")
        for cls in vars(importlib.import_module(found.name)).values()
        if isinstance(cls, type) and cls.__module__ == found.name
        for base in cls.__bases__
        if base.__module__.startswith("spvopt.")
    ]
    assert pairs
    assert [pair for pair in pairs if is_interpreted(pair[0]) != is_interpreted(pair[1])] == []
