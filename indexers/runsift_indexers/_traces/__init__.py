"""One module for each language's stack traces. Any failure can hold any of them."""
