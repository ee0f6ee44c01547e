"""What SPIR-V is: opcodes, operand layouts, enumerants and target environments."""
