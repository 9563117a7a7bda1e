"""Typed settings: the one source of the defaults, the schema and the config reference."""
