"""Versions of SPIR-V, and the environments that --target-env names."""

from __future__ import annotations

from spvopt.errors import UsageError
from spvopt.hints import Final

MAGIC: Final = 0x07230203
VERSION_1_0: Final = 0x10000
VERSION_1_1: Final = 0x10100
VERSION_1_2: Final = 0x10200
VERSION_1_3: Final = 0x10300
VERSION_1_4: Final = 0x10400
VERSION_1_5: Final = 0x10500
VERSION_1_6: Final = 0x10600
DEFAULT_MAX_ID_BOUND: Final = 0x3FFFFF

# The newest minor version of SPIR-V that each environment takes.
ENVIRONMENTS: Final = {
    "vulkan1.0": 0, "vulkan1.1": 3, "vulkan1.1spv1.4": 4, "vulkan1.2": 5, "vulkan1.3": 6,
    "vulkan1.4": 6,
    "spv1.0": 0, "spv1.1": 1, "spv1.2": 2, "spv1.3": 3, "spv1.4": 4, "spv1.5": 5, "spv1.6": 6,
    "opencl1.2": 0, "opencl1.2embedded": 0, "opencl2.0": 0, "opencl2.0embedded": 0,
    "opencl2.1": 0, "opencl2.1embedded": 0, "opencl2.2": 2, "opencl2.2embedded": 2,
    "opengl4.0": 0, "opengl4.1": 0, "opengl4.2": 0, "opengl4.3": 0, "opengl4.5": 0,
}  # fmt: skip


class Environment:
    def __init__(self, name: str = "spv1.6") -> None:
        if name not in ENVIRONMENTS:
            known = ", ".join(ENVIRONMENTS)
            raise UsageError(f"unknown target environment {name!r}; expected one of {known}")
        self.name = name
        self.newest_version = VERSION_1_0 | ENVIRONMENTS[name] << 8
        self.is_vulkan = name.startswith("vulkan")


def version_text(version: int) -> str:
    return f"{version >> 16}.{version >> 8 & 0xFF}"
