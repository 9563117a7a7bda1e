"""The one way in for tables and documents that users save or type."""
