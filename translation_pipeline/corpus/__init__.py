"""Shards in and out."""
