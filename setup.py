"""Compiles the hot modules with mypyc. See docs/building.md."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

# What -O runs, under spvopt/. Each __init__.py stays interpreted.
HOT = """
    spec/layout spec/classes spec/strings ir/* binary/* evaluate/* analysis/* validate/* rules/*
    passes/* passes/calls/* passes/memory/* passes/values/* passes/dead/* passes/control/*
    passes/loops/unroll passes/loops/invariants passes/loops/induction
"""
BUILD = Path("build", "spvopt")


def hot_files():
    found = [path for name in HOT.split() for path in sorted(Path("spvopt").glob(f"{name}.py"))]
    return [str(path) for path in found if path.name != "__init__.py"]


def has_c_compiler():
    from distutils import ccompiler, sysconfig  # setuptools provides these

    compiler = ccompiler.new_compiler()
    sysconfig.customize_compiler(compiler)
    if compiler.compiler_type != "msvc":
        return shutil.which(compiler.compiler_so[0]) is not None
    try:
        compiler.initialize()
    except PlatformError:
        return False
    return True


def extensions():
    # Metadata, source archives and editable installs need no C.
    if not {"bdist_wheel", "build", "build_ext"} & set(sys.argv):
        return []
    # An extension left by an earlier build would be installed, and would shadow its source.
    shutil.rmtree(BUILD, ignore_errors=True)
    if os.environ.get("SPVOPT_PURE") == "1":
        return []
    if not has_c_compiler():
        print("no C compiler: installing spvopt as pure Python", file=sys.stderr)
        return []
    from mypyc.build import mypycify

    built = mypycify(
        ["--follow-imports=silent", f"--cache-dir={os.devnull}", *hot_files()],
        opt_level="1",
        debug_level="0",
        multi_file=True,
        group_name="spvopt",
        target_dir=str(BUILD / "c"),
    )
    for extension in built:
        # A newer C compiler's new warning about generated code is no reason to fail.
        extension.extra_compile_args = [
            flag for flag in extension.extra_compile_args if flag != "-Werror"
        ]
    return built


class BuildInParallel(build_ext):
    """setuptools builds extensions side by side, but here nearly all the C is in one of them."""

    def build_extensions(self):
        compile_all = self.compiler.compile
        with ThreadPoolExecutor(os.cpu_count()) as pool:

            def compile_each(sources, **options):
                largest_first = sorted(sources, key=os.path.getsize, reverse=True)
                jobs = [pool.submit(compile_all, [source], **options) for source in largest_first]
                return [built for job in jobs for built in job.result()]

            self.compiler.compile = compile_each
            self.parallel = True
            super().build_extensions()


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildInParallel},
    options={"build": {"build_base": str(BUILD)}},
)
