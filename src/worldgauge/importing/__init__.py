"""What the importers of all benchmarks share."""
