"""A SPIR-V optimizer that takes spirv-opt's flags."""

from spvopt.driver.run import optimize
from spvopt.errors import Error, InternalError

__all__ = ["Error", "InternalError", "optimize"]
