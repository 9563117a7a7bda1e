from typing import Any

from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.worldreasonbench.data import ReasonCase
from worldgauge.benchmarks.worldreasonbench.judge_verdicts import write_reward_verdicts
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.plugins.rewards import measure_rewards
from worldgauge.settings.compared_judges import RewardSettings
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        given = own_settings(settings).judges[snakemake.params.name]
        assert isinstance(given, RewardSettings)
        own = read_generator_clips(path(snakemake.input.clips), ReasonCase)
        outputs = {name: path(file) for name, file in snakemake.output.items()}
        write_reward_verdicts(own, measure_rewards(settings, given, own, outputs["features"]), given.reward, outputs)
