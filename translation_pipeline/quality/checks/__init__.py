"""One file for each check. Each has `check(pair)`, which returns a `Finding` or None."""
