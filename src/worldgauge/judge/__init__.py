"""Thin providers under one wrapper that owns caching, retries, concurrency and spending."""
