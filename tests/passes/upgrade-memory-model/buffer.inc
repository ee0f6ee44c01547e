; Include: compute
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 4
OpMemberDecorate %Block 1 Coherent
OpMemberDecorate %Block 2 Offset 8
OpMemberDecorate %Block 2 Volatile
; Include: types
%0u = OpConstant %uint 0
%1u = OpConstant %uint 1
%2u = OpConstant %uint 2
%1f = OpConstant %float 1
%Block = OpTypeStruct %float %float %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_float = OpTypePointer StorageBuffer %float
%to_uint = OpTypePointer StorageBuffer %uint
%to_shared = OpTypePointer Workgroup %float
%to_local = OpTypePointer Function %float
%buffer = OpVariable %to_block StorageBuffer
%shared = OpVariable %to_shared Workgroup
