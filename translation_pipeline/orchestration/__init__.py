"""Dagster assets, checks and sensor: a thin layer over `pipeline`."""
