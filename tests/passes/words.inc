; A buffer of three words, in SPIR-V 1.3 or later. `load-words` reads the first two.
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 4
OpMemberDecorate %Data 2 Offset 8
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
; Include: types
%uint_0 = OpConstant %uint 0
%uint_1 = OpConstant %uint 1
%uint_2 = OpConstant %uint 2
%Data = OpTypeStruct %uint %uint %uint
%buffer_Data = OpTypePointer StorageBuffer %Data
%buffer_uint = OpTypePointer StorageBuffer %uint
%data = OpVariable %buffer_Data StorageBuffer
