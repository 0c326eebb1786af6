"""Slurm: `launcher` writes a job, `follower` submits and follows it from here, and `node` is the job."""
