"""Failures become ranked causes, each with a category and the lines that prove it."""
