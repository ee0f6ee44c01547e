"""Control flow that is valid, but that no front end writes, keeps its meaning under any passes."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.modules import assembled

import spvopt
from spvopt.interpret.compare import SAME, compare

FLAGS = [
    "-O", "-Os", "--inline-entry-points-exhaustive", "--merge-return", "--ssa-rewrite", "--ccp",
    "--eliminate-dead-branches", "--eliminate-dead-code-aggressive", "--merge-blocks",
    "--if-conversion", "--cfg-cleanup", "--loop-unroll", "--loop-invariant-code-motion",
]  # fmt: skip
PROLOGUE = """
; Version: 1.3
; Include: compute
; Include: words
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%function_uint = OpTypePointer Function %uint
"""


class Writer:
    """Writes a function. `exits` are the labels that the current block may jump to."""

    def __init__(self, random, name, callees):
        self.random, self.name, self.callees = random, name, callees
        self.lines, self.variables, self.count = [], [], 0
        self.total = self.variable()
        self.cells = [self.emit("AccessChain %buffer_uint %data", f"%uint_{n}") for n in range(3)]
        self.add("Store", self.total, self.emit("Load %uint", self.cells[0]))

    def text(self):
        if self.sequence([], 3, True):
            self.leave()
        start = [f"{self.name} = OpFunction %void None %void_function", f"{self.id()} = OpLabel"]
        return "\n".join([*start, *self.variables, *self.lines, "OpFunctionEnd\n"])

    def id(self):
        self.count += 1
        return f"{self.name}_{self.count}"

    def add(self, *words):
        self.lines.append("Op" + " ".join(words))

    def emit(self, *words):
        result = self.id()
        self.lines.append(f"{result} = Op" + " ".join(words))
        return result

    def start(self, label):
        self.lines.append(f"{label} = OpLabel")

    def variable(self):
        self.variables.append(f"{self.id()} = OpVariable %function_uint Function")
        return self.variables[-1].split()[0]

    def chance(self, share):
        return self.random.random() < share

    def leave(self):
        self.add("Store", self.cells[2], self.emit("Load %uint", self.total))
        self.add("Return")

    def work(self):
        if self.callees and self.chance(0.2):
            self.emit("FunctionCall %void", self.random.choice(self.callees))
        elif self.chance(0.7):
            places = [self.total, self.total, *self.cells[:2]]
            values = [self.emit("Load %uint", self.random.choice(places)) for _ in range(2)]
            mixed = self.emit("BitwiseXor %uint", values[0], "%uint_1")
            self.add("Store", self.random.choice(places), self.emit("IAdd %uint", mixed, values[1]))

    def bits(self, mask):
        place = self.random.choice([self.total, *self.cells[:2]])
        return self.emit("BitwiseAnd %uint", self.emit("Load %uint", place), mask)

    def condition(self):
        if self.chance(0.25):
            return self.random.choice(["%true", "%false"])
        return self.emit("IEqual %bool", self.bits(f"%uint_{self.random.randint(1, 2)}"), "%uint_0")

    def fork(self, condition, *targets):
        self.add("BranchConditional", condition, *self.random.sample(targets, 2))

    def sequence(self, exits, depth, may_return, own_merge=()):
        """Whether it leaves a block open."""
        for _ in range(self.random.randint(0, 2) + (depth == 3)):
            self.work()
            early = [*exits, *own_merge]
            if early and self.chance(0.25):
                following = self.id()
                self.fork(self.condition(), self.random.choice(early), following)
                self.start(following)
            elif depth:
                construct = self.random.choice([self.branch, self.branch, self.switch, self.loop])
                construct(exits, depth - 1, may_return)
        self.work()
        if exits and self.chance(0.2):
            self.add("Branch", self.random.choice(exits))
        elif may_return and depth < 3 and self.chance(0.15):
            self.leave()
        else:
            return True
        return False

    def arm(self, label, following, *arguments):
        self.start(label)
        if self.sequence(*arguments):
            self.add("Branch", following)

    def join(self, merge, depth, may_return):
        if depth and self.chance(0.15):
            self.loop([], depth - 1, may_return, header=merge)
        else:
            self.start(merge)

    def branch(self, exits, depth, may_return):
        merge, first, second = self.id(), self.id(), self.id()
        other = self.random.choice([second, second, merge, *exits[:1]])
        condition = self.condition()
        self.add("SelectionMerge", merge, "None")
        self.fork(condition, first, other)
        for label in [first, second] if other == second else [first]:
            self.arm(label, merge, exits, depth, may_return, [merge])
        self.join(merge, depth, may_return)

    def switch(self, exits, depth, may_return):
        merge, cases = self.id(), [self.id() for _ in range(self.random.randint(1, 3))]
        selector = "%uint_0" if self.chance(0.3) else self.bits("%uint_2")
        targets = [f"{2 * (at % 2) + at // 2} {case}" for at, case in enumerate(cases)]
        default = merge if self.chance(0.5) else cases[0]
        self.add("SelectionMerge", merge, "None")
        self.add("Switch", selector, default, *targets[default != merge :])
        inner = [merge, *[label for label in exits if "_loop" in label]]
        for case, following in zip(cases, [*cases[1:], merge], strict=True):
            self.arm(case, following if self.chance(0.3) else merge, inner, depth, may_return)
        self.join(merge, depth, may_return)

    def loop(self, exits, depth, may_return, header=None):
        merge, again, body = self.id() + "_loop", self.id() + "_loop", self.id()
        counter = self.variable()
        self.variables[-1] += " %uint_0"
        if header is None:
            header = self.id()
            self.add("Store", counter, "%uint_0")
            self.add("Branch", header)
        self.start(header)
        self.work()
        count = self.emit("Load %uint", counter)
        self.add("Store", counter, self.emit("IAdd %uint", count, "%uint_1"))
        more = self.emit("ULessThan %bool", count, f"%uint_{self.random.randint(1, 2)}")
        form = self.random.choice(["while", "while", "do", "once", "block"])
        control = self.random.choice(["None", "Unroll"])
        self.add("LoopMerge", merge, header if form == "block" else again, control)
        if form == "block":
            self.add("BranchConditional", more, header, merge)
        else:
            self.add(
                *["BranchConditional", more, body, merge] if form == "while" else ["Branch", body]
            )
            self.arm(body, again, [merge, again], depth, may_return)
            self.start(again)
            self.sequence([], min(depth, 1) if self.chance(0.3) else 0, False)
            if form == "while":
                self.add("Branch", header)
            else:
                self.add("BranchConditional", more if form == "do" else "%false", header, merge)
        self.join(merge, depth, may_return)


def draw_module(random):
    functions = Writer(random, "%helper", []), Writer(random, "%main", ["%helper"])
    return assembled(PROLOGUE + "".join(writer.text() for writer in functions))


def draw_flags(random):
    return ["--ssa-rewrite"] * random.randint(0, 1) + random.choices(FLAGS, k=random.randint(1, 4))


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(phases=[Phase.generate])
@given(random=st.randoms(use_true_random=True))
def test_shape_keeps_its_meaning(random):
    binary, flags = draw_module(random), draw_flags(random)
    verdict = compare(binary, spvopt.optimize(binary, flags), runs=4, coverage=0)
    assert verdict.status == SAME, f"{flags}: {verdict.message}"
