; Include: compute
OpMemberName %Light 0 "unread"
OpMemberName %Light 1 "power"
OpMemberName %Scene 0 "unread"
OpMemberName %Scene 1 "lights"
OpMemberName %Scene 2 "time"
OpDecorate %scene DescriptorSet 0
OpDecorate %scene Binding 0
OpDecorate %Scene Block
OpDecorate %Lights ArrayStride 16
OpMemberDecorate %Light 0 Offset 0
OpMemberDecorate %Light 1 Offset 4
OpMemberDecorate %Scene 0 Offset 0
OpMemberDecorate %Scene 1 Offset 16
OpMemberDecorate %Scene 2 Offset 48
; Include: types
%1i = OpConstant %int 1
%2i = OpConstant %int 2
%Light = OpTypeStruct %int %float
%Lights = OpTypeArray %Light %2i
%Scene = OpTypeStruct %int %Lights %float
%to_scene = OpTypePointer Uniform %Scene
%to_float = OpTypePointer Uniform %float
%scene = OpVariable %to_scene Uniform
%main = OpFunction %void None %void_function
%entry = OpLabel
%p = OpAccessChain %to_float %scene %1i %1i %1i
%power = OpLoad %float %p
%whole = OpLoad %Scene %scene
%time = OpCompositeExtract %float %whole 2
OpReturn
OpFunctionEnd
