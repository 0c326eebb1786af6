"""Checks that need more of a row than one segment. They are pure functions of sources and translations."""
