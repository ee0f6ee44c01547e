"""What a pass knows besides the code that it works on."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.permissions import Permissions, float_demands
from spvopt.analysis.sensitivity import Sensitivity, withheld_across_calls
from spvopt.ir.core import Function
from spvopt.ir.float_policy import DEFAULT, FAST, STRICT
from spvopt.ir.module import Module
from spvopt.validation.options import ValidatorOptions


class PassOptions:
    """Flags that hold for every pass, wherever they stand on the command line."""

    def __init__(self) -> None:
        self.preserve_bindings = False
        self.preserve_interface = False
        self.preserve_spec_constants = False
        self.keep_interface_names = False
        # The flags that skip a name which the module lacks, since another module has it.
        self.may_lack_names: tuple[str, ...] = ()
        self.strict_float = False
        self.fast_math = False
        self.loop_peeling_threshold = 1000
        self.unroll_limit = 1000
        self.validator = ValidatorOptions()

    @property
    def float_policy(self) -> int:
        return STRICT if self.strict_float else FAST if self.fast_math else DEFAULT


class Context:
    def __init__(self, module: Module, options: PassOptions, name: str = "") -> None:
        self.module = module
        self.name = name  # of its file, if it has one
        self.options = options
        self.warnings: list[str] = []
        self._effects: Effects | None = None
        self._float_demands: dict[Function, int] = {}
        self._permissions: dict[int, Permissions] = {}
        self._withheld_across_calls = -1

    @property
    def effects(self) -> Effects:
        if self._effects is None:
            self._effects = Effects(self.module)
        return self._effects

    def permissions(self, function: Function) -> Permissions:
        if function not in self._float_demands:
            self._float_demands = float_demands(self.module)
        demands = self._float_demands[function]
        if demands not in self._permissions:
            self._permissions[demands] = Permissions(
                self.module, self.options.float_policy, demands
            )
        return self._permissions[demands]

    def sensitivity(self, function: Function) -> Sensitivity:
        if len(self.module.functions) == 1:
            return Sensitivity(function, 0)
        if self._withheld_across_calls < 0:
            self._withheld_across_calls = withheld_across_calls(self.module)
        return Sensitivity(function, self._withheld_across_calls)

    def globals_changed(self) -> None:
        self._withheld_across_calls = -1
        self._float_demands, self._permissions = {}, {}
        self._effects = None

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
