"""--verify: run the input beside the output, and blame the first pass that makes them differ."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.driver.observer import Watcher
from spvopt.errors import Error, InternalError
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, Verdict, compare, load_program
from spvopt.interpret.given import Given, parse_given
from spvopt.ir.float_policy import FAST, STRICT
from spvopt.ir.module import Module

# Passes whose purpose is to change what a module computes, or where it finds its resources. What
# comes before each and what comes after it are checked separately.
CHANGE_BEHAVIOUR: Final = (
    "--set-spec-const-default-value",
    "--specialize",
    "--entry-point",
    "--rename-entry-point",
    "--descriptor-scalar-replacement",
    "--descriptor-array-scalar-replacement",
    "--descriptor-composite-scalar-replacement",
    "--resolve-binding-conflicts",
    "--switch-descriptorset",
    "--struct-packing",
    "--modify-maximal-reconvergence",
    "--convert-relaxed-to-half",
    "--replace-invalid-opcode",
)
# This one keeps the behaviour under the defaults of the specialization constants.
FREEZES_DEFAULTS: Final = "--freeze-spec-const"


class _Stage(NamedTuple):
    name: str  # of the pass that made it
    binary: bytes


class Verify(Watcher):
    """Its value has a line for each flag: empty, `required`, or an input."""

    def start(self) -> None:
        self.stages = [_Stage("", self.original)]
        lines = self.value.split("\n")
        self.is_required = "required" in lines
        # Looked up now, since a pass may strip the names.
        assignments = [line for line in lines if "=" in line]
        self.given = (
            parse_given(load_program(self.original), assignments) if assignments else Given()
        )

    def after(self, name: str, module: Module, changed: bool) -> None:
        if not changed:
            return
        stage, flag = _Stage(name, self.binary()), name.rpartition("/")[2]
        if flag not in (*CHANGE_BEHAVIOUR, FREEZES_DEFAULTS):
            self.stages.append(stage)
            return
        self._check(self.stages)
        if flag == FREEZES_DEFAULTS:
            self._check([self.stages[-1], stage], specialize=False)
        else:
            self.context.warn(f"--verify does not check {flag}, which changes behaviour on purpose")
        self.stages = [stage]

    def finish(self, output: bytes) -> None:
        if len(self.stages) > 1:
            self.stages[-1] = self.stages[-1]._replace(binary=output)
        self._check(self.stages)

    def _check(self, stages: list[_Stage], specialize: bool = True) -> None:
        first, *later = stages
        if not later:
            return

        def verdict_on(stage: _Stage, earlier: Verdict | None = None) -> Verdict:
            policy = self.context.options.float_policy
            return compare(
                first.binary,
                stage.binary,
                seed=(earlier.seed or 0) if earlier else 0,
                strict_float=policy == STRICT,
                specialize=specialize,
                names=("before", "after"),
                fast_math=policy == FAST,
                given=self.given,
                witness=earlier.witness if earlier else None,
            )

        verdict = verdict_on(later[-1])
        if verdict.status == DIFFERENT:
            for stage in later:
                found = verdict if stage is later[-1] else verdict_on(stage, verdict)
                if found.status == DIFFERENT:
                    raise InternalError(f"{stage.name} changed the result: {found.message}")
        if verdict.status == NO_VERDICT:
            if _refusal(later[-1]) and not _refusal(first):
                stage = next(filter(_refusal, later))
                raise InternalError(f"{stage.name} left an invalid module: {_refusal(stage)}")
            if self.is_required:
                raise Error(f"--verify=required has no verdict: {verdict.message}")
            self.context.warn(f"--verify has no verdict: {verdict.message}")


def _refusal(stage: _Stage) -> str:
    try:
        load_program(stage.binary)
    except Error as error:
        return str(error)
    return ""
