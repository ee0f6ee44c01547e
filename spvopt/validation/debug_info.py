"""The operands of debug information, in the shader set and in OpenCL.DebugInfo.100."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.spec.classes import is_any_constant
from spvopt.spec.opcodes import Debug, Op
from spvopt.spec.strings import pack_string, unpack_string
from spvopt.validation import traits
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.preamble import set_version
from spvopt.validation.signatures import rows_by_number
from spvopt.validation.traits import is_32_bit_scalar, known_value
from spvopt.validation.variables import is_variable

# An operand is `#`, a number, which the OpenCL set writes as a literal; or `any`; or choices
# joined by `|`, each an opcode, a debug instruction or one of _FAMILIES. `?` and `*` are as in the
# grammar. One that starts with `-` is only in the OpenCL set, and one with `+` only in the other.
_TABLE: Final = """
CompilationUnit: # # Source #
Source: OpString OpString?
SourceContinued: OpString
TypeBasic: OpString OpConstant # +# +#?
TypePointer: type # #
TypeQualifier: type #
TypeArray: type length*
TypeVector: TypeBasic #
TypeMatrix: TypeVector # any
TypeVectorIdEXT: TypeBasic count
TypeCooperativeMatrixKHR: TypeBasic count count count count
Typedef: OpString type Source # # scope
TypeFunction: # type|OpTypeVoid type*
TypeEnum: OpString type Source # # scope any #
TypeComposite: OpString +any Source # # scope OpString OpConstant|InfoNone # member*
TypeMember: OpString type Source # # -TypeComposite OpConstant OpConstant # OpConstant?
TypeInheritance: -TypeComposite -TypeComposite -OpConstant -OpConstant
TypeTemplate: TypeComposite|Function TypeTemplateParameter|TypeTemplateTemplateParameter*
TypeTemplateParameter: OpString type OpConstant|InfoNone Source # #
GlobalVariable: OpString type Source # # scope OpString any # TypeMember?
FunctionDeclaration: OpString TypeFunction Source # # scope OpString #
Function: OpString TypeFunction Source # # scope OpString # # -OpFunction|InfoNone
  FunctionDeclaration?
