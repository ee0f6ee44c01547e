"""Writes a module's functions, and knows which values and variables are in scope."""

from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

# The members of each composite type. A type's name is also its id.
MEMBERS = {"vec": ["uint"] * 4, "array": ["uint"] * 4, "record": ["uint", "vec", "array"]}
DATA_TYPES = ["uint", "uint", "vec", "array", "record", "bool"]
BUFFER_WORDS = 16

_DECLARATIONS = """
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec = OpTypeVector %uint 4
%uint_4 = OpConstant %uint 4
%uint_16 = OpConstant %uint 16
%array = OpTypeArray %uint %uint_4
%record = OpTypeStruct %uint %vec %array
%words = OpTypeArray %uint %uint_16
%Buffer = OpTypeStruct %words
%Parameters = OpTypeStruct %uint %uint %vec
"""
_DECORATIONS = """
OpDecorate %words ArrayStride 4
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %Parameters Block
OpMemberDecorate %Parameters 0 Offset 0
OpMemberDecorate %Parameters 1 Offset 4
OpMemberDecorate %Parameters 2 Offset 16
"""


class Pointer(NamedTuple):
    id: str
    type: str
    storage: str


class Callee(NamedTuple):
    id: str
    result: str
    parameters: list[tuple[str, bool]]  # a type, and whether it is passed by pointer
    may_discard: bool


@cache
def _below(count):
    return st.integers(0, count - 1)


