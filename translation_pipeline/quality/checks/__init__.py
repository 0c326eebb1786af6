"""One check a file. Each has `check(pair)`, which gives a `Fault` or None."""
