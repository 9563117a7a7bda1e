"""Coverage-guided fuzzers of the code that reads what judges and users write. `make fuzz` runs them."""
