"""Tells the files that a run of ours made from the user's own, which nothing may overwrite or delete."""
