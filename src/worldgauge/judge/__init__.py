"""Asks a vision-language model about clips, stores its answers, and keeps its cost within the run's caps.

A benchmark builds a `Query` (query.py) and hands it to `Judge.ask` (client.py). The judge reads the answer from the
store (cache.py), or else has it sent (sender.py) to one of the thin providers (providers/), within the caps
(budget.py). The benchmark's own parser then reads the reply (parsing.py). runner.py runs a job's tasks side by side.
"""
