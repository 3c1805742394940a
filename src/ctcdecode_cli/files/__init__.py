"""Paths, and reading and writing files of any subject."""
