; An entry point that does nothing.
%main = OpFunction %void None %void_function
%main_entry = OpLabel
OpReturn
OpFunctionEnd
