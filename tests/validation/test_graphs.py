"""Data graphs, which stand after the functions and so fit no case of the other files."""

import pytest
from support.tools import spirv_val

import spvopt

MODULE = """
OpCapability Shader OpCapability GraphARM OpCapability TensorsARM
OpExtension "SPV_ARM_graph" OpExtension "SPV_ARM_tensors"
OpMemoryModel Logical GLSL450
%uint = OpTypeInt 32 0 %0 = OpConstant %uint 0 %1 = OpConstant %uint 1
%tensor = OpTypeTensorARM %uint %1 %p = OpTypePointer UniformConstant %tensor
%a = OpVariable %p UniformConstant %b = OpVariable %p UniformConstant
%type = OpTypeGraphARM 1 %tensor %tensor
OpGraphEntryPointARM %graph "main" %a %b
%graph = OpGraphARM %type
%in = OpGraphInputARM %tensor %0
OpGraphSetOutputARM %in %0
OpGraphEndARM
"""


def test_a_graph_passes():
    binary = spvopt.assemble(MODULE)
    assert not spirv_val(binary)
    assert spvopt.optimize(binary, []) == binary


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('"main" %a %b', '"main" %a', "a variable for each input and output"),
        ("GraphARM 1", "GraphARM 2", "needs an output"),
        ("%in %0", "%in %1", "less than 1"),
        ("%in %0", "%in %0 %0", "has no elements"),
        ("%in %0", "%1 %0", "must be of the type"),
        ("%in %0", "%in %0 OpGraphSetOutputARM %in %0", "twice"),
        ("%in %0", "%in %0 %late = OpGraphInputARM %tensor %0", "at the start"),
        ("OpGraphEndARM", "", "no OpGraphEndARM"),
    ],
)
def test_a_broken_graph_is_refused(old, new, error):
    binary = spvopt.assemble(MODULE.replace(old, new))
    assert spirv_val(binary)
    with pytest.raises(spvopt.Error, match=error):
        spvopt.optimize(binary, [])
