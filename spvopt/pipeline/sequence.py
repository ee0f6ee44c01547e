"""--verify for a boundary: its two stages run one after the other, before a change and after it.

Such a change moves values and computes nothing, so the results must agree bit for bit.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Final

from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.compare import (
    DEFAULT_COVERAGE,
    DEFAULT_RUNS,
    DIFFERENT,
    NO_VERDICT,
    SAME,
    Verdict,
    load_program,
)
from spvopt.interpret.difference import Mismatch, Place, agree, event_mismatch, written_places
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.interface import Interface, built_in_at, location_address, vertex_at
from spvopt.interpret.layouts import Scalar
from spvopt.interpret.machine import execute
from spvopt.interpret.state import Conduct, Execution
from spvopt.interpret.stops import CannotRunError, StepLimitError, UnsuitableInputsError
from spvopt.ir.core import Block
from spvopt.pipeline.built_ins import PER_VERTEX
from spvopt.pipeline.stages import FRAGMENT, Stage
from spvopt.pipeline.varyings import Side
from spvopt.spec.enums import Decoration, StorageClass

_MOST_RUNS: Final = 256
_STEP_LIMIT: Final = 200_000  # of one run
_STEP_BUDGET: Final = 1_500_000
_CORNERS: Final = 3
_NOT_INTERPOLATED: Final = (Decoration.Flat, Decoration.PerPrimitiveEXT, Decoration.PerVertexKHR)
_OTHER_POINTS: Final = (Decoration.NoPerspective, Decoration.Centroid, Decoration.Sample)

_Vertex = dict[int, int]  # the bits of its outputs, by address


class _Feed(Inputs):
    """Inputs of which those of a stage can come from the stage before it."""

    run: Hashable = None  # tells apart the runs that draw stage inputs of their own
    source: _Chain | None = None

    def scalar(self, key: Hashable, address: Hashable, scalar: Scalar) -> int:
        if not (isinstance(key, tuple) and key[0] == "inputs" and isinstance(address, int)):
            return super().scalar(key, address, scalar)
        bits = None if self.source is None else self.source.passed(address, scalar, key[1])
        return super().scalar((key, self.run), address, scalar) if bits is None else bits


class _Chain:
    """The two stages in one state of the pipeline."""

    def __init__(self, stages: tuple[Stage, Stage], binaries: Sequence[bytes]) -> None:
        self.programs = [load_program(binaries[stage.file]) for stage in stages]
        self.entries = [
            next(entry for entry in program.entries if entry.model == stage.model)
            for stage, program in zip(stages, self.programs, strict=True)
        ]
        self.producer = Side(stages[0], self.programs[0].module, StorageClass.Output)
        self.consumer = Side(stages[1], self.programs[1].module, StorageClass.Input)
        self.is_rasterized = stages[1].model == FRAGMENT
        self._readers = {
            location_address(*slot): scalar for slot, (_, scalar) in self.consumer.scalars.items()
        }
        self._vertices: list[_Vertex] = []

    def run(self, feed: _Feed, conducts: Sequence[Conduct]) -> list[Execution]:
        """The runs of the first stage that make a primitive, and then one of the second."""
        runs: list[Execution] = []
        self._vertices, feed.source = [], None
        while len(self._vertices) < _CORNERS and len(runs) < _CORNERS:
            feed.run = len(runs)
            runs.append(self._execute(0, feed, conducts[0]))
            self._vertices += _vertices_of(runs[-1])
            if self.producer.stage.shares_outputs:
                break
        if self.is_rasterized and self._vertices:  # each primitive gets its turn
            turn = feed.seed % len(self._vertices)
            self._vertices = self._vertices[turn:] + self._vertices[:turn]
        if self._vertices:
            feed.run, feed.source = "next", self
            runs.append(self._execute(1, feed, conducts[1]))
        return runs

    def _execute(self, at: int, feed: _Feed, conduct: Conduct) -> Execution:
        execution = Execution(self.programs[at], self.entries[at], feed, conduct)
        execute(execution)
        return execution

    def passed(self, address: int, scalar: Scalar, lane: int) -> int | None:
        """None for a built-in that the first stage does not provide."""
        vertex, address = vertex_at(address)
        corners = [self._vertices[(vertex + at) % len(self._vertices)] for at in range(_CORNERS)]
        if built_in_at(address)[0] >= 0:
            return None if self.is_rasterized else corners[0].get(address)
        bits = [corner.get(address, UNDEFINED) for corner in corners]
        reader, format = self._readers.get(address), scalar.format
        if not self.is_rasterized or reader is None or format is None:
            return bits[0]
        if any(map(reader.has, _NOT_INTERPOLATED)) or len(set(bits)) == 1:
            return bits[0]
        if UNDEFINED in bits:
            return UNDEFINED
        # Each kind of interpolation, and each fragment of a quad, has a point of its own.
        shift = sum(reader.has(kind) << at for at, kind in enumerate(_OTHER_POINTS)) / 32
        second, third = 0.2 + shift + lane % 2 / 64, 0.3 + lane // 2 % 32 / 128
        weights = 1 - second - third, second, third
        return format.encode(sum(w * format.decode(b) for w, b in zip(weights, bits, strict=True)))


def _vertices_of(run: Execution) -> list[_Vertex]:
    """Those of a patch or a mesh by their number; those of other stages as they were made."""
    made = [region for region in run.visible.values() if isinstance(region, Interface)]
    if not run.group.shares_outputs:
        if run.entry.emits_vertices:
            made = [region for region in made if region.key not in _own_outputs(run)]
        return [region.cells for region in made] or [{}] * (not run.entry.emits_vertices)
    vertices: list[_Vertex] = [{} for _ in range(max(run.group.count, _CORNERS))]
    for region in made:
        for address, bits in region.cells.items():
            vertex, rest = vertex_at(address)
            if vertex < len(vertices):
                vertices[vertex][rest] = bits
    return vertices


def _own_outputs(run: Execution) -> list[Hashable]:
    return [values.outputs().key for values in run.invocations]


def compare_boundary(
    stages: tuple[Stage, Stage], before: Sequence[bytes], after: Sequence[bytes]
) -> Verdict:
    try:
        return _search(_Chain(stages, before), _Chain(stages, after))
    except CannotRunError as error:
        return Verdict(NO_VERDICT, str(error))


def _search(old: _Chain, new: _Chain) -> Verdict:
    conducts = [
        Conduct(
            _STEP_LIMIT,
            cooperating=entry.cooperates,
            whole_group=True,
            lanes=64 if entry.has_subgroups else 4 if entry.meetings else 1,
        )
        for entry in old.entries
    ]
    lenient = [
        replace(conduct, step_limit=_STEP_BUDGET, guesses_branches=True) for conduct in conducts
    ]
    numbers = [program.numbers() for program in old.programs]
    integers, floats = numbers[0][0] + numbers[1][0], numbers[0][1] + numbers[1][1]
    wanted = _blocks_at_stake(old, new)
    unreached, runs, steps, obstacle = set(wanted), 0, 0, ""
    for seed in range(_MOST_RUNS):
        if steps > _STEP_BUDGET or (runs >= DEFAULT_RUNS and not unreached):
            break
        feed = _Feed(seed, integers, floats)
        feed.is_coherent = False
        feed.bounded = any(entry.measures_buffers for entry in old.entries)
        try:
            first = old.run(feed, conducts)
        except UnsuitableInputsError as error:
            obstacle = obstacle or str(error)
            steps += _STEP_LIMIT if isinstance(error, StepLimitError) else 0
            continue
        try:
            mismatch = next(_mismatches(old, first, new.run(feed, lenient)), None)
        except UnsuitableInputsError as error:
            mismatch = Mismatch("the behaviour", "defined", f"undefined, since {error}")
        if mismatch is not None:
            lines = f"before: {mismatch.first}\n  after: {mismatch.second}"
            return Verdict(
                DIFFERENT, f"{mismatch.output} differs with seed {seed}\n  {lines}", seed
            )
        runs += 1
        for run in first:
            unreached -= run.reached
            steps += run.steps
    share = 1 - len(unreached) / max(len(wanted), 1)
    if not runs:
        return Verdict(NO_VERDICT, f"the stages ran on no input: {obstacle}")
    message = f"{runs} runs reached {int(share * 100)}% of the blocks that use what changed"
    return Verdict(SAME if share >= DEFAULT_COVERAGE else NO_VERDICT, message, None, runs, share)


def _blocks_at_stake(old: _Chain, new: _Chain) -> set[Block]:
    """Those that access a varying which is gone or has another shape."""
    found: set[Block] = set()
    for side, after in ((old.producer, new.producer), (old.consumer, new.consumer)):
        shapes = {tuple(varying.root.shape()) for varying in after.varyings}
        for varying in side.varyings:
            if tuple(varying.root.shape()) not in shapes:
                found.update(filter(None, [access.inst.block for access in varying.accesses]))
    return found & {block for entry in old.entries for block in entry.blocks if block.reachable}


def _mismatches(old: _Chain, first: list[Execution], second: list[Execution]) -> Iterator[Mismatch]:
    if len(first) != len(second):
        yield Mismatch("the number of runs for a primitive", str(len(first)), str(len(second)))
    captured = {
        location_address(*slot)
        for slot, (varying, _) in old.producer.scalars.items()
        if varying.is_pinned
    }

    def is_seen(place: Place) -> bool:
        """Whether anything but the second stage sees what the first wrote there."""
        if not isinstance(place.region, Interface):
            return True
        address = vertex_at(place.address)[1]
        built_in = built_in_at(address)[0]
        if built_in < 0:
            return address in captured
        return old.is_rasterized or built_in not in PER_VERTEX

    for one, other in zip(first, second, strict=True):
        if mismatch := event_mismatch(one, other):
            yield mismatch
        for place in written_places(one, other):
            if one.entry is old.entries[1] or is_seen(place):
                if not agree(place.scalar, place.bits_in(one), place.bits_in(other), True):
                    yield place.mismatch(one, other)
