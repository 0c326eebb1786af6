"""A translation that the user already has: where it is, and how it is joined to its source."""
