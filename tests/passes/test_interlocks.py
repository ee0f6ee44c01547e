"""Every path through a legalized shader has one critical section, around all ordered accesses."""

from hypothesis import example, given
from hypothesis import strategies as st
from support.modules import assembled

import spvopt
from spvopt.binary.reader import read_module
from spvopt.spec.opcodes import Op

statements = st.recursive(
    st.lists(st.sampled_from(["access", "call"]), max_size=2),
    lambda inner: st.lists(
        st.one_of(
            st.just("access"),
            st.tuples(st.just("if"), inner, inner),
            st.tuples(st.sampled_from(["loop", "return if", "break if"]), inner),
        ),
        max_size=3,
    ),
    max_leaves=6,
)
ACCESS = "OpBeginInvocationInterlockEXT\nOpStore %color %black\nOpEndInvocationInterlockEXT"


def write(code, body, loop_exit=None):
    for statement in body:
        n = len(code)
        test = f"%c{n} = OpIEqual %bool %input %k{n}"
        if statement == "access":
            code.append(ACCESS)
        elif statement == "call":
            code.append(f"%call{n} = OpFunctionCall %void %ordered")
        elif statement[0] == "loop":
            code.append(f"OpBranch %head{n}\n%head{n} = OpLabel\n{test}")
            code.append(f"OpLoopMerge %end{n} %next{n} None")
            code.append(f"OpBranchConditional %c{n} %body{n} %end{n}\n%body{n} = OpLabel")
            write(code, statement[1], f"%end{n}")
            code.append(f"OpBranch %next{n}\n%next{n} = OpLabel\nOpBranch %head{n}")
            code.append(f"%end{n} = OpLabel")
        else:
            code.append(f"{test}\nOpSelectionMerge %end{n} None")
            code.append(f"OpBranchConditional %c{n} %then{n} %else{n}\n%then{n} = OpLabel")
            write(code, statement[1], loop_exit)
            leave = (
                f"OpBranch {loop_exit}" if statement[0] == "break if" and loop_exit else "OpReturn"
            )
            code.append(f"OpBranch %end{n}" if statement[0] == "if" else leave)
            code.append(f"%else{n} = OpLabel")
            write(code, statement[2] if statement[0] == "if" else [], loop_exit)
            code.append(f"OpBranch %end{n}\n%end{n} = OpLabel")


def shader(body):
    code = []
    write(code, body)
    constants = "\n".join(f"%k{n} = OpConstant %int {n + 4}" for n in range(len(code)))
    code = "\n".join(code)
    return assembled(f"""
        ; Version: 1.3
        OpCapability Shader
        OpCapability FragmentShaderPixelInterlockEXT
        OpExtension "SPV_EXT_fragment_shader_interlock"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %selector %color
        OpExecutionMode %main OriginUpperLeft
        OpExecutionMode %main PixelInterlockOrderedEXT
        ; Include: shading
        %black = OpConstantNull %v4float
        {constants}
        %ordered = OpFunction %void DontInline %void_function
        %start = OpLabel
        {ACCESS}
        OpReturn
        OpFunctionEnd
        %main = OpFunction %void None %void_function
        %entry = OpLabel
        %input = OpLoad %int %selector
        {code}
        OpReturn
        OpFunctionEnd""")


@given(statements)
@example([("return if", []), ("loop", ["call", ("break if", ["access"])]), ("if", ["access"], [])])
def test_each_path_begins_and_ends_once(body):
    main = read_module(spvopt.optimize(shader(body), ["--legalize-hlsl"])).entry_points[0].args[0]
    ops = {inst.op for inst in main.instructions()}
    last = (
        "after" if ops & {Op.Store, Op.FunctionCall, Op.BeginInvocationInterlockEXT} else "before"
    )
    states = [(main.blocks[0], "before")]
    for block, state in states:
        for inst in block.instructions():
            if inst.op == Op.BeginInvocationInterlockEXT:
                assert state == "before"
                state = "inside"
            elif inst.op == Op.EndInvocationInterlockEXT:
                assert state == "inside"
                state = "after"
            elif inst.op in (Op.Store, Op.FunctionCall):
                assert state == "inside"
            elif inst.op == Op.Return:
                assert state == last
        states += [(target, state) for target in block.targets() if (target, state) not in states]
