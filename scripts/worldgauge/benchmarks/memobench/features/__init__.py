"""Per-frame features, one module each, with `request` (what the result depends on) and `extract`."""