FunctionDefinition: Function OpFunction
LexicalBlock: Source # # scope OpString?
Scope: scope InlinedAt?
NoScope:
InlinedAt: # scope InlinedAt?
LocalVariable: OpString type Source # # scope # #?
Declare: LocalVariable OpVariable|OpFunctionParameter|+any Expression any*
Value: LocalVariable any Expression any*
Operation: # #*
Expression: Operation*
Line: Source # # # #
NoLine:
BuildIdentifier: OpString #
StoragePath: OpString
EntryPoint: Function CompilationUnit OpString OpString
"""
_FAMILIES: Final = {
    "scope": "CompilationUnit|Function|LexicalBlock|TypeComposite",
    "member": "TypeMember|Function|FunctionDeclaration|TypeInheritance|TypeComposite",
    "length": "OpConstant|OpSpecConstant|OpSpecConstantOp|LocalVariable|GlobalVariable",
    "count": "OpConstant|OpSpecConstant|OpSpecConstantOp",
    "type": "TypeBasic|TypePointer|TypeQualifier|TypeArray|TypeVector|Typedef|TypeFunction|"
    "TypeEnum|TypeComposite|TypeMember|TypeInheritance|TypePtrToMember|TypeTemplate|TypeMatrix|"
    "TypeTemplateParameter|TypeTemplateTemplateParameter|TypeVectorIdEXT|"
    "TypeCooperativeMatrixKHR|InfoNone",
}
_ROWS: Final = rows_by_number(_TABLE, Debug)
_UNSIGNED: Final = 6  # the encoding of a basic type
_UNION: Final = 2  # the tag of a composite
_VARIABLES: Final = (Debug.LocalVariable, Debug.GlobalVariable)
# Where a source, a line and a column start among the operands.
_SOURCE_OPERAND: Final = {
    Debug.LexicalBlock: 1,
    Debug.TypeTemplateParameter: 4,
    **dict.fromkeys([Debug.Typedef, Debug.TypeEnum, Debug.TypeComposite, Debug.TypeMember], 3),
    **dict.fromkeys([*_VARIABLES, Debug.Function, Debug.FunctionDeclaration], 3),
}
_FIRST_SET: Final = pack_string("DebugInfo")


class _Operand:
    def __init__(self, text: str, in_shader_set: bool) -> None:
        self.optional = text[-1] in "?*"
        self.repeats = text[-1] == "*"
        self.choices = [choice for choice in text.strip("+-?*").split("|") if choice != "+any"]
        self.is_number = self.choices == ["#"]
        self.is_free = self.choices == ["any"] or (in_shader_set and "+any" in text)
        self.opcodes: set[int] = set()
        self.kinds: set[int] = set()
        if not self.is_number and not self.is_free:
            for choice in self.choices:
                for name in _FAMILIES.get(choice, choice).split("|"):
                    if name.startswith("Op") and name != "Operation":
                        self.opcodes.add(getattr(Op, name[2:]))
                    else:
                        self.kinds.add(getattr(Debug, name))

    def admits(self, arg: Instruction) -> bool:
        if self.is_number:
            return arg.op == Op.Constant and is_32_bit_scalar(arg.type, traits.UNSIGNED)
        return self.is_free or arg.op in self.opcodes or debug_kind(arg) in self.kinds

    def text(self) -> str:
        if self.is_number:
            return "a 32-bit unsigned constant"
        return " or ".join([_choice_text(choice) for choice in self.choices])


def _choice_text(choice: str) -> str:
    if choice in _FAMILIES:
        return f"a debug {choice}"
    return (
        f"an {choice}" if choice.startswith("Op") and choice != "Operation" else f"a Debug{choice}"
    )


_SIGNATURES: Final[dict[int, list[_Operand]]] = {}


def _signature(kind: int, in_shader_set: bool) -> list[_Operand]:
    key = kind << 1 | in_shader_set
    if key not in _SIGNATURES:
        absent = "-" if in_shader_set else "+#"
        words = [word for word in _ROWS[kind].split() if word[0] not in absent]
        _SIGNATURES[key] = [_Operand(word, in_shader_set) for word in words]
    return _SIGNATURES[key]


def check_debug_info(facts: Facts, instructions: list[Instruction]) -> None:
    for inst in instructions:
        _check_operands(facts, inst)
    sources = _line_lengths(instructions)
    for inst in instructions:
        if is_non_semantic(inst):
            _check_position(inst, sources)


def _check_operands(facts: Facts, inst: Instruction) -> None:
    kind, args = inst.literals[0], inst.args
    if args[0].literals == _FIRST_SET:
        return
    require(inst.type.op == Op.TypeVoid, inst, "the result type must be void")
    in_shader_set = is_non_semantic(inst)
    if inst.op == Op.ExtInst and kind not in (Debug.Function, Debug.TypeComposite):
        for arg in args:
            require(arg.serial < inst.serial, inst, "{} is used before its definition", arg)
    if kind not in _ROWS:
        return
    at = 1
    signature = _signature(kind, in_shader_set)
    if kind == Debug.InlinedAt and len(args) > 4 and not facts.strict:
        signature = signature[:2]  # with surplus operands, spirv-val skips the optional one
    for operand in signature:
        if at == len(args):
            require(operand.optional, inst, "an operand is missing")
            break
        end = len(args) if operand.repeats else at + 1
        while at < end:
            if not operand.admits(args[at]):
                raise Violation(inst, "{} must be " + operand.text(), args[at])
            at += 1
    if kind in (Debug.Declare, Debug.Value) and facts.strict:
        for arg in [args[2], *args[4:]]:
            is_value = arg.type.op not in (Op.Nop, Op.TypeVoid) or debug_kind(arg) == Debug.InfoNone
            require(is_value, inst, "{} is not a value", arg)
    elif kind == Debug.GlobalVariable:
        held = args[8 if in_shader_set else 6]
        fits = is_variable(held) or is_any_constant(held.op) or debug_kind(held) >= 0
        require(fits, inst, "{} must be a variable, a constant or DebugInfoNone", held)
    _check_values(inst, kind, in_shader_set)


def _check_values(inst: Instruction, kind: int, in_shader_set: bool) -> None:
    args = inst.args
    if kind == Debug.TypeVector:
        count = args[2].literals[0] if in_shader_set else inst.literals[1]
        require(1 <= count <= 4, inst, "a vector has from 1 to 4 components")
    elif kind == Debug.TypeMatrix:
        require(1 <= args[2].literals[0] <= 4, inst, "a matrix has from 1 to 4 columns")
    elif kind in (Debug.TypeVectorIdEXT, Debug.TypeCooperativeMatrixKHR):
        require(set_version(args[0]) > 100, inst, "this needs version 101 of its set")
        for arg in args[2:]:
            rule = "{} must be a 32-bit unsigned constant"
            require(is_32_bit_scalar(arg.type, traits.UNSIGNED), inst, rule, arg)
    elif kind == Debug.TypeEnum:
        size = args[7 if in_shader_set else 5]
        require(known_value(size) > 0, inst, "the size, {}, must be a positive constant", size)
    elif kind == Debug.TypeArray:
        for arg in args[2:]:
            if debug_kind(arg) < 0:
                is_count = arg.type.op == Op.TypeInt and (in_shader_set or known_value(arg) > 0)
                require(is_count, inst, "the length, {}, must be a positive integer", arg)
            elif debug_kind(arg) in _VARIABLES and not in_shader_set:
                type = arg.args[2]
                is_count = debug_kind(type) == Debug.TypeBasic and type.literals[1] == _UNSIGNED
                require(is_count, inst, "the length, {}, must be an unsigned integer", arg)
    elif kind == Debug.TypeInheritance and not in_shader_set:
        for arg in args[1:3]:
            require(arg.literals[1] != _UNION, inst, "{} is a union", arg)
    elif kind == Debug.Value:
        for arg in args[4:]:
            is_index = arg.type.op == Op.TypeInt or debug_kind(arg) in _VARIABLES
            require(is_index, inst, "the index {} is not an integer", arg)


def _line_lengths(instructions: list[Instruction]) -> dict[Instruction, list[int]]:
    """For each DebugSource that has a text: in bytes, and with the line ends."""
    texts: dict[Instruction, list[Instruction]] = {}
    parts: list[Instruction] = []
    for inst in instructions:
        if inst.literals[0] == Debug.Source and is_non_semantic(inst):
            parts = texts[inst] = inst.args[2:3]
        elif inst.literals[0] == Debug.SourceContinued and is_non_semantic(inst):
            parts += inst.args[1:2]
    lengths: dict[Instruction, list[int]] = {}
    for source, strings in texts.items():
        text = "".join([unpack_string(string.literals) for string in strings])
        if text:
            lines = text.encode(errors="surrogateescape").split(b"\n")
            lengths[source] = [len(line) + 1 for line in lines]
    return lengths


def _check_position(inst: Instruction, sources: dict[Instruction, list[int]]) -> None:
    kind = inst.literals[0]
    if kind == Debug.Line:
        first, last, start, end = [arg.literals[0] for arg in inst.args[2:6]]
        require(first <= last, inst, "the last line cannot come before the first")
        require(first < last or start <= end, inst, "the last column cannot come before the first")
        source, places = inst.args[1], [(first, start), (last, end)]
        require(first > 0 or source not in sources, inst, "lines are counted from 1")
    elif kind in _SOURCE_OPERAND:
        source, line, column = inst.args[_SOURCE_OPERAND[kind] : _SOURCE_OPERAND[kind] + 3]
        places = [(line.literals[0], column.literals[0])]
    else:
        return
    lengths = sources.get(source, [])
    for number, offset in places if lengths else []:
        if number > len(lengths):
            raise Violation(inst, f"line {number} is past the end of {{}}", source)
        if number and offset > lengths[number - 1]:
            raise Violation(
                inst, f"column {offset} is past the end of line {number} of {{}}", source
            )
