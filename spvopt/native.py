"""Imports compiled modules straight from the one library that holds them all.

Left to Python, each would be searched for and loaded from a file of its own, which takes ten times
as long. The build fills in the two marked places; in an interpreted install this does nothing.
"""

from __future__ import annotations

import sys

from spvopt.hints import Any, Final

COMPILED: Final[set[str]] = set()  # the build: names


def _import_directly(name: str) -> None:
    """mypyc turns each import statement here into a call."""
    return  # the build: imports


class Importer:
    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        # That class is ModuleSpec, without the cost of importing importlib.
        spec_class: Any = type(sys.__spec__)
        return spec_class(name, self) if name in COMPILED else None

    def create_module(self, spec: Any) -> Any:
        _import_directly(spec.name)
        module = sys.modules[spec.name]
        spec.origin = module.__file__
        spec.submodule_search_locations = getattr(module, "__path__", None)
        return module

    def exec_module(self, module: object) -> None:
        """It has run already."""


if COMPILED:
    sys.meta_path.insert(0, Importer())
