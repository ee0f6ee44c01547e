"""Imports the modules of a compiled install, without searching for a file for each.

The compiled ones are in one library, and the bytecode of the few others that every run needs is in
one archive. The build fills in the two marked places; in an interpreted install this does nothing.
"""

import marshal
import sys
from _frozen_importlib import ModuleSpec  # without the cost of importing importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMPILED: "set[str]" = set()  # the build: names


def _import_directly(name: str) -> None:
    """mypyc turns each import statement here into a call."""
    return  # the build: imports


class Importer:
    def __init__(self) -> None:
        self._folder: str = sys.modules["spvopt"].__path__[0]
        with open(f"{self._folder}/bytecode.marshal", "rb") as archive:
            # For each module, its file within the package and its marshalled code.
            self._archived: dict[str, tuple[str, bytes]] = marshal.loads(archive.read())

    def find_spec(self, name: str, path: object, target: object = None) -> "Any":
        loader: Any = self
        return ModuleSpec(name, loader) if name in COMPILED or name in self._archived else None

    def create_module(self, spec: "Any") -> "Any":
        if spec.name in COMPILED:
            _import_directly(spec.name)
            module = sys.modules[spec.name]
            spec.origin = module.__file__
            spec.submodule_search_locations = getattr(module, "__path__", None)
            return module
        spec.origin, spec.has_location = f"{self._folder}/{self._archived[spec.name][0]}", True
        if spec.origin.endswith("/__init__.py"):
            spec.submodule_search_locations = [spec.origin.removesuffix("/__init__.py")]
        return None

    def exec_module(self, module: "Any") -> None:
        if module.__name__ not in COMPILED:  # which have run already
            exec(marshal.loads(self._archived[module.__name__][1]), module.__dict__)


def use_huge_pages() -> None:
    """Only for a process of spvopt's own. See build_support/huge_pages.c."""
    if COMPILED and sys.platform == "linux":
        __import__("spvopt._huge_pages")


if COMPILED:
    sys.meta_path.insert(0, Importer())
