"""A run: scan the shards, run each stage, select and publish. Begin with `run.py`."""
