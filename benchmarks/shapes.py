"""Generated modules that grow in one way each. `python benchmarks/shapes.py NAME N` prints one.

Each is a compute shader whose work depends on a buffer, so that none of it can be folded away.
"""

import sys

_HEAD = """\
; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %words ArrayStride 4
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uvec4 = OpTypeVector %uint 4
%words = OpTypeRuntimeArray %uint
%Buffer = OpTypeStruct %words
%buffer_pointer = OpTypePointer StorageBuffer %Buffer
%word_pointer = OpTypePointer StorageBuffer %uint
%local_pointer = OpTypePointer Function %uint
%vector_pointer = OpTypePointer Function %uvec4
%procedure = OpTypeFunction %void
%unary = OpTypeFunction %uint %uint
%buffer = OpVariable %buffer_pointer StorageBuffer"""


class Program:
    """Writes assembly as a compiler without optimization would: locals live in variables."""

    def __init__(self):
        self.constants = {}
        self.lines = []
        self.variables = []
        self.count = 0

    def id(self):
        self.count += 1
        return f"%v{self.count}"

    def do(self, *words):
        self.lines.append(" ".join(words))

    def operand(self, value):
        return self.constants.setdefault(value, f"%c{value}") if isinstance(value, int) else value

    def op(self, name, *operands, type="%uint"):
        result = self.id()
        self.do(result, "=", f"Op{name}", type, *map(self.operand, operands))
        return result

    def label(self, name):
        self.do(name, "= OpLabel")

    def word(self, index):
        return self.op("AccessChain", "%buffer", 0, index, type="%word_pointer")

    def load(self, pointer):
        return self.op("Load", pointer)

    def store(self, pointer, value):
        self.do("OpStore", pointer, self.operand(value))

    def update(self, pointer, name, operand):
        self.store(pointer, self.op(name, self.load(pointer), operand))

    def less(self, left, right):
        return self.op("ULessThan", left, right, type="%bool")

    def local(self, value, type="%local_pointer"):
        name = self.id()
        self.variables.append(f"{name} = OpVariable {type} Function")
        self.store(name, value)
        return name

    def function(self, body):
        """A function from uint to uint, whose result is `body(parameter)`."""
        outer = self.lines, self.variables
        self.lines, self.variables = [], []
        name, parameter = self.id(), self.id()
        self.do("OpReturnValue", self.operand(body(parameter)))
        head = [
            f"{name} = OpFunction %uint None %unary",
            f"{parameter} = OpFunctionParameter %uint",
        ]
        text = [*head, f"{self.id()} = OpLabel", *self.variables, *self.lines, "OpFunctionEnd"]
        self.lines, self.variables = outer
        self.lines += text
        return name

    def begin_if(self, condition):
        then, merge = self.id(), self.id()
        self.do("OpSelectionMerge", merge, "None")
        self.do("OpBranchConditional", condition, then, merge)
        self.label(then)
        return merge

    def end_if(self, merge):
        self.do("OpBranch", merge)
        self.label(merge)

    def loop(self, limit, body):
        counter = self.local(0)
        header, test, start, latch, merge = (self.id() for _ in range(5))
        self.end_if(header)
        self.do("OpLoopMerge", merge, latch, "None")
        self.end_if(test)
        self.do("OpBranchConditional", self.less(self.load(counter), limit), start, merge)
        self.label(start)
        body(self.load(counter))
        self.end_if(latch)
        self.update(counter, "IAdd", 1)
        self.do("OpBranch", header)
        self.label(merge)

    def entry_point(self, name, callee, index):
        self.do(name, "= OpFunction %void None %procedure")
        self.label(self.id())
        self.store(self.word(index), self.op("FunctionCall", callee, self.load(self.word(index))))
        self.lines += ["OpReturn", "OpFunctionEnd"]

    def module(self, body):
        """The whole text. The entry point replaces word 0 of the buffer with `body` of it."""
        self.entry_point("%main", self.function(body), 0)
        constants = [f"{name} = OpConstant %uint {value}" for value, name in self.constants.items()]
        return "\n".join([_HEAD, *constants, *self.lines, ""])


def returns(n):
    p = Program()

    def body(x):
        for i in range(n):
            merge = p.begin_if(p.less(x, p.load(p.word(i + 1))))
            p.do("OpReturnValue", p.op("IMul", x, i + 3))
            p.label(merge)
        return x

    return p.module(body)


def _step(p, salt):
    """The body of a small function with a branch and an effect."""

    def body(x):
        value = p.local(x)
        merge = p.begin_if(p.less(x, salt + 7))
        p.update(p.word(x), "IAdd", x)
        p.update(value, "IMul", x)
        p.end_if(merge)
        return p.op("BitwiseXor", p.load(value), salt + 1)

    return body


def _calling(p, callees):
    def body(x):
        for callee in callees:
            x = p.op("FunctionCall", callee, x)
        return x

    return p.module(body)


def calls(n):
    p = Program()
    return _calling(p, [p.function(_step(p, 0))] * n)


def functions(n):
    p = Program()
    return _calling(p, [p.function(_step(p, i)) for i in range(n)])


