"""The shape of the source tree."""

import ast
import runpy
from collections import Counter

from support.modules import ROOT

# A package imports only those before it.
LAYERS = [
    "errors", "hints", "native", "system", "spec", "ir", "binary", "text", "evaluate", "analysis",
    "validation", "interpret", "rules", "passes", "reflection", "listing", "driver", "batch",
    "pipeline", "variants", "reduce", "api", "cli", "glslc", "resident", "launcher",
]  # fmt: skip


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("spvopt."))


def test_packages_import_only_earlier_ones():
    violations = []
    for path in sorted((ROOT / "spvopt").rglob("*.py")):
        package = path.relative_to(ROOT / "spvopt").parts[0].removesuffix(".py")
        if not package.startswith("__"):
            later = LAYERS[LAYERS.index(package) + 1 :]
            violations += [(path, name) for name in imported_packages(path) if name in later]
    assert violations == []


def test_generated_tables_are_fresh():
    rendered = runpy.run_path(str(ROOT / "grammar" / "generate.py"))["render"]()
    stale = [path.name for path, text in rendered.items() if path.read_text("utf-8") != text]
    assert rendered
    assert stale == [], "run python grammar/generate.py"


def test_no_two_test_files_share_a_name():
    """pytest would refuse to collect the whole suite."""
    names = Counter(path.name for path in (ROOT / "tests").rglob("test_*.py"))
    assert [name for name, count in names.items() if count > 1] == []
