OpCapability Shader
OpCapability Int8
OpCapability Int64
OpCapability Float16
OpCapability Float64
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %flag "flag"
OpName %count "count"
OpName %scale "scale"
OpDecorate %flag SpecId 0
OpDecorate %small SpecId 1
OpDecorate %count SpecId 2
OpDecorate %count_too SpecId 2
OpDecorate %wide SpecId 3
OpDecorate %narrow SpecId 4
OpDecorate %scale SpecId 5
OpDecorate %precise SpecId 6
; Include: types
%char = OpTypeInt 8 1
%ulong = OpTypeInt 64 0
%half = OpTypeFloat 16
%double = OpTypeFloat 64
%flag = OpSpecConstantTrue %bool
%small = OpSpecConstant %char 1
%count = OpSpecConstant %uint 1
%count_too = OpSpecConstant %uint 1
%wide = OpSpecConstant %ulong 1
%narrow = OpSpecConstant %half 1
%scale = OpSpecConstant %float 1
%precise = OpSpecConstant %double 1
%twice = OpSpecConstantOp %uint IAdd %count %count
%Array = OpTypeArray %int %count
; Include: main
