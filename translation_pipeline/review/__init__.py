"""Finds the rows that need a person, and records what the person decides."""
