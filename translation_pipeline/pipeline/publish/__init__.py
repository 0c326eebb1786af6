"""Writing the shards."""
