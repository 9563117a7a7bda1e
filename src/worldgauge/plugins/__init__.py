"""Users' own per-clip metrics and reward functions."""
