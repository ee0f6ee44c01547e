"""Running a module, and comparing two."""
