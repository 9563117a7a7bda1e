"""What a run publishes across its benchmarks: the tables and figures, the bundle and the HTML report."""
