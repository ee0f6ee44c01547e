"""What a pass knows besides the code that it works on."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.permissions import Permissions
from spvopt.ir.float_policy import DEFAULT, STRICT
from spvopt.ir.module import Module
from spvopt.validate.options import ValidatorOptions


class PassOptions:
    """Flags that hold for every pass, wherever they stand on the command line."""

    def __init__(self) -> None:
        self.preserve_bindings = False
        self.preserve_interface = False
        self.preserve_spec_constants = False
        self.strict_float = False
        self.loop_peeling_threshold = 1000
        self.validator = ValidatorOptions()

    @property
    def float_policy(self) -> int:
        return STRICT if self.strict_float else DEFAULT


class Context:
    def __init__(self, module: Module, options: PassOptions) -> None:
        self.module = module
        self.options = options
        self.warnings: list[str] = []
        self._effects: Effects | None = None
        self._permissions: Permissions | None = None

    @property
    def effects(self) -> Effects:
        if self._effects is None:
            self._effects = Effects(self.module)
        return self._effects

    @property
    def permissions(self) -> Permissions:
        if self._permissions is None:
            self._permissions = Permissions(self.module, self.options.strict_float)
        return self._permissions

    def globals_changed(self) -> None:
        self._permissions = None
        self._effects = None

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
