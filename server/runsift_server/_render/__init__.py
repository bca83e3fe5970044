"""Answers become replies that fit a budget. Both front ends use the same renderers."""