class Writer:
    """`%data` and `%twin` are one buffer under two names. `%out` and `%other` are apart."""

    def __init__(self, draw):
        self.draw = draw
        self.version = self.pick(["1.3", "1.0", "1.5"])
        self.is_fragment = self.chance(4)
        self.buffer_storage = "Uniform" if self.version == "1.0" else "StorageBuffer"
        self.capabilities = {"Shader"}
        self.decorations = []
        self.globals = {"%uint_4": None, "%uint_16": None}  # by id, the rest of the line
        self.interface = []
        self.lines = []
        self.callees = []
        self.variables = []  # Pointers in scope
        self.values = []  # pairs of a type and an id, which dominate the current block
        self.block = None  # None after a terminator
        self.breaks = self.continues = None  # the blocks that such statements go to
        self.result = "void"
        self.in_continue = False  # where nothing may return or discard
        self.may_discard = False
        self.budget = 0  # of statements, in this function
        self._locals = []
        self._count = 0
        self._declare_resources()

    # Choices. Each shrinks toward the first option.

    def below(self, count):
        return self.draw(_below(count))

    def pick(self, options):
        return options[self.below(len(options))]

    def chance(self, one_in):
        return self.below(one_in) == one_in - 1

    # Declarations

    def fresh(self, stem="v"):
        self._count += 1
        return f"%{stem}{self._count}"

    def declare(self, id, definition):
        self.globals.setdefault(id, definition)
        return id

    def uint(self, number):
        return self.declare(f"%uint_{number % 2**32}", f"OpConstant %uint {number % 2**32}")

    def pointer_type(self, type, storage):
        return self.declare(f"%{storage}_{type}", f"OpTypePointer {storage} %{type}")

    def global_variable(self, id, type, storage, initializer=""):
        pointer_type = self.pointer_type(type, storage)
        self.interface.append(
            self.declare(id, f"OpVariable {pointer_type} {storage} {initializer}")
        )
        return Pointer(id, type, storage)

    def local(self, type, initializer=""):
        id = self.fresh("local")
        pointer_type = self.pointer_type(type, "Function")
        self._locals.append(f"{id} = OpVariable {pointer_type} Function {initializer}")
        return Pointer(id, type, "Function")

    def _declare_resources(self):
        block = "BufferBlock" if self.version == "1.0" else "Block"
        self.decorations.append(f"OpDecorate %Buffer {block}")
        for id, binding in {
            "%data": 0,
            "%twin": 0,
            "%out": 1,
            "%parameters": 2,
            "%other": 3,
        }.items():
            if id == "%parameters":
                self.global_variable(id, "Parameters", "Uniform")
            else:
                self.global_variable(id, "Buffer", self.buffer_storage)
            self.decorations.append(f"OpDecorate {id} DescriptorSet 0")
            self.decorations.append(f"OpDecorate {id} Binding {binding}")
        if not self.chance(2):
            self.decorations += ["OpDecorate %data Aliased", "OpDecorate %twin Aliased"]

    # Instructions

    def do(self, op, *operands):
        self.lines.append(" ".join([f"Op{op}", *map(str, operands)]))

    def value(self, op, type, *operands, id=None):
        id = id or self.fresh()
        self.lines.append(" ".join([id, "=", f"Op{op}", f"%{type}", *map(str, operands)]))
        self.values.append((type, id))
        return id

    def load(self, pointer):
        return self.value("Load", pointer.type, pointer.id)

    def store(self, pointer, value):
        self.do("Store", pointer.id, value)

    def chain(self, pointer, type, *indexes):
        pointer_type = self.pointer_type(type, pointer.storage)[1:]
        id = self.value("AccessChain", pointer_type, pointer.id, *indexes)
        return Pointer(id, type, pointer.storage)

    def word(self, buffer, index):
        """A pointer to word `index`, an id, of %data, %twin, %out or %other."""
        return self.chain(
            Pointer(buffer, "Buffer", self.buffer_storage), "uint", self.uint(0), index
        )

    # Control flow

    def start(self, label):
        self.lines.append(f"{label} = OpLabel")
        self.block = label

    def end(self, op, *operands):
        """End the block, unless a statement already has. Returns the block if it did."""
        block, self.block = self.block, None
        if block is not None:
            self.do(op, *operands)
        return block

    @contextmanager
    def scope(self, **changes):
        """Values made inside do not outlive it, nor do the changes to attributes."""
        count, saved = len(self.values), {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(saved)
        del self.values[count:]

    @contextmanager
    def counted_loop(self, first, limit, step=1, control="None", comparison="ULessThan"):
        """`for (i = first; i < limit; i += step)` with a phi, which it yields. Bounds are ids."""
        header, test, body, latch, merge = (self.fresh("loop") for _ in range(5))
        following, before = self.fresh(), self.end("Branch", header)
        self.start(header)
        counter = self.value("Phi", "uint", first, before, following, latch)
        self.do("LoopMerge", merge, latch, control)
        self.end("Branch", test)
        self.start(test)
        self.end("BranchConditional", self.value(comparison, "bool", counter, limit), body, merge)
        self.start(body)
        with self.scope(breaks=merge, continues=latch):
            yield counter
            self.end("Branch", latch)
            self.start(latch)
            self.value("IAdd", "uint", counter, self.uint(step), id=following)
            self.end("Branch", header)
        self.start(merge)

    @contextmanager
    def function(self, id, result, parameters, control="None"):
        types = [self.pointer_type(t, "Function") if ref else f"%{t}" for t, ref in parameters]
        signature = " ".join([f"%{result}", *types])
        name = "%fn" + signature.replace("%", "_").replace(" ", "")
        type = self.declare(name, f"OpTypeFunction {signature}")
        self.lines.append(f"{id} = OpFunction %{result} {control} {type}")
        self._locals, self.may_discard = [], False
        with self.scope(result=result, variables=self.variables.copy()):
            for (pointee, by_pointer), parameter_type in zip(parameters, types, strict=True):
                parameter = self.value("FunctionParameter", parameter_type[1:])
                if by_pointer:
                    self.variables.append(Pointer(parameter, pointee, "Function"))
            self.start(self.fresh("entry"))
            top = len(self.lines)
            yield
        self.lines[top:top] = self._locals
        self.do("FunctionEnd")
        self.callees.append(Callee(id, result, parameters, self.may_discard))

    def text(self):
        model = "Fragment" if self.is_fragment else "GLCompute"
        interface = self.interface if self.version == "1.5" else []
        lines = [
            f"; Version: {self.version}",
            *(f"OpCapability {name}" for name in sorted(self.capabilities)),
            '%glsl = OpExtInstImport "GLSL.std.450"',
            "OpMemoryModel Logical GLSL450",
            " ".join([f'OpEntryPoint {model} %main "main"', *interface]),
            f"OpExecutionMode %main {'OriginUpperLeft' if self.is_fragment else 'LocalSize 1 1 1'}",
            *self.decorations,
            _DECORATIONS.strip(),
            _DECLARATIONS.strip(),
            *(f"{id} = {definition}" for id, definition in self.globals.items() if definition),
            *self.lines,
        ]
        return "\n".join(lines) + "\n"
