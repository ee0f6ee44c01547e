"""What the build does so that a compiled spvopt starts sooner. See spvopt/native.py."""

import __future__

import marshal
import re
from pathlib import Path

from build_support.hot import archived_modules

NATIVE = Path("spvopt", "native.py")

# Each import that is slow, and one that gives compiled code the same. All stay on their lines.
_FASTER_IMPORTS = {
    r"from __future__ import annotations": "",
    r"from collections\.abc import ((?:(?:Callable|Collection|Itera\w+|Mapping|Sequence)(?:, )?)+)":
        r"from spvopt.hints import \1",
    r"import struct": "import _struct as struct",
}  # fmt: skip


def without_slow_imports(source: str) -> str:
    for slow, fast in _FASTER_IMPORTS.items():
        source = re.sub(f"(?m)^{slow}$", fast, source)
    return source


def filled_importer(names: list[str]) -> str:
    """The text of spvopt/native.py for these compiled modules."""
    source = NATIVE.read_text("utf-8")
    imports = "".join(f"    if name == {name!r}:\n        import {name}\n" for name in names)
    for mark, text in (
        ("set()  # the build: names", f"set({' '.join(names)!r}.split())"),
        ("    return  # the build: imports\n", imports),
    ):
        before, after = source.split(mark)
        source = before + text + after
    return source


def trim_runtime(folder: Path) -> None:
    """Keep the copy of mypyc's runtime in this folder from importing importlib and os."""
    locks, imports = folder / "locks.c", folder / "misc_ops.c"
    locks.write_bytes(locks.read_bytes().replace(b"importlib._bootstrap", b"_frozen_importlib"))
    patched = re.sub(
        rb'(?s)"importlib\.machinery"(.*?)\(machinery, "ModuleSpec"\)',
        rb'"_frozen_importlib_external"\1(PyImport_AddModule("_frozen_importlib"), "ModuleSpec")',
        imports.read_bytes(),
    )
    imports.write_bytes(patched.replace(b'"os.path"', b'"spvopt.system"'))


def bytecode_archive() -> bytes:
    archive = {}
    for name, path in archived_modules(Path()).items():
        source = without_slow_imports(path.read_text("utf-8"))
        code = compile(source, path.as_posix(), "exec", __future__.annotations.compiler_flag)
        archive[name] = path.relative_to("spvopt").as_posix(), marshal.dumps(code)
    return marshal.dumps(archive)
