"""Stages that work the same way for every benchmark."""
