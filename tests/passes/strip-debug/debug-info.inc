; Version: 1.3
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
%printf = OpExtInstImport "NonSemantic.DebugPrintf"
%tool = OpExtInstImport "NonSemantic.Tool"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%name = OpString "x"
%format = OpString "x is %u"
OpSource GLSL 450 %file "void main() {}"
OpSourceExtension "GL_EXT_debug_printf"
OpName %main "main"
OpModuleProcessed "client vulkan100"
; Include: types
%0u = OpConstant %uint 0
%6u = OpConstant %uint 6
%32u = OpConstant %uint 32
%ptr = OpTypePointer Function %uint
%source = OpExtInst %void %debug DebugSource %file
%unit = OpExtInst %void %debug DebugCompilationUnit %6u %6u %source %0u
%basic = OpExtInst %void %debug DebugTypeBasic %name %32u %6u %0u
%signature = OpExtInst %void %debug DebugTypeFunction %0u %void
%function = OpExtInst %void %debug DebugFunction %name %signature %source %6u %0u %unit %name %0u %6u
%local = OpExtInst %void %debug DebugLocalVariable %name %basic %source %6u %0u %function %0u
%expression = OpExtInst %void %debug DebugExpression
%remark = OpExtInst %void %tool 1 %source
%main = OpFunction %void None %void_function
%entry = OpLabel
%x = OpVariable %ptr Function
%definition = OpExtInst %void %debug DebugFunctionDefinition %function %main
%scope = OpExtInst %void %debug DebugScope %function
%line = OpExtInst %void %debug DebugLine %source %6u %6u %0u %0u
%declare = OpExtInst %void %debug DebugDeclare %local %x %expression
OpLine %file 6 1
OpStore %x %6u
%print = OpExtInst %void %printf 1 %format %6u
OpReturn
OpFunctionEnd
%after = OpExtInst %void %tool 2 %main
