"""Stands in for MapAnything, which has no release to install. Only tests put it on the path."""
