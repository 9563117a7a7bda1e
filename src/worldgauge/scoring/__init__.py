"""From per-sample values to scorecards, the same way for every benchmark."""
