"""Downloads the benchmarks' public files."""
