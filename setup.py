"""Compiles spvopt, where there is a C compiler. See docs/building.md."""

import os
import shutil
import sys
from pathlib import Path

from setuptools import setup

sys.path.insert(0, str(Path(__file__).parent))
from build_support import library, programs

BUILD = Path("build", "spvopt")


def extensions():
    # Metadata, source archives and editable installs need no C.
    if not {"bdist_wheel", "build", "build_ext"} & set(sys.argv):
        return []
    # An extension left by an earlier build would be installed, and would shadow its source.
    shutil.rmtree(BUILD, ignore_errors=True)
    if os.environ.get("SPVOPT_PURE") == "1":
        return []
    if not programs.has_c_compiler():
        print("no C compiler: installing spvopt as pure Python", file=sys.stderr)
        return []
    return library.extensions(BUILD)


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": library.BuildInParallel, "bdist_wheel": programs.WheelWithPrograms},
    options={"build": {"build_base": str(BUILD)}},
)
