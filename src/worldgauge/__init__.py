"""worldgauge scores generated videos on world-model benchmarks.

The stable interface is the command line, the targets, the config keys, the result files and the names below.
Every module in this package is internal.
"""

from worldgauge.api.results import Results, load
from worldgauge.api.running import run
from worldgauge.errors import UserError
from worldgauge.plugin_api import Clip, metric
from worldgauge.release import __version__

__all__ = ["Clip", "Results", "UserError", "__version__", "load", "metric", "run"]
