"""What `init` finds out about a dataset, a model or a server, as settings."""
