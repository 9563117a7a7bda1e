"""The one way in for tables and documents that users save or type."""

AFFECTS_FEATURES = False
