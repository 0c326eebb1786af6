"""Turns the output into a folder that is ready to train on."""
