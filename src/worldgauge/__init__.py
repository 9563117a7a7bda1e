"""worldgauge scores generated videos on world-model benchmarks.

The stable interface is the command line, the targets, the config keys, the result files and the names below.
Every module in this package is internal.
"""

from typing import TYPE_CHECKING, Any

from worldgauge.errors import UserError
from worldgauge.plugin_api import Clip, RewardClip, metric, reward
from worldgauge.release import __version__

if TYPE_CHECKING:
    from worldgauge.api import load, run
    from worldgauge.report.data_frames import Results
    from worldgauge.scorer.interface import Scorer

__all__ = ["Clip", "Results", "RewardClip", "Scorer", "UserError", "__version__", "load", "metric", "reward", "run"]


def __getattr__(name: str) -> Any:
    """Every job imports this package, so what needs pandas or the whole workflow loads on first use."""
    if name == "Scorer":
        from worldgauge.scorer.interface import Scorer

        return Scorer
    if name not in ("Results", "load", "run"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from worldgauge import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
