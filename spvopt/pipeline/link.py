"""One round of work on the boundary between two stages."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.locations import has_decoration_within, is_variable
from spvopt.ir.module import Module
from spvopt.passes.finish import finish_module
from spvopt.pipeline.built_ins import remove_unread_built_ins
from spvopt.pipeline.ledger import Ledger
from spvopt.pipeline.matching import check_match
from spvopt.pipeline.packing import pack
from spvopt.pipeline.plan import Plan
from spvopt.pipeline.results import Boundary
from spvopt.pipeline.rewrite import rewrite
from spvopt.pipeline.stages import Stage
from spvopt.pipeline.varyings import Side
from spvopt.spec.enums import Decoration, StorageClass


def passes_through(stage: Stage, module: Module) -> bool:
    """Whether it has inputs that are outputs too, without any code that says so."""
    variables = filter(is_variable, stage.entry_in(module).args)
    return any(has_decoration_within(each, Decoration.PassthroughNV) for each in variables)


class Link:
    """The two modules may be one. Each method returns whether it changed them."""

    def __init__(
        self, producer: Stage, consumer: Stage, warn: Callable[[Stage, str], None]
    ) -> None:
        self.producer = producer
        self.consumer = consumer
        self._warn = warn
        self._ledger: Ledger | None = None

    def trim(self, first: Module, second: Module) -> bool:
        """Stop passing what is unread, constant or passed twice."""
        producer, consumer = self._sides(first, second)
        is_first_round = self._ledger is None
        if self._ledger is None:
            check_match(producer, consumer)
            self._ledger = Ledger(producer, self.consumer)
        plan = Plan(producer, consumer)
        for row in dict.fromkeys(each.row for each in plan.never_written() if is_first_round):
            name = f" ({row.name!r})" if row.name else ""
            self._warn(
                self.consumer,
                f"the {self.consumer.name} stage reads a scalar at location "
                f"{row.slots[0].location}{name} that the {self.producer.name} stage never writes",
            )
        built_ins = remove_unread_built_ins(producer, consumer)
        self._ledger.built_ins += built_ins
        return bool(plan.groups or built_ins) and self._carry_out(plan)

    def pack(self, first: Module, second: Module) -> bool:
        plan = Plan(*self._sides(first, second), moves_all=True)
        return pack(plan) and self._carry_out(plan)

    def boundary(self) -> Boundary:
        assert self._ledger is not None
        return self._ledger.boundary()

    def _sides(self, first: Module, second: Module) -> tuple[Side, Side]:
        return (
            Side(self.producer, first, StorageClass.Output),
            Side(self.consumer, second, StorageClass.Input),
        )

    def _carry_out(self, plan: Plan) -> bool:
        assert self._ledger is not None
        self._ledger.record(plan)
        rewrite(plan)
        finish_module(plan.producer.module)
        finish_module(plan.consumer.module)
        return True
