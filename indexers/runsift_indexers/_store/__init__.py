"""The SQLite store: the only code with SQL."""
