"""Vision models and their stand-ins. Nothing here knows of a benchmark."""
