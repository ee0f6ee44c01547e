"""A whole module as a listing: its declarations, and then its functions."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import flow_of
from spvopt.analysis.locations import is_variable
from spvopt.ir.annotations import name_of
from spvopt.ir.core import NOTHING, Annotation, Function, Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.listing.control import Structure
from spvopt.listing.folding import Folding
from spvopt.listing.layout import WIDTH, Braces, Suite, lines_of, packed
from spvopt.listing.names import Names, identifier
from spvopt.listing.operations import expression_of
from spvopt.listing.statements import LONGEST_OPERAND, Statements, declaration
from spvopt.listing.syntax import Expression, quoted
from spvopt.listing.terms import Terms, attribute
from spvopt.spec.classes import is_constant, is_type
from spvopt.spec.environments import version_text
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import Op
from spvopt.text.naming import Numbers


def list_module(module: Module, names: Names | None = None) -> list[str]:
    """The lines for a valid, settled module, which stays as it is."""
    return _Lister(module, names or Names(Numbers(module.bound))).run()


class _Lister:
    def __init__(self, module: Module, names: Names) -> None:
        names.start_module(module)
        self.module = module
        self.names = names
        self.terms = Terms(names)
        self.effects = Effects(module)
        self.aliased: set[Instruction] = set()  # pointer types that are used before they are spelt

    def run(self) -> list[str]:
        module = self.module
        lines = [self._heading()]
        for inst in module.globals + module.graphs:
            if not is_non_semantic(inst) and debug_kind(inst) < 0:
                lines += self._global(inst)
        stages = self._stages()
        after_one_liner = False
        for function in module.functions:
            text = self._function(function, stages.get(function, ""))
            lines += text if after_one_liner and len(text) == 1 else ["", *text]
            after_one_liner = len(text) == 1
        return lines

    def _heading(self) -> str:
        module = self.module
        parts = [
            " ".join(word for inst in module.memory_model for word in self.terms.operands(inst)),
            ", ".join(self.terms.operands(inst)[-1] for inst in module.capabilities),
            ", ".join(self.terms.operands(inst)[-1][1:-1] for inst in module.extensions),
        ]
        return "; ".join([f"// SPIR-V {version_text(module.version)}", *filter(None, parts)])

    def _global(self, inst: Instruction) -> list[str]:
        """Its declaration; none for a type or a constant that is spelt out where it is used."""
        terms = self.terms
        if inst.op == Op.TypeStruct:
            return self._struct(inst)
        if inst.op == Op.TypeForwardPointer:
            self._forward_pointer(inst.args[0])
            return []
        if is_variable(inst):
            return [declaration(inst, terms)]
        if not layout_of(inst.op).has_result:
            return [f"{expression_of(inst, terms).text};"]
        if is_type(inst.op):
            text = terms.attributes(inst) + terms.type(inst)
            too_long = len(text) > LONGEST_OPERAND and inst.op != Op.TypeFunction
            if too_long or inst in self.aliased:
                return [f"alias {self.names.of(inst)} = {text};"]
            terms.inline[inst] = Expression(text)
            return []
        value = expression_of(inst, terms)
        derived = inst.op in (Op.SpecConstantOp, Op.SpecConstantComposite)
        fixed = is_constant(inst.op) or inst.op == Op.Undef
        anonymous = not (inst.decorations or name_of(inst))
        if (fixed or derived) and anonymous and len(value.text) <= LONGEST_OPERAND:
            terms.inline[inst] = value
            return []
        keyword = "const" if fixed else "override"
        type = "" if inst.type is NOTHING else f": {terms.text(inst.type)}"
        name = self.names.of(inst)
        return [f"{terms.attributes(inst)}{keyword} {name}{type} = {value.value().text};"]

    def _forward_pointer(self, pointer: Instruction) -> None:
        if all(arg.op == Op.TypeStruct for arg in pointer.args):
            self.terms.inline[pointer] = Expression(self.terms.type(pointer))
        else:
            self.aliased.add(pointer)

    def _struct(self, struct: Instruction) -> list[str]:
        terms = self.terms
        decorations: dict[int, list[Annotation]] = {}
        for decoration in struct.decorations:
            decorations.setdefault(decoration.member, []).append(decoration)
        members = [
            f"{terms.decorations(decorations.get(index, []))}"
            f"{self.names.member(struct, index)}: {terms.text(type)},"
            for index, type in enumerate(struct.args)
        ]
        head = f"{terms.attributes(struct)}struct {self.names.of(struct)}"
        line = f"{head} {{ {' '.join(members).removesuffix(',')} }}"
        if len(line) <= WIDTH:
            return [line]
        # A line to each member pays only where there is something to say about it.
        annotated = len(struct.names) + len(struct.decorations) >= 2 * len(members)
        return lines_of([Braces(head, [*(members if annotated else packed(members))])])

    def _stages(self) -> dict[Instruction, str]:
        """The attributes of each entry point."""
        stages: dict[Instruction, str] = {}
        for entry in self.module.entry_points:
            function = next(arg for arg in entry.args if arg.op == Op.Function)
            stage, _, name = self.terms.operands(entry)[entry.args.index(function) :][:3]
            same = name == quoted(self.names.of(function))
            text = attribute(identifier(stage).removeprefix("GL"), [] if same else [name])
            stages[function] = stages.get(function, "") + text
        for mode in self.module.execution_modes:
            _, name, *operands = self.terms.operands(mode)
            stages[mode.args[0]] = stages.get(mode.args[0], "") + attribute(name, operands)
        return stages

    def _function(self, function: Function, stage: str) -> list[str]:
        terms, names = self.terms, self.names
        name = names.of(function)
        names.start_function(function)
        parameters = ", ".join(
            f"{terms.attributes(each)}{names.of(each)}: {terms.text(each.type)}"
            for each in function.parameters
        )
        controls = terms.operands(function)[0].split("|") if function.literals[0] else []
        head = stage + terms.attributes(function) + "".join(attribute(c, []) for c in controls)
        head += f"fn {name}({parameters})"
        if function.type.op != Op.TypeVoid:
            head += f" -> {terms.text(function.type)}"
        if not function.blocks:
            return [f"{head};"]
        blocks = flow_of(function).order + [block for block in function.blocks if block.index < 0]
        folding = Folding(function, blocks, self.effects)
        declared = {store.args[0] for store in folding.declaring}
        variables = [declaration(v, terms) for v in function.variables if v not in declared]
        statements = Statements(blocks, folding, terms)
        body: Suite = [*packed(variables), *Structure(blocks, statements, terms).body]
        return lines_of([Braces(head, body)])
