"""The `worldgauge` command: thin ways to start the one workflow."""
