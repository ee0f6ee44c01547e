"""A SPIR-V optimizer that takes spirv-opt's flags."""

from spvopt import native  # noqa: F401  (first, since it finds the others)
from spvopt.errors import Error, InternalError
from spvopt.hints import TYPE_CHECKING

__all__ = [
    "Error",
    "InternalError",
    "OptimizedPipeline",
    "Validation",
    "Verification",
    "assemble",
    "disassemble",
    "optimize",
    "optimize_pipeline",
    "show",
    "validate",
    "verify",
]
__version__ = "0.2.0"

# Loaded on first use: every start of the command passes through this file.
_HOMES = {
    "assemble": "spvopt.text.assembler",
    "disassemble": "spvopt.text.disassembler",
    "optimize": "spvopt.driver.api",
    "optimize_pipeline": "spvopt.api.pipelines",
    "show": "spvopt.api.listings",
    "validate": "spvopt.api.validity",
    "verify": "spvopt.api.equivalence",
    "Verification": "spvopt.api.equivalence",
    "OptimizedPipeline": "spvopt.pipeline.results",
    "Validation": "spvopt.api.validity",
}

if TYPE_CHECKING:
    from spvopt.api.equivalence import Verification, verify
    from spvopt.api.listings import show
    from spvopt.api.pipelines import optimize_pipeline
    from spvopt.api.validity import Validation, validate
    from spvopt.driver.api import optimize
    from spvopt.pipeline.results import OptimizedPipeline
    from spvopt.text.assembler import assemble
    from spvopt.text.disassembler import disassemble
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'spvopt' has no attribute {name!r}")
        globals()[name] = getattr(__import__(_HOMES[name], fromlist=[name]), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