def variables(n):
    """All are live from the first block to the last, and each changes in a branch of its own."""
    p = Program()

    def body(x):
        names = [p.local(x) for _ in range(n)]
        for i, name in enumerate(names):
            merge = p.begin_if(p.less(x, i + 1))
            p.update(name, "IAdd", p.load(p.word(i + 1)))
            p.end_if(merge)
        for name in names:
            x = p.op("BitwiseXor", x, p.load(name))
        return x

    return p.module(body)


def stores(n):
    p = Program()

    def body(x):
        for i in range(n):
            p.store(p.word(i + 1), p.op("IMul", x, p.load(p.word(i // 2))))
        return x

    return p.module(body)


def loops(n):
    p = Program()

    def body(x):
        total = p.local(x)
        for _ in range(n):
            p.loop(x, lambda i: p.update(total, "IAdd", p.load(p.word(i))))
        return p.load(total)

    return p.module(body)


def cases(n):
    p = Program()

    def body(x):
        value, merge, labels = p.local(x), p.id(), [p.id() for _ in range(n)]
        p.do("OpSelectionMerge", merge, "None")
        p.do("OpSwitch", x, merge, *(f"{i} {label}" for i, label in enumerate(labels)))
        for i, label in enumerate(labels):
            p.label(label)
            p.update(value, "IMul", p.load(p.word(i + 1)))
            p.do("OpBranch", merge)
        p.label(merge)
        return p.load(value)

    return p.module(body)


def constants(n):
    p = Program()

    def body(x):
        total = x
        for i in range(n):
            folded = p.op("IAdd", 2 * i + 1, 1 << 20)
            total = p.op("BitwiseXor", total, p.op("IMul", x, folded))
        return total

    return p.module(body)


def entry_points(n):
    """Each calls the head of one chain of `n` functions."""
    p = Program()
    callee = p.function(_step(p, 0))
    for i in range(1, n):
        step = _step(p, i)
        callee = p.function(lambda x, step=step, next=callee: p.op("FunctionCall", next, step(x)))
    names = [p.id() for _ in range(n)]
    for i, name in enumerate(names):
        p.entry_point(name, callee, i + 1)
    declared = [f'OpEntryPoint GLCompute {name} "{name[1:]}"' for name in names]
    modes = [f"OpExecutionMode {name} LocalSize 1 1 1" for name in names]
    text = p.module(lambda x: x)
    return text.replace("OpExecutionMode", "\n".join([*declared, *modes, "OpExecutionMode"]), 1)


def pointers(n):
    """A chain of pointers into one local, each made from the last and used once."""
    p = Program()

    def body(x):
        vector = p.local(p.op("CompositeConstruct", x, x, x, x, type="%uvec4"), "%vector_pointer")
        pointer = p.op("AccessChain", vector, 1, type="%local_pointer")
        for i in range(n):
            pointer = p.op("CopyObject" if i % 2 else "AccessChain", pointer, type="%local_pointer")
            p.update(pointer, "IMul", p.load(p.word(i)))
        return p.load(pointer)

    return p.module(body)


def nesting(depth=1023):
    p = Program()

    def body(x):
        value, merges = p.local(x), []
        for i in range(depth):
            merges.append(p.begin_if(p.less(p.load(value), p.load(p.word(i + 1)))))
            p.update(value, "IMul", x)
        for merge in reversed(merges):
            p.end_if(merge)
        return p.load(value)

    return p.module(body)


def chain(length=100_000):
    p = Program()

    def body(x):
        value = x
        for i in range(length):
            value = p.op(("IMul", "IAdd", "BitwiseXor")[i % 3], value, x)
        return value

    return p.module(body)


def mixed(n):
    """An ordinary program of about 100 instructions for each of `n` functions."""
    p = Program()
    helpers = [p.function(_step(p, i)) for i in range(4)]

    def routine(i):
        def body(x):
            vector = p.op("CompositeConstruct", x, i, x, 1, type="%uvec4")
            lanes, total = p.local(vector, "%vector_pointer"), p.local(i)

            def iteration(index):
                lane = p.op("AccessChain", lanes, i % 4, type="%local_pointer")
                p.update(lane, "IAdd", p.op("IMul", p.op("IAdd", x, 0), p.load(p.word(index))))
                merge = p.begin_if(p.less(p.load(lane), p.op("IMul", i + 1, 3)))
                p.update(total, "IAdd", p.op("FunctionCall", helpers[i % 4], p.load(lane)))
                p.end_if(merge)

            p.loop(p.op("BitwiseAnd", x, 7), iteration)
            p.loop(4, lambda index: p.update(total, "BitwiseXor", p.op("IMul", index, x)))
            merge = p.begin_if(p.less(p.load(total), 9))
            p.do("OpReturnValue", x)
            p.label(merge)
            p.update(p.word(i + 1), "IAdd", p.load(total))
            return p.load(total)

        return body

    return _calling(p, [p.function(routine(i)) for i in range(n)])


# Each with a size of about 10,000 instructions, whose time stands out from that of starting up.
SCALING = {
    returns: 1000, calls: 800, variables: 700, stores: 1700, loops: 450, cases: 1400,
    functions: 450, constants: 2500, entry_points: 300, pointers: 1400,
}  # fmt: skip
# In place of the levels. -O would give each entry point a copy of the whole chain.
SCALING_FLAGS = {entry_points: ["-Os"], pointers: ["-O", "--convert-local-access-chains"]}
SHAPES = {shape.__name__: shape for shape in (*SCALING, nesting, chain, mixed)}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]](int(sys.argv[2])), end="")
