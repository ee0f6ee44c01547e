; The input and output of `fragment`, and what it takes to sample a texture.
OpDecorate %selector Flat
OpDecorate %selector Location 0
OpDecorate %color Location 0
; Include: types
%v2float = OpTypeVector %float 2
%v4float = OpTypeVector %float 4
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampler = OpTypeSampler
%sampled = OpTypeSampledImage %image
%image_pointer = OpTypePointer UniformConstant %image
%sampler_pointer = OpTypePointer UniformConstant %sampler
%input_int = OpTypePointer Input %int
%output_v4float = OpTypePointer Output %v4float
%selector = OpVariable %input_int Input
%color = OpVariable %output_v4float Output
%int_0 = OpConstant %int 0
%int_1 = OpConstant %int 1
%int_2 = OpConstant %int 2
%int_3 = OpConstant %int 3
%uv = OpConstantNull %v2float
