"""Each module lists its rows of the benchmark in ROWS."""
