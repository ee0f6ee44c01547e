; The start of a fragment shader, up to SPIR-V 1.3. Then come decorations and `; Include: shading`.
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %selector %color
OpExecutionMode %main OriginUpperLeft
