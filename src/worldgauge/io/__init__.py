"""Reads and writes files: the tables and documents that users save, worldgauge's own records, and the store."""
