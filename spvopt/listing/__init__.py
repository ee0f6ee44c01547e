"""A module as a shader author would write it, and the page that reports on a run."""
