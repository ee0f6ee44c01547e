"""Running one module on given inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from spvopt.interpret.compare import load_program
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.machine import execute
from spvopt.interpret.stages import DISCARD
from spvopt.interpret.state import PUSH_CONSTANTS, STEP_LIMIT, Conduct, Execution
from spvopt.spec.enums import BuiltIn


@dataclass(frozen=True)
class Outcome:
    # By set and binding, the 32-bit words of each given buffer; None where one is undefined.
    buffers: dict[tuple[int, int], list[int | None]]
    outputs: dict[tuple[int, int], int | None]  # the bits, by location and component
    discarded: bool
    # Each kind of access that went out of bounds. Such a read is undefined; a write is dropped.
    out_of_bounds: list[str]


class Runner:
    """The first entry point of a binary. Raises Error if it is invalid or cannot run."""

    def __init__(self, binary: bytes) -> None:
        self._program = load_program(binary)

    def run(
        self,
        buffers: Mapping[tuple[int, int], Sequence[int]],
        push_constants: Sequence[int] = (),
        spec_constants: Mapping[int, int] | None = None,
        built_ins: Mapping[int, Sequence[int]] | None = None,
        seed: int = 0,
        step_limit: int = STEP_LIMIT,
    ) -> Outcome:
        """One workgroup, or one invocation of another stage.

        Buffers are given as 32-bit words, and a runtime array ends with its buffer. Whatever is
        not given is drawn from `seed`, but specialization constants keep their defaults.
        """
        inputs = Inputs(seed)
        inputs.aliased = False
        inputs.spec_constants = spec_constants or {}
        alone = {
            BuiltIn.WorkgroupId: (0, 0, 0),
            BuiltIn.NumWorkgroups: (1, 1, 1),
            BuiltIn.SubgroupSize: (8,),
        }
        inputs.built_ins = {**alone, **(built_ins or {})}
        for key, words in [*buffers.items(), (PUSH_CONSTANTS, push_constants)]:
            contents = b"".join((word & 0xFFFFFFFF).to_bytes(4, "little") for word in words)
            inputs.give_buffer(key, contents)
        entry = self._program.entries[0]
        conduct = Conduct(step_limit, entry.cooperates, whole_group=True, survives_bad_writes=True)
        execution = Execution(self._program, entry, inputs, conduct)
        execute(execution)
        return Outcome(
            {key: _words(execution, key, words) for key, words in buffers.items()},
            _outputs(execution),
            DISCARD in execution.events[0],
            list(execution.bad_accesses),
        )


def _words(execution: Execution, key: tuple[int, int], given: Sequence[int]) -> list[int | None]:
    words: list[int | None] = [word & 0xFFFFFFFF for word in given]
    region = execution.visible.get(key)
    for address, byte in region.cells.items() if region else ():
        index, shift = address // 4, address % 4 * 8
        if index < len(words) and (word := words[index]) is not None:
            words[index] = None if byte < 0 else word & ~(0xFF << shift) | byte << shift
    return words


def _outputs(execution: Execution) -> dict[tuple[int, int], int | None]:
    region = execution.visible.get(("outputs", 0))
    cells = {address: region.cells[address] for address in region.written} if region else {}
    return {divmod(address, 4): None if bits < 0 else bits for address, bits in cells.items()}
