"""Runs steps on a module."""

from __future__ import annotations

from collections.abc import Sequence

from spvopt.errors import Error, InternalError
from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.core import Function, edit_count
from spvopt.passes.context import Context
from spvopt.passes.entry import FUNCTION, MODULE, PIPELINE, Pipeline, Step, load
from spvopt.passes.finish import finish_function, finish_module

if TYPE_CHECKING:
    from spvopt.driver.observer import Observer

# After a round that changed less than a fifth of the code, the next gains about half a percent.
_WORTHWHILE_SHARE: Final = 5
_ALWAYS_WORTH_A_ROUND: Final = 2000  # instructions


class Manager:
    def __init__(
        self,
        context: Context,
        observers: Sequence[Observer] = (),
        functions: list[Function] | None = None,
        binary: bytes | None = None,
    ) -> None:
        self.context = context
        self.functions = functions  # the only ones that steps on single functions may change
        self.observers = observers
        self._binary = binary  # what the module was read from
        self._has_changed = False
        # For each function, the steps that have found nothing to do since it last changed.
        self._idle: dict[Function, set[Step]] = {}
        self._edits = 0  # instructions that steps on functions have added, replaced or removed
        self._sizes: dict[Function, int] = {}  # as of each one's last change

    def run(self, steps: Sequence[Step | Pipeline], level: str = "") -> bool:
        """Whether any step changed anything."""
        changed = False
        for step in steps:
            if isinstance(step, Pipeline):
                changed |= self._pipeline(step, level)
            elif step.scope == PIPELINE:
                changed |= self._pipeline(load(step.engine), level or step.name)
            elif self.observers:
                changed |= self._observed(step, level)
            else:
                changed |= self._step(step, level)
        return changed

    def _pipeline(self, pipeline: Pipeline, level: str) -> bool:
        if not pipeline.should_run(self.context.module):
            return False
        if pipeline.if_larger is None:
            changed = self._repeat(pipeline, level)
            if changed:
                self.run(pipeline.then, level)
            return changed
        binary = None if self._has_changed else self._binary
        checkpoint = load("checkpoint:Checkpoint")(self.context.module, binary)
        changed = self._repeat(pipeline, level)
        if changed and checkpoint.is_exceeded(self.context.module):
            undo = Step("undo", MODULE, "checkpoint:restore", (checkpoint,))
            self.run([undo, *pipeline.if_larger], level)
        return changed

    def _repeat(self, pipeline: Pipeline, level: str) -> bool:
        for rounds in range(pipeline.rounds):
            edits = self._edits
            if not self.run(pipeline.steps, level):
                return rounds > 0
            if pipeline.thrifty:
                size = sum([self._size_of(function) for function in self.context.module.functions])
                if (
                    size > _ALWAYS_WORTH_A_ROUND
                    and (self._edits - edits) * _WORTHWHILE_SHARE < size
                ):
                    break
        return True

    def _observed(self, step: Step, level: str) -> bool:
        module, name = self.context.module, _full_name(step, level)
        for observer in self.observers:
            observer.before(name, module)
        changed = self._step(step, level)
        for observer in self.observers:
            observer.after(name, module, changed)
        return changed

    def _step(self, step: Step, level: str) -> bool:
        try:
            changed = step.should_run(self.context.module) and self._apply(step)
        except Error as error:
            raise type(error)(f"{_full_name(step, level)}: {error}") from None
        except Exception as fault:
            name = _full_name(step, level)
            raise InternalError(f"{name} failed: {type(fault).__name__}: {fault}") from fault
        self._has_changed |= changed
        return changed

    def _apply(self, step: Step) -> bool:
        context, engine = self.context, load(step.engine)
        if step.scope != FUNCTION:
            if not engine(context.module, context, *step.settings):
                return False
            for function in context.module.functions:
                function.keep_analyses(step.keeps)
            finish_module(context.module)
            context.globals_changed()
            self._idle.clear()
            self._sizes.clear()
            return True
        changed = False
        for function in self.functions or context.module.bodies():
            idle = self._idle.setdefault(function, set())
            if step in idle:
                continue
            size, departures = self._size_of(function), edit_count()
            if engine(function, context, *step.settings):
                function.keep_analyses(step.keeps)
                finish_function(context.module, function)
                self._sizes[function] = function.size()
                self._edits += edit_count() - departures + max(self._sizes[function] - size, 0)
                idle.clear()
                changed = True
            else:
                idle.add(step)
        return changed

    def _size_of(self, function: Function) -> int:
        if function not in self._sizes:
            self._sizes[function] = function.size()
        return self._sizes[function]


def _full_name(step: Step, level: str) -> str:
    return f"{level}/{step.name}" if level else step.name
