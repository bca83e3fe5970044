"""compare_runs: what changed from one run or attempt to another."""
