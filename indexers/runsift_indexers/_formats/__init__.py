"""One module for each runner, build tool, report and CI service. See docs/formats.md."""
