"""One benchmark's generators side by side: ranks, paired tests, and the tables and figures that show them.

Benchmarks import this package to build their own tables. What spans the benchmarks is in `report`.
"""
