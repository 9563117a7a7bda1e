"""From a benchmark's per-item values to scorecards: totals, intervals, tests, imports, and what may be compared."""
