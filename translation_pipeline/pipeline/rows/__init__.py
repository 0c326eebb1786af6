"""A row, from its source through its candidates to its translation."""
