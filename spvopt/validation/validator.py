"""Checking a module.

One walk in the module's order applies each opcode's rules. An instruction's operands have passed
before it is looked at, so a rule can trust their shape. The few that may name later ids wait for
the end of their function or of the module.
"""

from __future__ import annotations

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error, UnsupportedError
from spvopt.ir.core import NOTHING, Block, Function, Instruction, claim_scratch
from spvopt.ir.debug import debug_kind, is_extended, is_non_semantic
from spvopt.ir.module import Module
from spvopt.ir.stream import Stream
from spvopt.spec.classes import is_type
from spvopt.spec.enums import Capability
from spvopt.spec.environments import version_text
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, has
from spvopt.validation import memory, sections, traits
from spvopt.validation.arithmetic import check_encoded_floats
from spvopt.validation.composites import require_computable, specialized_operation
from spvopt.validation.control import check_control_flow
from spvopt.validation.decorations import check_rounded_uses
from spvopt.validation.entry_points import check_entry_points
from spvopt.validation.facts import Facts, Usage, Violation, require
from spvopt.validation.functions import check_function, check_phi
from spvopt.validation.modes import bar_stages
from spvopt.validation.needs import check_enumerants, check_opcode, has_any
from spvopt.validation.operands import (
    LATER,
    check_operands,
    check_result_type,
    check_stored_only_operands,
    extended_operands_taken,
)
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.rules import Rules, rules_of


def validate(
    stream: Stream, module: Module, options: ValidatorOptions, for_passes: bool = True
) -> None:
    """Raise Error at the first broken rule. `module` is freshly built from `stream`.

    `for_passes` also raises UnsupportedError for a loop that passes spirv-val but has no structure.
    """
    if stream.bound > options.max_id_bound:
        raise Error(f"the id bound, {stream.bound}, is above the limit of {options.max_id_bound}")
    environment = options.target_env
    if stream.version > environment.newest_version:
        raise Error(
            f"the module is SPIR-V {version_text(stream.version)}, but {environment.name} takes "
            f"at most {version_text(environment.newest_version)}"
        )
    NOTHING.slot = 0  # it stands for the type of what has none, so it must have no traits
    try:
        facts = Facts(module, options)
        _Walk(facts).run(stream.instructions)
    except Violation as violation:
        raise Error(_message(stream, violation, options)) from None
    if for_passes and facts.shapeless_loop is not None:
        raise UnsupportedError(_message(stream, facts.shapeless_loop, options))


def validate_binary(data: bytes, options: ValidatorOptions, for_passes: bool = True) -> None:
    stream = read_stream(data)
    validate(stream, module_of(stream, data), options, for_passes)


def _message(stream: Stream, violation: Violation, options: ValidatorOptions) -> str:
    from spvopt.validation.report import message

    return message(stream, violation, options.target_env.is_vulkan)


