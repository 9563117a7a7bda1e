"""worldgauge scores generated videos on world-model benchmarks.

The stable interface is the command line, the targets, the config keys, the result files and the names below.
Every module in this package is internal.
"""

from worldgauge.plugin_api import Clip, metric

__all__ = ["Clip", "__version__", "metric"]
__version__ = "0.1.0"
