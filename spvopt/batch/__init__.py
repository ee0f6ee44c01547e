"""Optimizing many files with the same flags."""
