"""The supervisor process, which ends a server however the run dies."""
