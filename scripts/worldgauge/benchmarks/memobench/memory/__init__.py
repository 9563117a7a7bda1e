"""The parts of the memory score. `groups/memory.py` joins them, and docs/metrics.md has the formula."""
