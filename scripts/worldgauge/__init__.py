"""worldgauge scores generated videos on world-model benchmarks.

The stable interface is the command line, the targets, the config keys and the result files.
Every module in this package is internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
