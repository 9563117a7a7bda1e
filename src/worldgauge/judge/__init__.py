"""Thin providers under one wrapper that owns caching, retries, concurrency and spending."""

AFFECTS_FEATURES = False
