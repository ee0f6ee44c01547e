"""Compiles the hot modules with mypyc. See docs/building.md."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

sys.path.insert(0, str(Path(__file__).parent))
from build_support.hot import hot_modules

BUILD = Path("build", "spvopt")
# mypyc writes a C file for each module, and each reads a header that declares all of them. Joined
# into this many, they compile in half the time and still spread over the cores.
C_UNITS = 8


def join_sources(library):
    modules = [path for path in library.sources if Path(path).name.startswith("__native_spvopt_")]
    units = [[] for _ in range(C_UNITS)]
    for path in sorted(modules, key=os.path.getsize, reverse=True):
        min(units, key=lambda unit: sum(map(os.path.getsize, unit))).append(path)
    library.sources = [path for path in library.sources if path not in modules]
    for number, unit in enumerate(units):
        joined = BUILD / "c" / f"unit{number}.c"
        joined.write_bytes(b"".join(Path(path).read_bytes() for path in unit))
        library.sources.append(str(joined))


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
        [
            "--follow-imports=silent",
            f"--cache-dir={os.devnull}",
            *map(str, hot_modules(Path()).values()),
        ],
        opt_level="1",
        debug_level="0",
        multi_file=True,
        group_name="spvopt",
        target_dir=str(BUILD / "c"),
    )
    join_sources(built[0])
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