class _Walk:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.number = claim_scratch()
        self.section = 0
        self.part = sections.BODY
        self.saw_body = False
        self.annotations: list[Instruction] = []
        self.debug_info: list[Instruction] = []

    def run(self, instructions: list[Instruction]) -> None:
        facts = self.facts
        previous = NOTHING
        for inst in instructions:
            sections.check_neighbours(previous, inst)
            self._visit(inst)
            previous = inst
        if facts.has(Capability.GraphARM):
            from spvopt.validation.graphs import check_graphs

            check_graphs(facts, instructions)
        for inst in self.annotations:
            self._apply(inst, rules_of(inst.op))
        if self.debug_info:
            from spvopt.validation.debug_info import check_debug_info

            check_debug_info(facts, self.debug_info)
        if facts.rounded:
            check_rounded_uses(facts)
        entries = check_entry_points(facts)
        if facts.variable_pointers and facts.has_logical_pointers and not facts.relaxed_pointers:
            from spvopt.validation.variable_pointers import check_variable_pointers

            check_variable_pointers(facts)
        if has_any(facts, (Capability.TextureBlockMatchQCOM, Capability.TextureSampleWeightedQCOM)):
            from spvopt.validation.vendors import check_processed_textures

            check_processed_textures(facts)
        if facts.vulkan:
            from spvopt.validation.vulkan import check_for_vulkan

            check_for_vulkan(facts, entries)
        elif facts.options.target_env.name.startswith("opencl"):
            from spvopt.validation.opencl import check_for_opencl

            check_for_opencl(facts)

    def _visit(self, inst: Instruction) -> None:
        facts, op = self.facts, inst.op
        rules = rules_of(op)
        if facts.function is None:
            if rules.section != self.section:
                self.section = sections.section_after(inst, rules.section, self.section)
        elif isinstance(inst, Block):
            self.part = sections.VARIABLES if facts.block is None else sections.PHIS
            facts.block = inst
            return
        elif op == Op.FunctionEnd:
            self._leave(facts.function)
            return
        elif facts.block is not None:
            self.part = sections.part_after(facts, inst, rules.section, self.part)

        if rules.allowed_in != self.number:
            check_opcode(facts, inst)
            rules.allowed_in = self.number
        if rules.enumerants is not None:
            check_enumerants(facts, inst, rules.enumerants)
        if inst.type is not NOTHING:
            check_result_type(inst)
        if self.section < sections.GLOBALS and rules.takes & LATER:
            check_operands(facts, inst, rules.takes)
            self.annotations.append(inst)
        elif is_extended(inst):
            self._extended(inst)
        elif op == Op.SpecConstantOp:
            self._specialized(inst)
        else:
            check_operands(facts, inst, rules.takes)
            self._apply(inst, rules)
            if facts.has_stored_only_types:
                check_stored_only_operands(inst)
            if isinstance(inst, Function):
                self._enter(inst)

    def _apply(self, inst: Instruction, rules: Rules) -> None:
        if self.facts.has_newer_grammar and _involves_new_type(inst):
            self._apply_leniently(inst, rules)
        else:
            self._apply_rules(inst, rules)

    def _apply_leniently(self, inst: Instruction, rules: Rules) -> None:
        """Rules also record facts, so they run even though their verdict does not count."""
        try:
            self._apply_rules(inst, rules)
        except Violation:
            if is_type(inst.op):
                inst.slot = traits.HOLDS_NEW

    def _apply_rules(self, inst: Instruction, rules: Rules) -> None:
        facts = self.facts
        if facts.has_encoded_floats:
            check_encoded_floats(facts, inst)
        if traits.has(inst.type, traits.COOPERATIVE | traits.SIZED_BY_ID):
            from spvopt.validation.cooperative import check_elementwise

            if check_elementwise(facts, inst):
                if rules.signature is not None:
                    rules.signature.check_result(inst)
                return
        if rules.signature is not None:
            rules.signature.check(inst)
        check = rules.check
        if check is not None:
            check(facts, inst)
        if rules.barred:
            bar_stages(facts, inst, rules.barred)
        if rules.makes_pointers != memory.FREELY and traits.has(inst.type, traits.POINTER):
            memory.check_logical_pointer(facts, inst, inst, rules.makes_pointers)
        if rules.takes_pointers != memory.FREELY:
            for arg in inst.args:
                memory.check_logical_pointer(facts, inst, arg, rules.takes_pointers)

    def _extended(self, inst: Instruction) -> None:
        check_operands(self.facts, inst, extended_operands_taken(inst))
        if inst.op == Op.ExtInstWithForwardRefsKHR:
            require(is_non_semantic(inst), inst, "only a non-semantic set can refer forward")
            ahead = any(arg.serial >= inst.serial for arg in inst.args)
            require(ahead, inst, "no operand is a forward reference; use OpExtInst")
        if debug_kind(inst) >= 0:
            self.debug_info.append(inst)
        elif inst.args[0] in self.facts.extended_checks:
            check = self.facts.extended_checks[inst.args[0]]
            check(self.facts, inst)

    def _specialized(self, inst: Instruction) -> None:
        operation = specialized_operation(self.facts, inst)
        rules = rules_of(operation.op)
        check_operands(self.facts, inst, rules.takes)
        require_computable(self.facts, inst, inst.type)
        if has(operation.op, ADDRESS) and not self.facts.strict:
            return
        try:
            self._apply(operation, rules)
        except Violation as violation:
            raise Violation(inst, violation.rule, violation.subject) from None

    def _enter(self, function: Function) -> None:
        facts = self.facts
        check_function(facts, function)
        facts.function = function
        facts.parameters = set(function.parameters)
        facts.usage = facts.usages[function] = Usage()
        if function.blocks:
            self.saw_body = True
            check_control_flow(facts, function)
        else:
            require(not self.saw_body, function, "declarations must come before definitions")

    def _leave(self, function: Function) -> None:
        facts = self.facts
        for block in function.blocks:
            for phi in block.phis:
                check_phi(facts, function, block, phi)
        facts.function = facts.block = None
        facts.usage = Usage()


def _involves_new_type(inst: Instruction) -> bool:
    """What an extension allows for its types is in no grammar."""
    if inst.op in (Op.FunctionCall, Op.Load, Op.Store, Op.ReturnValue):
        return False
    types = [each if is_type(each.op) else each.type for each in [inst.type, *inst.args]]
    return any(traits.has(type, traits.HOLDS_NEW) for type in types)
