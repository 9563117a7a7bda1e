"""Whether the subject leaves the view and comes back. `groups/memory.py` joins the parts; see docs/metrics.md."""
