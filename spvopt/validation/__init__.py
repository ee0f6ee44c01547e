"""The rules of SPIR-V."""
