OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %helper
OpExecutionMode %main OriginUpperLeft
OpDecorate %helper BuiltIn HelperInvocation
; Include: types
%ptr = OpTypePointer Input %bool
%helper = OpVariable %ptr Input
%main = OpFunction %void None %void_function
%entry = OpLabel
%is_helper = OpLoad %bool %helper
OpReturn
OpFunctionEnd
