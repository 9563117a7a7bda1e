"""Which code and which packages make a result."""

AFFECTS_FEATURES = False
