"""The listing's statements lead where the module's branches do.

Each block is emptied and given a mark. A small reader of listings then works out, for every
mark and every outcome of its branch, which mark comes next.
"""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.modules import EXAMPLES, assembled

from spvopt.binary.reader import read_module
from spvopt.ir.annotations import set_name
from spvopt.ir.core import NOTHING, Instruction
from spvopt.listing.lister import list_module
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op

EXIT = "exit"


def marked(module):
    """Edits the module. Returns where each mark leads: for true and false, or case by case."""

    def named(op, type, name, *literals):
        inst = module.add_global(Instruction(op, type, [], literals))
        set_name(inst, name)
        return inst

    types, blocks = module.types, [b for function in module.bodies() for b in function.blocks]
    pointer = types.pointer(StorageClass.Private, types.integer())
    mark = named(Op.Variable, pointer, "MARK", StorageClass.Private)
    condition = named(Op.SpecConstantTrue, types.boolean(), "CHOICE")
    selector = named(Op.SpecConstant, types.integer(), "SELECTOR", 0)
    numbers = {block: number for number, block in enumerate(blocks)}
    for function in module.bodies():
        function.variables = []
    for block, number in numbers.items():
        block.phis, block.notes = [], []
        block.body = [Instruction(Op.Store, NOTHING, [mark, module.constants.uint(number)])]
        targets = block.targets()
        if block.terminator.op == Op.Switch:
            block.end_with(Op.Switch, [selector, *targets], tuple(range(1, len(targets))))
        elif block.terminator.op == Op.BranchConditional:
            block.end_with(Op.BranchConditional, [condition, *targets])
        elif not targets:
            block.end_with(Op.Return, [])
    return {n: [numbers[target] for target in b.targets()] or [EXIT] for b, n in numbers.items()}


class Statement:
    def __init__(self, text, parent):
        self.text, self.parent, self.body = re.sub(r"@\w+(\(.*?\))? ", "", text), parent, []
        if parent:
            parent.body.append(self)

    def sibling(self):
        return next(iter(self.parent.body[self.parent.body.index(self) + 1 :]), None)

    def around(self, *heads):
        found = self.parent
        while not found.text.startswith(heads):
            found = found.parent
        return found


def parsed(lines):
    current, statements = Statement("", None), []
    code = "\n".join(lines)
    code = code[code.rindex("override SELECTOR") :]
    for text, end in re.findall(r"\s*(block_\w+:|[^{};]*)([{};]?)", re.sub(r'".*"', "", code)):
        if end == "}" and not text:
            current = current.parent
        elif text:
            statements.append(Statement(text.strip(), current))
            current = statements[-1] if end == "{" else current
    return statements


def after(statement):
    """What runs once a statement has finished."""
    while True:
        following, parent = statement.sibling(), statement.parent
        if parent.text.startswith("switch"):
            statement = parent
        elif "fn " in statement.text:
            return None
        elif following is None and parent.text == "loop":
            return parent
        elif following is None:
            statement = parent
        elif following.text.startswith("else"):
            statement = following
        else:
            return following


def into(statement):
    if statement.body:
        return statement.body[0]
    return after(statement)


def step(at, outcome):
    word = at.text.split()[0]
    if "if " in at.text:
        if (outcome == 0) != ("!" in at.text):
            return into(at)
        following = at.sibling()
        return following if following and following.text.startswith("else") else after(at)
    if word == "switch":
        for label in (str(outcome), "default"):
            for case in at.body:
                if label in re.findall(r"\w+", case.text):
                    return into(case)
        return after(at)
    if word == "break":
        return after(at.around("loop") if at.text == "break loop" else at.around("loop", "switch"))
    if word == "continue":
        loop = at.around("loop")
        return loop.body[-1] if loop.body[-1].text == "continuing" else loop
    if word == "fallthrough":
        return into(at.around("case", "default").sibling())
    return None if word == "return" else into(at)


def check(module):
    expected = marked(module)
    statements = parsed(list_module(module))
    labels = {each.text[:-1]: each for each in statements if each.text.endswith(":")}
    marks = {each: int(each.text[7:-1]) for each in statements if each.text.startswith("MARK = ")}
    assert sorted(marks.values()) == sorted(expected)
    for start, number in marks.items():
        for outcome, target in enumerate(expected[number]):
            at = after(start)
            while at is not None and at not in marks:
                at = labels[at.text[5:]] if at.text.startswith("goto ") else step(at, outcome)
            assert marks.get(at, EXIT) == target, f"from {number}, by way {outcome}"


@pytest.mark.parametrize(
    "path",
    sorted([*EXAMPLES.glob("*.spv"), *(Path(__file__).parent / "cases").glob("*.spvasm")]),
    ids=lambda path: path.name,
)
def test_real_code(path):
    check(read_module(path.read_bytes() if path.suffix == ".spv" else assembled(path.read_text())))


@given(st.lists(st.lists(st.integers(0, 99), max_size=4), min_size=2, max_size=9))
def test_any_graph(graph):
    text = "; Include: compute\n; Include: types\n%c = OpUndef %bool %s = OpUndef %uint"
    text += " %main = OpFunction %void None %void_function"
    for number, choices in enumerate(graph):
        targets = [f"%b{1 + choice % (len(graph) - 1)}" for choice in choices]
        if len(targets) > 2:
            end = f"OpSwitch %s {' 0 '.join(targets)}"
        else:
            end = " ".join(
                [["OpReturn", "OpBranch", "OpBranchConditional %c"][len(targets)], *targets]
            )
        text += f" %b{number} = OpLabel {end}"
    check(read_module(assembled(text + " OpFunctionEnd")))
