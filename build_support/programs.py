"""Builds the programs in client/, and puts them in a wheel in place of the installer's scripts."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.errors import PlatformError

# Each program, and whether it hands its work to resident workers.
PROGRAMS = {"spvopt": False, "spvoptc": True, "spvopt-glslc": True}


def new_compiler() -> Any:
    from distutils import ccompiler, sysconfig  # setuptools provides these

    compiler = ccompiler.new_compiler()
    sysconfig.customize_compiler(compiler)
    return compiler


def has_c_compiler() -> bool:
    compiler = new_compiler()
    if compiler.compiler_type != "msvc":
        return shutil.which(compiler.compiler_so[0]) is not None
    try:
        compiler.initialize()
    except PlatformError:
        return False
    return True


def build_programs(folder: Path) -> None:
    # The command for extensions has the user's CC and CFLAGS, and on macOS the architectures.
    compiler = new_compiler().compiler_so
    sources = sorted(Path(__file__).parent.with_name("client").glob("*.c"))
    packages = sysconfig.get_path("purelib", "posix_venv", {"base": ".."})
    folder.mkdir(parents=True, exist_ok=True)
    for name, uses_workers in PROGRAMS.items():
        macros = (
            f'-DPROGRAM="{name}"',
            f"-DUSES_WORKERS={uses_workers:d}",
            f'-DLIBRARY="{packages}"',
        )
        command = [*compiler, "-std=c11", "-g0", *macros, *sources, "-o", folder / name]
        subprocess.run(command, check=True)


class WheelWithPrograms(bdist_wheel):
    def write_wheelfile(self, wheelfile_base: str, *arguments: str) -> None:
        """The last step before the folder is packed."""
        super().write_wheelfile(wheelfile_base, *arguments)
        if self.root_is_pure or sys.platform not in ("linux", "darwin"):
            return
        build_programs(Path(self.bdist_dir, self.data_dir, "scripts"))
        scripts = Path(wheelfile_base, "entry_points.txt")
        lines = scripts.read_text("utf-8").splitlines(keepends=True)
        kept = [line for line in lines if line.partition(" = ")[0] not in PROGRAMS]
        scripts.write_text("".join(kept), "utf-8")
