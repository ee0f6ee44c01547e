"""What the rules know about a module, and how they refuse it."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.spec.additions import IN_USE, NO_ADDITIONS
from spvopt.spec.enums import AddressingModel, Capability, MemoryModel
from spvopt.spec.needs import with_implied
from spvopt.spec.strings import unpack_string
from spvopt.validation.options import ValidatorOptions


class Violation(Exception):
    """`inst` breaks a rule. A `{}` in `rule` stands for the name of `subject`.

    A word such as `@None-04634` is Vulkan's VUID for the rule, less `VUID-StandaloneSpirv-`.
    """

    def __init__(self, inst: Instruction, rule: str, subject: Instruction = NOTHING) -> None:
        super().__init__(rule)
        self.inst = inst  # NOTHING for the module as a whole
        self.rule = rule
        self.subject = subject


def require(holds: bool, inst: Instruction, rule: str, subject: Instruction = NOTHING) -> None:
    if not holds:
        raise Violation(inst, rule, subject)


def require_at_most(limit: int, count: int, inst: Instruction, what: str) -> None:
    if count > limit:
        raise Violation(inst, f"there are {count} {what}, and the limit is {limit}")


class StageLimit:
    """An instruction that some execution models may not run."""

    def __init__(self, inst: Instruction, barred: int, rule: str) -> None:
        self.inst = inst
        self.barred = barred  # a union of stages.py's bits
        self.rule = rule


class Usage:
    """What a function's own code asks of the entry points that reach it."""

    def __init__(self) -> None:
        self.variables: dict[Instruction, None] = {}
        self.callees: list[Function] = []
        self.limits: list[StageLimit] = []
        self.barred = 0
        self.output_counts: list[Instruction] = []  # each an OpSetMeshOutputsEXT


_LOGICAL: Final = (AddressingModel.Logical, AddressingModel.PhysicalStorageBuffer64)


class Facts:
    def __init__(self, module: Module, options: ValidatorOptions) -> None:
        self.module = module
        self.options = options
        self.version = module.version
        self.vulkan = options.target_env.is_vulkan
        self.capabilities = with_implied([inst.literals[-1] for inst in module.capabilities])
        self.extensions = {unpack_string(inst.literals) for inst in module.extensions}
        self.shader = Capability.Shader in self.capabilities
        self.kernel = Capability.Kernel in self.capabilities
        self.variable_pointers = Capability.VariablePointersStorageBuffer in self.capabilities
        models = [inst.literals for inst in module.memory_model if len(inst.literals) == 2]
        require(bool(models), NOTHING, "a module needs an OpMemoryModel")
        self.addressing = models[0][0]
        self.vulkan_memory = models[0][1] == MemoryModel.Vulkan
        self.has_logical_pointers = self.addressing in _LOGICAL
        self.strict = options.strict
        self.has_newer_grammar = IN_USE.additions is not NO_ADDITIONS
        self.before_legalization = options.before_hlsl_legalization
        self.relaxed_pointers = options.relax_logical_pointer or self.before_legalization

        self.usages: dict[Function, Usage] = {}
        self.unique_types: set[tuple[int, ...]] = set()
        self.forward_pointers: set[Instruction] = set()
        self.has_stored_only_types = False
        self.has_encoded_floats = False
        self.workgroup_size: Instruction | None = None  # the built-in, which overrides LocalSize
        self.rounded: set[Instruction] = set()  # with an FPRoundingMode, in a shader
        self.decorated: dict[Instruction, None] = {}
        self.extended_checks: dict[Instruction, Check] = {}  # by import
        self.largest_scalars: dict[Instruction, int] = {}  # of arrays and structs, in bytes
        # Storage classes and types that instructions on untyped pointers lay over memory.
        self.viewed_types: dict[tuple[int, Instruction], None] = {}
        self.origins: dict[Instruction, Instruction] = {}  # the variables of pointers to resources
        self.struct_depths: dict[Instruction, int] = {}
        self.allowed_enumerants: set[int] = set()
        self.matching_types: set[tuple[int, int, bool]] = set()
        self.shapeless_loop: Violation | None = None  # one that spirv-val lets through
        # Where the walk is. Outside functions, `usage` is one that nothing reads.
        self.function: Function | None = None
        self.block: Block | None = None
        self.parameters: set[Instruction] = set()
        self.usage = Usage()

    def has(self, capability: int) -> bool:
        """Whether it is declared, or implied by one that is."""
        return capability in self.capabilities

    def call_tree(self, roots: list[Function]) -> list[Function]:
        """Once the walk has ended."""
        found = dict.fromkeys(roots)
        pending = list(found)
        for function in pending:
            for callee in self.usages[function].callees:
                if callee not in found:
                    found[callee] = None
                    pending.append(callee)
        return pending

    def bar_stages(self, inst: Instruction, barred: int, rule: str) -> None:
        """No entry point of these stages may reach the current function."""
        usage = self.usage
        if barred & ~usage.barred:
            usage.barred |= barred
            usage.limits.append(StageLimit(inst, barred, rule))


Check = Callable[[Facts, Instruction], None]


def by_opcode(*rows: tuple[Check, list[int]]) -> dict[int, Check]:
    return {op: check for check, opcodes in rows for op in opcodes}
