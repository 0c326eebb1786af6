"""Translate corpora in batches on a borrowed GPU."""
