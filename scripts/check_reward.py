from typing import Any

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.plugins.rewards import load_reward
from worldgauge.settings.compared_judges import RewardSettings
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        comparison = required(BENCHMARKS[snakemake.params.target].judge_comparison)
        given = comparison.judges(settings)[snakemake.params.name]
        assert isinstance(given, RewardSettings)
        load_reward(given)
