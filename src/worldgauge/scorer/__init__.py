"""`worldgauge.Scorer`: its side in the caller's process, and the worker process that does the scoring."""
