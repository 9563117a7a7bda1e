"""Which code and which packages make a result."""
