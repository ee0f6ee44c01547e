OpCapability RayTracingKHR
OpCapability GroupNonUniform
OpExtension "SPV_KHR_ray_tracing"
OpMemoryModel Logical GLSL450
OpEntryPoint MissKHR %main "main" %size
OpEntryPoint AnyHitKHR %other "other" %size
OpDecorate %size BuiltIn SubgroupSize
; Include: types
%ptr = OpTypePointer Input %uint
%size = OpVariable %ptr Input
%callee = OpFunction %void None %void_function
%callee_entry = OpLabel
%copy = OpCopyObject %ptr %size
%changing = OpLoad %uint %copy Aligned 4
OpReturn
OpFunctionEnd
%main = OpFunction %void None %void_function
%entry = OpLabel
%call = OpFunctionCall %void %callee
OpReturn
OpFunctionEnd
%other = OpFunction %void None %void_function
%other_entry = OpLabel
%steady = OpLoad %uint %size
OpReturn
OpFunctionEnd
