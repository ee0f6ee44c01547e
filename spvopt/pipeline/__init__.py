"""Optimizing the stages of a graphics pipeline together."""
