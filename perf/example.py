"""The whole example, from rendering to the report, against the first release's. The weights are fetched beforehand."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perf.measure import workflow
from perf.release import checkout, compared


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    workflow(folder / "download", None, "weights")
    yield compared(checkout(folder / "release"), folder, None, "all", rounds=3)
