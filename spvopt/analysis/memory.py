"""What a pointer points into, and how that memory behaves."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, nested_types, pointee_of, storage_of
from spvopt.spec.enums import BuiltIn, Decoration, ExecutionModel, MemoryAccess, StorageClass
from spvopt.spec.opcodes import Op

# How memory behaves, from the tamest up.
READ_ONLY: Final = 0  # nothing writes it while the shader runs
ORDINARY: Final = 1  # it changes only by this invocation's writes, or across a barrier
COHERENT: Final = 2  # others may write it or read it at any time
VOLATILE: Final = 3  # every access is an effect of its own

_PLAIN_ACCESS: Final = MemoryAccess.Aligned | MemoryAccess.Nontemporal
READ_ONLY_STORAGE: Final = (
    StorageClass.UniformConstant,
    StorageClass.Input,
    StorageClass.PushConstant,
    StorageClass.ShaderRecordBufferKHR,
)
# These change when a ray stage's invocations are regrouped, decorated Volatile or not.
_RAY_STAGE_BUILT_INS: Final = (
    BuiltIn.RayTmaxKHR, BuiltIn.SMIDNV, BuiltIn.WarpIDNV, BuiltIn.SubgroupSize,
    BuiltIn.SubgroupLocalInvocationId, BuiltIn.SubgroupEqMask, BuiltIn.SubgroupGeMask,
    BuiltIn.SubgroupGtMask, BuiltIn.SubgroupLeMask, BuiltIn.SubgroupLtMask,
)  # fmt: skip


def is_variable(inst: Instruction) -> bool:
    return inst.op in (Op.Variable, Op.UntypedVariableKHR)


def root_of(pointer: Instruction) -> Instruction:
    """The variable that a pointer leads into, or the first value whose origin is unknown."""
    while True:
        op = pointer.op
        if op in (Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject, Op.PtrAccessChain,
                  Op.InBoundsPtrAccessChain, Op.RawAccessChainNV):  # fmt: skip
            pointer = pointer.args[0]
        elif op in (Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR,
                    Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR):  # fmt: skip
            pointer = pointer.args[1]
        else:
            return pointer


def data_type_of(variable: Instruction) -> Instruction:
    """What a variable holds; NOTHING if it is untyped and does not say."""
    if variable.op == Op.UntypedVariableKHR and variable.args:
        return variable.args[0]
    return pointee_of(variable.type)


def is_plain_access(inst: Instruction) -> bool:
    """Whether a load's or store's memory operands leave it free to be merged or removed."""
    return not inst.literals or not inst.literals[0] & ~_PLAIN_ACCESS


def _passes_misdeclared_pointer(module: Module) -> bool:
    """Before legalization, a parameter may claim another storage class than its argument's."""
    if not any(is_pointer(p.type) for function in module.functions for p in function.parameters):
        return False
    return any(
        storage_of(root_of(argument).type) != storage_of(parameter.type)
        for parameter, argument in CallGraph(module).passed_values()
        if is_pointer(parameter.type)
    )


class Memory:
    """Classifies the memory of one module, until its globals or decorations change."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._of_root: dict[Instruction, int] = {}
        self._of_storage: dict[int, int] = {}
        self._has_ray_stage = any(
            ExecutionModel.RayGenerationKHR <= entry.literals[0] <= ExecutionModel.CallableKHR
            for entry in module.entry_points
        )
        self._has_misdeclared_pointer = _passes_misdeclared_pointer(module)

    def may_be_anywhere(self, root: Instruction) -> bool:
        """Whether the storage class in its type cannot be trusted."""
        return self._has_misdeclared_pointer and not is_variable(root)

    def behaviour(self, pointer: Instruction) -> int:
        """READ_ONLY, ORDINARY, COHERENT or VOLATILE."""
        root = root_of(pointer)
        if not is_pointer(root.type):
            return VOLATILE
        anywhere = self.may_be_anywhere(root)
        if storage_of(root.type) == StorageClass.Function and not (root.decorations or anywhere):
            return ORDINARY
        behaviour = self._of_root.get(root)
        if behaviour is None:
            behaviour = self._declared(root)
            if anywhere:
                behaviour = max(behaviour, COHERENT, *self._worst_by_storage().values())
            elif not is_variable(root):
                worst = self._worst_by_storage().get(storage_of(root.type), ORDINARY)
                behaviour = max(behaviour, worst)
            self._of_root[root] = behaviour
        return behaviour

    def _worst_by_storage(self) -> dict[int, int]:
        """A pointer of unknown origin may lead into any variable of its storage class."""
        if not self._of_storage:
            for inst in self._module.globals:
                if is_variable(inst):
                    worst = self._of_storage.get(inst.literals[0], READ_ONLY)
                    self._of_storage[inst.literals[0]] = max(worst, self._declared(inst))
        return self._of_storage

    def _declared(self, root: Instruction) -> int:
        kinds = {
            d.kind for inst in [root, *nested_types(data_type_of(root))] for d in inst.decorations
        }
        if Decoration.Volatile in kinds:
            return VOLATILE
        built_in = decoration_value(root, Decoration.BuiltIn)
        if built_in == BuiltIn.HelperInvocation or (
            self._has_ray_stage and built_in in _RAY_STAGE_BUILT_INS
        ):
            return COHERENT
        storage = storage_of(root.type)
        if storage in READ_ONLY_STORAGE:
            return READ_ONLY
        if storage == StorageClass.Uniform and Decoration.BufferBlock not in kinds:
            return READ_ONLY
        return COHERENT if Decoration.Coherent in kinds else ORDINARY
