"""Pairing a stage's outputs with the inputs of the next."""

from __future__ import annotations

from typing import NamedTuple

from spvopt.errors import Error
from spvopt.pipeline.parts import Part, Slot
from spvopt.pipeline.varyings import Side, Varying
from spvopt.reflection import type_name
from spvopt.spec.enums import Decoration


class Group(NamedTuple):
    """Varyings that overlap, and so change together. Mostly one output and one input."""

    outputs: list[Varying]
    inputs: list[Varying]

    def slots(self) -> list[Slot]:
        return [slot for varying in self.outputs for slot in varying.root.slots]


def check_match(producer: Side, consumer: Side) -> None:
    """Each scalar of an input that is used needs an output of its type.

    As under VK_KHR_maintenance4, an output may have more lanes than its input.
    """
    for slot, (varying, wanted) in consumer.scalars.items():
        if not varying.is_used or (varying.has_open_length and slot != varying.root.slots[0]):
            continue
        given = producer.scalars[slot][1] if slot in producer.scalars else None
        if given is None or _kind(given) != _kind(wanted):
            nearby = [s for at, (_, s) in producer.scalars.items() if at.location == slot.location]
            given = given or next(iter(nearby), None)
            files = " and ".join(dict.fromkeys([producer.stage.path, consumer.stage.path]))
            place = f", component {slot.component}" if wanted.row.slots[0].component else ""
            raise Error(
                f"{files}: the stages do not match at location {slot.location}{place}: "
                f"the {producer.stage.name} stage writes {_describe(given)}, "
                f"but the {consumer.stage.name} stage reads {_describe(wanted)}"
            )


def _kind(scalar: Part) -> tuple[object, ...]:
    return scalar.type.op, scalar.type.literals


def _describe(scalar: Part | None) -> str:
    if scalar is None:
        return "nothing"
    text = type_name(scalar.row.type) + (f" {scalar.name!r}" if scalar.name else "")
    return f"{text} per patch" if scalar.has(Decoration.Patch) else text


def find_groups(producer: Side, consumer: Side) -> list[Group]:
    """An input that is neither used nor pinned is a group by itself."""
    neighbours: dict[Varying, dict[Varying, None]] = {
        varying: {} for varying in producer.varyings + consumer.varyings
    }
    for slot, (reader, _) in consumer.scalars.items():
        if slot in producer.scalars and (reader.is_used or reader.is_pinned):
            writer = producer.scalars[slot][0]
            neighbours[reader][writer] = neighbours[writer][reader] = None
    outputs = set(producer.varyings)
    groups: list[Group] = []
    for first in list(neighbours):
        group, pending = Group([], []), [first]
        while pending:
            varying = pending.pop()
            if varying in neighbours:
                (group.outputs if varying in outputs else group.inputs).append(varying)
                pending += neighbours.pop(varying)
        if group.outputs or group.inputs:
            groups.append(group)
    return groups
