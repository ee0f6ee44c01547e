"""How far a rewrite may change the result of floating-point arithmetic."""

from spvopt.hints import Final

STRICT: Final = 0  # every bit stays
DEFAULT: Final = 1  # last bits may differ, but no overflow is new and no epsilon is lost
FAST: Final = 2  # all that Vulkan grants
