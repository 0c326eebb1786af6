"""The output shards."""
