"""One module for each runner, build tool, report and CI service. See docs/formats.md.

A module whose name starts with an underscore is no format, but something that formats draw on.
"""
