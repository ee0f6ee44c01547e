"""--pack-varyings: the fewest locations, from 0 up."""

from __future__ import annotations

from collections.abc import Hashable

from spvopt.pipeline.parts import COMPONENTS, Slot
from spvopt.pipeline.plan import Piece, Plan


def pack(plan: Plan) -> bool:
    """Join and move the plan's pieces, unless that saves nothing.

    Scalars that share a location become lanes of one vector, since neither WebGPU nor OpenGL ES has
    the Component decoration.
    """
    staying = [varying for group in plan.staying for varying in group.outputs + group.inputs]
    if any(varying.has_open_length for varying in staying):
        return False
    kinds: dict[Hashable, list[Piece]] = {}
    for piece in plan.pieces:
        if not piece.wholes:
            shown = next((slot for slot in piece.slots if slot in plan.read), piece.slots[0])
            kinds.setdefault(plan.kind_of(shown), []).append(piece)
    pieces = [Piece(p.slots, p.start, p.stride, p.wholes) for p in plan.pieces if p.wholes]
    pieces += [piece for alike in kinds.values() for piece in _joined(alike)]
    fixed = {slot.location for varying in staying for slot in varying.root.slots}
    taken, first_free = set(fixed), 0
    for piece in sorted(pieces, key=lambda piece: piece.slots[0]):
        slots = piece.new_slots()
        length, start = slots[-1].location - slots[0].location + 1, first_free
        while not taken.isdisjoint(range(start, start + length)):
            start += 1
        piece.start = piece.start._replace(location=start)
        taken.update(range(start, start + length))
        while first_free in taken:
            first_free += 1
    before = fixed | {slot.location for piece in plan.pieces for slot in piece.new_slots()}
    if _cost(taken) >= _cost(before):
        return False
    plan.pieces = pieces
    return True


def _cost(locations: set[int]) -> tuple[int, int]:
    return len(locations), max(locations, default=0)


def _joined(pieces: list[Piece]) -> list[Piece]:
    """First fit, widest first. Vectors are cut only if that saves a location."""
    stride = pieces[0].stride
    room = COMPONENTS // stride
    rows: list[list[Slot]] = []
    unfilled: list[list[Slot]] = []
    runs = [run for piece in pieces for run in _cut(piece.slots, room)]
    for run in sorted(runs, key=len, reverse=True):
        row = next((row for row in unfilled if len(row) + len(run) <= room), None)
        if row is None:
            row = []
            rows.append(row)
            unfilled.append(row)
        row += run
        if len(row) == room:
            unfilled.remove(row)
    tight = _cut([slot for row in unfilled for slot in row], room)
    if len(tight) < len(unfilled):
        rows = [row for row in rows if len(row) == room] + tight
    return [Piece(row, Slot(row[0].patch, 0, 0), stride) for row in rows]


def _cut(slots: list[Slot], length: int) -> list[list[Slot]]:
    return [slots[start : start + length] for start in range(0, len(slots), length)]
