"""One file for each check. Each has its `CHECK`, and `check(pair)`, which returns a `Finding` or None."""
