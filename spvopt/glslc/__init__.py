"""`spvopt-glslc`: glslc, with spvopt in place of its optimizer."""
