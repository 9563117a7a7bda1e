"""What tables and figures are made of. Nothing here knows of a benchmark."""
