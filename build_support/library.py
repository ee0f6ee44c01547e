"""Compiles the hot modules with mypyc, into one library.

`python -m build_support.library` only generates the C, to see whether mypyc accepts them.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.build_ext import build_ext

from build_support import startup
from build_support.hot import hot_modules

# mypyc writes a C file for each module, and each reads a header that declares all of them. Joined
# into this many, they compile in half the time and still spread over the cores.
C_UNITS = 8
FAST_PATHS = "build_support/fast_paths.h"


def extensions(folder: Path) -> list[Extension]:
    """The library, the one small module that loads it, and any that are written in C."""
    from mypyc.build import mypycify

    _check_in_import_order()
    modules = hot_modules(Path())
    texts = {
        path: startup.without_slow_imports(path.read_text("utf-8")) for path in modules.values()
    }
    texts[startup.NATIVE] = startup.filled_importer(list(modules))
    arguments = ["--follow-imports=silent", f"--cache-dir={os.devnull}", *map(str, texts)]
    for path, text in texts.items():
        shadow = folder / "python" / path
        shadow.parent.mkdir(parents=True, exist_ok=True)
        shadow.write_text(text, "utf-8")
        arguments += ["--shadow-file", str(path), str(shadow)]

    library, *loaders = mypycify(
        arguments,
        opt_level="2",
        debug_level="0",
        multi_file=True,
        group_name="spvopt",
        target_dir=str(folder / "c"),
    )
    _join_sources(library, folder / "c")
    startup.trim_runtime(folder / "c")
    # A newer C compiler's new warning about generated code is no reason to fail.
    flags = [flag for flag in library.extra_compile_args if flag != "-Werror"]
    if os.name == "posix":
        flags.append("-fvisibility=hidden")  # or every start looks up thousands of symbols
        flags.append("-ffp-contract=off")  # or a fold could round otherwise than in Python
    if sys.platform == "linux":
        flags.append("-fno-plt")  # half the time goes to calls of libpython
    built = [library, *(loader for loader in loaders if loader.name == "spvopt.native")]
    for extension in built:
        extension.extra_compile_args = flags
    if sys.platform == "linux":
        built.append(Extension("spvopt._huge_pages", ["build_support/huge_pages.c"]))
    return built


def _check_in_import_order() -> None:
    """mypyc makes a library's modules one cycle, whose edges weigh as much as real imports.

    A module could then be checked before one whose constants it reads. With the weakest edges
    instead, whatever passes mypy passes here.
    """
    from mypy.build import PRI_MYPY
    from mypyc.codegen.emitmodule import MypycPlugin

    edges = MypycPlugin.get_additional_deps
    MypycPlugin.get_additional_deps = lambda self, file: [
        (PRI_MYPY, name, line) for _, name, line in edges(self, file)
    ]


def _join_sources(library: Extension, folder: Path) -> None:
    modules = [path for path in library.sources if Path(path).name.startswith("__native_spvopt_")]
    units: list[list[str]] = [[] for _ in range(C_UNITS)]
    for path in sorted(modules, key=os.path.getsize, reverse=True):
        min(units, key=lambda unit: sum(map(os.path.getsize, unit))).append(path)
    library.sources = [path for path in library.sources if path not in modules]
    for number, unit in enumerate(units):
        joined = folder / f"unit{number}.c"
        joined.write_bytes(b"".join(Path(path).read_bytes() for path in [FAST_PATHS, *unit]))
        library.sources.append(str(joined))


class BuildInParallel(build_ext):
    """setuptools builds extensions side by side, but here nearly all the C is in one of them."""

    def build_extensions(self) -> None:
        compile_all = self.compiler.compile
        with ThreadPoolExecutor(os.cpu_count()) as pool:

            def compile_each(sources: list[str], **options: Any) -> list[str]:
                largest_first = sorted(sources, key=os.path.getsize, reverse=True)
                jobs = [pool.submit(compile_all, [source], **options) for source in largest_first]
                return [built for job in jobs for built in job.result()]

            self.compiler.compile = compile_each
            super().build_extensions()
        Path(self.build_lib, "spvopt", "bytecode.marshal").write_bytes(startup.bytecode_archive())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        extensions(Path(scratch))
