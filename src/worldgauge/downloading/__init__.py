"""Fetches the benchmarks' public files into the places that the config names."""
