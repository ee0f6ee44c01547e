"""Removing the functions, variables, constants and types that nothing needs."""

from __future__ import annotations

from spvopt.analysis.calls import is_exported, may_name_function
from spvopt.analysis.locations import is_variable
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import (
    Function,
    Instruction,
    Location,
    claim_scratch,
    release_scratch,
    resolve,
)
from spvopt.ir.debug import GLSL_SET, debug_kind, is_extended, is_non_semantic
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.module import Module
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.dead.interfaces import acts_unreferenced, matters_unused
from spvopt.spec.classes import is_any_constant, is_type
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass
from spvopt.spec.opcodes import Debug, Op
from spvopt.spec.properties import GLSL, has

# What a sweep may remove.
FUNCTIONS: Final = 1
VARIABLES: Final = 2
CONSTANTS: Final = 4
DECLARATIONS: Final = 8  # types, imports, groups, debug information, and unused inputs
EVERYTHING: Final = 15

# Debug information that stands by itself; the rest lives only while something refers to it.
_DEBUG_ROOTS: Final = (
    Debug.CompilationUnit, Debug.GlobalVariable, Debug.EntryPoint, Debug.Source,
    Debug.SourceContinued, Debug.BuildIdentifier, Debug.StoragePath, Debug.ImportedEntity,
    Debug.MacroDef, Debug.MacroUndef,
)  # fmt: skip
# These continue the instruction before them, which does not name them.
_CONTINUATIONS: Final = (
    Op.TypeStructContinuedINTEL,
    Op.ConstantCompositeContinuedINTEL,
    Op.SpecConstantCompositeContinuedINTEL,
)


def sweep_functions(module: Module, context: Context) -> bool:
    return sweep_module(module, context, FUNCTIONS)


def sweep_variables(module: Module, context: Context) -> bool:
    return sweep_module(module, context, VARIABLES)


def sweep_constants(module: Module, context: Context) -> bool:
    return sweep_module(module, context, CONSTANTS)


def sweep_module(module: Module, context: Context, kinds: int = EVERYTHING) -> bool:
    if any(inst.op in _CONTINUATIONS for inst in module.globals):
        kinds &= FUNCTIONS | VARIABLES
    live = _Liveness(module, context.options, kinds).mark()
    sections = module.globals + module.imports + module.groups
    dead = [inst for inst in sections if inst.mark != live]
    dead += [function for function in module.functions if function.mark != live]
    if not dead:
        return False
    for inst in dead:
        inst.remove()
    for entry in module.entry_points:
        entry.args = [arg for arg in entry.args if arg.forward is None]
    forget_in_debug_information(module)
    return True


class _Liveness:
    def __init__(self, module: Module, options: PassOptions, kinds: int) -> None:
        self.module = module
        self.options = options
        self.kinds = kinds
        self.live = claim_scratch()
        self.pending: list[Instruction] = []
        self.uses_glsl = False
        self.location: Location | None = None  # the one visited last

    def mark(self) -> int:
        module = self.module
        for entry in module.entry_points:
            for arg in entry.args:
                if not is_variable(arg) or self._stays_in_interface(arg):
                    self._need(arg)
        for inst in (
            module.execution_modes + module.graphs + module.capabilities + module.extensions
        ):
            self._need(inst)
        for inst in module.globals + module.imports:
            if self._is_root(inst):
                self._need(inst)
        for function in module.functions:
            if not self.kinds & FUNCTIONS or is_exported(function):
                self._need(function)
            for inst in function.trailer:
                self._need(inst)
        self._drain()
        for inst in module.globals:
            if inst.op == Op.TypeForwardPointer and inst.args[0].mark == self.live:
                inst.mark = self.live
        for inst in module.imports:
            if self.uses_glsl and inst.literals == GLSL_SET:
                inst.mark = self.live
        for group in module.groups:
            if not self.kinds & DECLARATIONS:
                self._need(group)
        self._drain()
        release_scratch(self.live)
        return self.live

    def _stays_in_interface(self, variable: Instruction) -> bool:
        if self.options.preserve_interface or not self.kinds & DECLARATIONS:
            return True
        return matters_unused(variable)

    def _is_root(self, inst: Instruction) -> bool:
        op, options = inst.op, self.options
        if is_variable(inst):
            if options.preserve_bindings and inst.has(Decoration.Binding):
                return True
            if options.preserve_interface and inst.literals[0] in (
                StorageClass.Input,
                StorageClass.Output,
            ):
                return True
            return (
                not self.kinds & VARIABLES
                or is_exported(inst)
                or acts_unreferenced(inst, self.module)
            )
        if is_any_constant(op) or op == Op.Undef:
            if decoration_value(inst, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
                return True
            if options.preserve_spec_constants and inst.has(Decoration.SpecId):
                return True
            return not self.kinds & CONSTANTS
        if is_type(op) or op == Op.ExtInstImport:
            return not self.kinds & DECLARATIONS
        kind = debug_kind(inst)
        return kind < 0 or kind in _DEBUG_ROOTS or not self.kinds & DECLARATIONS

    def _need(self, inst: Instruction) -> None:
        if inst.mark != self.live:
            inst.mark = self.live
            self.pending.append(inst)

    def _drain(self) -> None:
        while self.pending:
            inst = self.pending.pop()
            self._visit(inst)
            if isinstance(inst, Function):
                self._visit_body(inst)

    def _visit(self, inst: Instruction) -> None:
        self._need(inst.type)
        weak = (
            inst.block is None
            and is_extended(inst)
            and (is_non_semantic(inst) or debug_kind(inst) >= 0)
        )
        for arg in inst.args:
            if arg.block is None and arg.mark != self.live and arg.op != Op.Label:
                if not weak or not (
                    arg.op == Op.Function or (is_variable(arg) and debug_kind(inst) >= 0)
                ):
                    self._need(arg)
        for decoration in inst.decorations:
            for arg in decoration.args:
                self._need(resolve(arg))
            if decoration.group is not None and decoration.group.source.args[0].forward is None:
                self._need(decoration.group.source.args[0])
        if inst.location is not self.location:
            self._visit_location(inst.location)

    def _visit_body(self, function: Function) -> None:
        if self.kinds == FUNCTIONS:  # every global is live anyway
            for block in function.blocks:
                for inst in block.body:
                    if may_name_function(inst.op):
                        self._visit(inst)
            return
        for inst in function.parameters + function.variables:
            self._visit(inst)
        if function.definition is not None:
            self._visit(function.definition)
        for block in function.blocks:
            for inst in block.instructions():
                self._visit(inst)
                if has(inst.op, GLSL):
                    self.uses_glsl = True
            if block.decorations:
                self._visit(block)
            if block.merge is not None:
                self._visit(block.merge)
            for note in block.notes:
                for arg in (note.variable, note.expression, note.value, *note.indexes):
                    arg = resolve(arg)
                    if (
                        arg.block is None
                        and not is_variable(arg)
                        and arg.op != Op.FunctionParameter
                    ):
                        self._need(arg)
                self._visit_location(note.location)

    def _visit_location(self, location: Location | None) -> None:
        self.location = location
        if location is None:
            return
        for inst in (location.scope, location.inlined_at):
            if inst is not None:
                self._need(resolve(inst))
        if location.debug_line is not None:
            self._need(location.debug_line.type)
            for arg in location.debug_line.args:
                self._need(resolve(arg))
