"""Gets requests answered: one queue, the replicas that take from it, retries and restarts."""
