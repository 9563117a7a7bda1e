"""One file from which the tables and figures can be made again, without videos, data or a key."""
