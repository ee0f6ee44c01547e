; A compute shader for tests of loops, up to the first block of `main`. %a and %b are arrays of one
; buffer; %alias may be that buffer too. %n is uniform, and %lane is not.
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize 1 1 1
OpName %data "data"
OpName %alias "alias"
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %array ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 64
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %alias DescriptorSet 0
OpDecorate %alias Binding 0
OpDecorate %Constants Block
OpMemberDecorate %Constants 0 Offset 0
%void = OpTypeVoid
%void_function = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u5 = OpConstant %uint 5
%u16 = OpConstant %uint 16
%a = OpConstant %uint 0
%b = OpConstant %uint 1
%array = OpTypeArray %uint %u16
%Data = OpTypeStruct %array %array
%Constants = OpTypeStruct %uint
%data_pointer = OpTypePointer StorageBuffer %Data
%word = OpTypePointer StorageBuffer %uint
%constants_pointer = OpTypePointer PushConstant %Constants
%constant = OpTypePointer PushConstant %uint
%input = OpTypePointer Input %uint
%data = OpVariable %data_pointer StorageBuffer
%alias = OpVariable %data_pointer StorageBuffer
%constants = OpVariable %constants_pointer PushConstant
%index = OpVariable %input Input
%main = OpFunction %void None %void_function
%entry = OpLabel
%lane = OpLoad %uint %index
%n_pointer = OpAccessChain %constant %constants %u0
%any = OpLoad %uint %n_pointer
%n = OpUMod %uint %any %u5
