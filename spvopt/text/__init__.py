"""Assembly text, in the syntax of spirv-as and spirv-dis."""
