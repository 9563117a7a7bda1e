from pathlib import Path

from worldgauge.judge.prompts import Prompts
from worldgauge.settings.root import Settings


def templates(settings: Settings) -> Prompts:
    return Prompts(Path(__file__).parent / "prompts", settings.memobench.prompts)
