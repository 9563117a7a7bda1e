"""Runs the commands that a config names: a judge's server, and a generator."""
