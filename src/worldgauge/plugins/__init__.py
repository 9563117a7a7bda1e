"""Users' own per-clip metrics."""
