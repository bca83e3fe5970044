"""Bytes become clean, masked, numbered lines. What wraps a tool's output is undone here."""
