"""A module: its sections and its functions."""

from __future__ import annotations

from collections.abc import Iterator

from spvopt.ir.constants import ConstantTable
from spvopt.ir.core import NOTHING, Function, Instruction, resolve, settled
from spvopt.ir.stream import Stream
from spvopt.ir.types import TypeTable
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import pack_string, unpack_string


class Module:
    """Names and decorations have no section here: they hang on their targets."""

    def __init__(self, header: Stream) -> None:
        self.version = header.version
        self.generator = header.generator
        self.bound = header.bound  # new ids start here
        self.schema = header.schema
        self.capabilities: list[Instruction] = []
        self.extensions: list[Instruction] = []
        self.imports: list[Instruction] = []
        self.memory_model: list[Instruction] = []
        self.entry_points: list[Instruction] = []  # args: the function, then its interface
        self.execution_modes: list[Instruction] = []
        self.sources: list[Instruction] = []  # OpString and the OpSource family
        self.processed: list[Instruction] = []
        self.groups: list[Instruction] = []
        # Types, constants, variables and debug information. Append in any order: when they are
        # written, each moves ahead of the first that needs it.
        self.globals: list[Instruction] = []
        self.functions: list[Function] = []
        self.graphs: list[Instruction] = []  # SPV_ARM_graph's section, which passes leave alone
        self._types: TypeTable | None = None
        self._constants: ConstantTable | None = None

    @property
    def types(self) -> TypeTable:
        if self._types is None:
            self._types = TypeTable(self.globals)
        return self._types

    @property
    def constants(self) -> ConstantTable:
        if self._constants is None:
            self._constants = ConstantTable(self.globals, self.types)
        return self._constants

    def become(self, other: Module) -> None:
        """Take over all that another module of the same header holds."""
        self.bound = other.bound
        self.capabilities, self.extensions = other.capabilities, other.extensions
        self.imports, self.memory_model = other.imports, other.memory_model
        self.entry_points, self.execution_modes = other.entry_points, other.execution_modes
        self.sources, self.processed, self.groups = other.sources, other.processed, other.groups
        self.globals, self.functions, self.graphs = other.globals, other.functions, other.graphs
        self._types = None
        self._constants = None

    def preamble(self) -> list[Instruction]:
        """All that is written before the names."""
        return [
            *self.capabilities,
            *self.extensions,
            *self.imports,
            *self.memory_model,
            *self.entry_points,
            *self.execution_modes,
            *self.sources,
        ]

    def instructions(self) -> list[Instruction]:
        """Everything, in a new list: labels, parameters and merge instructions too."""
        return [inst for run in self.runs() for inst in run]

    def runs(self) -> Iterator[list[Instruction]]:
        """`instructions` a block at a time, so that a walk finds each still in the cache."""
        yield self.preamble() + self.processed + self.groups + self.globals
        for function in self.functions:
            yield [function, *function.parameters, *function.variables]
            for block in function.blocks:
                run = [block, *block.phis, *block.body, block.terminator]
                yield run if block.merge is None else [*run, block.merge]
            yield function.trailer
        yield self.graphs

    def bodies(self) -> list[Function]:
        """The functions that have one."""
        return [function for function in self.functions if function.blocks]

    def is_structured(self) -> bool:
        """Whether its control flow must be structured. In a kernel, merges are only hints."""
        return self.has_capability(Capability.Shader) or not self.has_capability(Capability.Kernel)

    def has_capability(self, capability: int) -> bool:
        """Whether it is declared itself; one that is only implied does not count."""
        return any(inst.literals[-1] == capability for inst in self.capabilities)

    def add_capability(self, capability: int) -> None:
        if not self.has_capability(capability):
            self.capabilities.append(Instruction(Op.Capability, NOTHING, [], (capability,)))

    def has_extension(self, name: str) -> bool:
        return any(unpack_string(inst.literals) == name for inst in self.extensions)

    def add_extension(self, name: str) -> None:
        if not self.has_extension(name):
            self.extensions.append(Instruction(Op.Extension, NOTHING, [], pack_string(name)))

    def add_global(self, inst: Instruction) -> Instruction:
        self.globals.append(inst)
        return inst

    def truncate_globals(self, count: int) -> None:
        """Take back the globals that were added since there were `count`."""
        if len(self.globals) > count:
            del self.globals[count:]
            self._types = None
            self._constants = None

    def settle(self) -> None:
        """Carry out all replacements and removals, and forget what was interned."""
        self.capabilities = settled(self.capabilities)
        self.extensions = settled(self.extensions)
        self.imports = settled(self.imports)
        self.entry_points = settled(self.entry_points)
        self.execution_modes = settled(self.execution_modes)
        self.sources = settled(self.sources)
        self.processed = settled(self.processed)
        self.groups = settled(self.groups)
        retyped = any(
            inst.forward is not None and inst.forward is not NOTHING for inst in self.globals
        )
        self.globals = settled(self.globals)
        self.graphs = settled(self.graphs)
        self.functions = [function for function in self.functions if function.forward is None]
        for function in self.functions:
            function.args[0] = resolve(function.args[0])
            function.parameters = settled(function.parameters)
            function.trailer = settled(function.trailer)
            function.settle()
        if retyped:
            for inst in self.instructions():
                inst.type = resolve(inst.type)
        self._types = None
        self._constants = None
