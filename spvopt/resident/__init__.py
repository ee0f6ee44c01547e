"""The resident workers behind spvoptc and spvopt-glslc. Their client is in client/."""
