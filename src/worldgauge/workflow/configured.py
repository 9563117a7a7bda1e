"""Input functions: which files one benchmark has under this config. Each rule spells out those that it writes."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.shards import FIRST_SHARD, shard_signature, slots_by_shard
from worldgauge.errors import UserError
from worldgauge.example.files import FRAME_FOLDER, example_files
from worldgauge.io.hashing import digest, files_under, stat_signature
from worldgauge.judge.identity import judge_weights, second_judge_weights
from worldgauge.judge.protocol import protocol_in_words
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings
from worldgauge.stages.generator_inputs import inputs_signature
from worldgauge.stages.imports import named_imports
from worldgauge.workflow.paths import Wildcards, generator_wildcard


# MERGED: Signatures of the user's own files, for rules' params.
# MERGED: Clips and tables are signed instead of being declared as inputs: there are thousands, some are rightly missing, and a
# MERGED: file's time alone does not show that it was replaced.
class ClipSources:
    """One benchmark's tables and clips.

    The example's appear during the run. Snakemake asks for a job's params again just before it starts the job, so for
    the example nothing is remembered here.
    """

    def __init__(self, settings: Settings, benchmark: AnyBenchmark) -> None:
        self._settings, self._benchmark = settings, benchmark

    @property
    def shards(self) -> list[str]:
        return [FIRST_SHARD] if self._settings.example else list(self._slots)

    @cached_property
    def has_generator_without_clips(self) -> bool:
        """An empty seed or step does not count while another has clips, since the check then lets the run go on."""
        if self._settings.example:
            return False
        are_all_empty = 0 < len(self._listing.empty_runs) == len(self._listing.folders)
        return are_all_empty or bool(self._listing.misnamed_generators())

    @property
    def absent_folders(self) -> str:
        """A message that names them."""
        return "" if self._settings.example else "\n".join(self._listing.absent.values())

    @property
    def has_any_file(self) -> bool:
        """In any generator's folder, whatever its name. With controls alone, the ground truth is what counts."""
        if self._settings.example or not self._listing.folders:
            return True
        has_clips = any(slot.paths for slot in self._listing.slots if slot.owner != REFERENCE)
        return has_clips or any(self._listing.unrecognised.values())

    @property
    def awaits_videos(self) -> bool:
        """Whether some generator's folder is still absent or empty."""
        if self._settings.example:
            return False
        lacking = self._listing.generators_without_clips()
        return bool(self._listing.empty_runs) or any(not self._listing.unrecognised.get(name) for name in lacking)

    def shard_signature(self, shard: str) -> str:
        if not self._settings.example:
            return shard_signature(self._listing, self._slots.get(shard, []))
        listing = self._example_listing()
        return shard_signature(listing, listing.slots)

    def listing_signature(self) -> str:
        """Of what the check reports beyond the clips themselves."""
        listing = self._example_listing() if self._settings.example else self._listing
        deviations = [asdict(note) for note in listing.deviations]
        reported = [list(listing.folders.items()), listing.unrecognised, listing.is_cut_short, listing.notes]
        reported += [listing.empty_runs, listing.unread, listing.remarks]
        return digest([reported, deviations, stat_signature(listing.tables)])[:16]

    def _example_listing(self) -> Listing[Any]:
        folder = Path(self._settings.example or "")
        is_rendered = all(path.exists() for path in [*example_files(folder), folder / FRAME_FOLDER])
        return self._benchmark.listing(self._settings) if is_rendered else Listing()

    @cached_property
    def _listing(self) -> Listing[Any]:
        return self._benchmark.listing(self._settings)

    @cached_property
    def _slots(self) -> dict[str, list[Slot]]:
        return slots_by_shard(self._settings, self._listing)


def weight_sources(sources: Iterable[Source]) -> list[str]:
    """Where each comes from. Local files are signed as well."""
    described = []
    for source in sources:
        version = stat_signature(files_under(source.path))[:16] if source.path else source.revision
        described.append(f"{source.origin} {version}".strip())
    return described


class BenchmarkFiles:
    def __init__(self, settings: Settings, benchmark: AnyBenchmark, results: Path) -> None:
        """A mistake in the user's tables or folders stops only the targets that need them, before any job runs."""
        self.settings, self.benchmark, self.target = settings, benchmark, benchmark.target
        self.root = results / self.target
        self.sources = ClipSources(settings, benchmark)
        self.clip_owners = benchmark.clip_owners(settings)
        self.imported = [name for name, _ in named_imports(settings, benchmark)]
        self.generators = list(dict.fromkeys([*settings.generators_of(self.target), *self.clip_owners, *self.imported]))
        self.ranked = [name for name in self.generators if not benchmark.is_unranked(name)] or self.generators
        self.shards: list[str] = []
        self._unreadable = ""
        try:
            self.shards = self.sources.shards if self.clip_owners else []
        except UserError as error:
            self._unreadable = str(error)
        self.weights = benchmark.all_weights(settings) if self.clip_owners else {}
        self.has_judge = bool(self.clip_owners) and benchmark.is_judged(settings)
        self.ratings_file = benchmark.human_ratings.file(settings) if benchmark.human_ratings else None
        self.has_cases = benchmark.generator_inputs is not None and benchmark.generator_inputs.is_enabled(settings)
        self.has_spot_check = benchmark.spot_check is not None and benchmark.spot_check.is_enabled(settings)
        self.wildcards = {name: generator_wildcard(self.root, name) for name in self.generators}

    @property
    def is_configured(self) -> bool:
        return bool(self.generators or self.ratings_file)

    @cached_property
    def obstacle(self) -> str:
        """Why its clips cannot be scored, if they cannot."""
        return self._unreadable or (self.sources.absent_folders if self.clip_owners else "")

    # Before any video exists

    def inputs_signature(self, _wildcards: object = None) -> str:
        if not self.has_cases:
            sys.exit(f"worldgauge: the config names no tables for {self.target}, so there is nothing to generate.")
        if self.settings.example:  # its tables are rendered during the run, and are inputs of the rule
            return ""
        try:
            return inputs_signature(self.settings, self.benchmark)
        except UserError as error:
            sys.exit(f"worldgauge: {error}")

    @property
    def plan_inputs(self) -> dict[str, list[str]]:
        """The check would stop at a generator that has no videos yet, so then the plan does without it."""
        if self._unreadable:
            sys.exit(f"worldgauge: {self._unreadable}")
        if not self.clip_owners or not self.sources.has_any_file:
            return {}
        clips = {self.target: self.of_each(self.clip_owners, ".clips.json")}
        return clips if self.sources.awaits_videos else clips | {f"{self.target}_checked": [f"{self.root}/check.txt"]}

    # Generators

    def generator(self, wildcards: Wildcards) -> str:
        """The name behind the {generator} wildcard."""
        for name, wildcard in self.wildcards.items():
            if wildcard == wildcards.generator:
                return name
        known = ", ".join(self.generators) or "none"
        sys.exit(f"worldgauge: the config has no generator {wildcards.generator} for {self.target}. It has: {known}.")

    def of_each(self, generators: Iterable[str], name: str) -> list[str]:
        """A file in each generator's folder."""
        return [f"{self.root}/{self.wildcards[generator]}/{name}" for generator in generators]

    def if_it_has_clips(self, generator: str, name: str) -> list[str]:
        """A file in the generator's folder, unless all of its scores are imported or borrowed."""
        return self.of_each([generator], name) if generator in self.clip_owners else []

    # Clips

    @cached_property
    def probed_shards(self) -> list[str]:
        if self._unreadable:
            sys.exit(f"worldgauge: {self._unreadable}")
        return [f"{self.root}/clips/{shard}.json" for shard in self.shards]

    @property
    def shards_to_check(self) -> list[str]:
        if self.obstacle:
            sys.exit(f"worldgauge: {self.obstacle}")
        return self.probed_shards

    def shard_with_controls(self, shard: str) -> list[str]:
        files = [f"{self.root}/clips/{shard}.json"]
        if any(is_control(name) for name in self.clip_owners):
            files.append(f"{self.root}/controls/{shard}.json")
        return files

    @property
    def control_settings(self) -> list[str]:
        return [f"{self.target}.{key}" for key in required(self.benchmark.controls).settings_keys]

    def shards_of(self, generator: str) -> list[str]:
        if generator not in self.clip_owners:
            sys.exit(f"worldgauge: {generator} has no videos of its own for {self.target}, so it has no such file.")
        if is_control(generator) and self.probed_shards:
            return [path for shard in self.shards for path in self.shard_with_controls(shard)]
        return self.probed_shards

    @property
    def checked_manifests(self) -> list[str]:
        """Controls are made after the check."""
        return self.of_each([name for name in self.clip_owners if not is_control(name)], "manifest.csv")

    @property
    def checks_before_long_work(self) -> list[str]:
        """Long work waits for the check of the clips only if that check can stop the run.

        Otherwise one changed clip, by outdating the check, would outdate every shard.
        """
        checks = self.weights_checked
        if self.clip_owners and (self.settings.strict or self.obstacle or self.sources.has_generator_without_clips):
            checks.append(f"{self.root}/check.txt")
        return checks

    # Weights and features

    @property
    def weights_checked(self) -> list[str]:
        return [f"{self.root}/weights/available.txt"] if self.weights else []

    def weight_files(self, names: Iterable[str]) -> list[str]:
        return [f"{self.root}/weights/{name}.json" for name in names]

    def feature_files(self, backbones: Iterable[str]) -> list[str]:
        return [f"{self.root}/features/{backbone}/{shard}.json" for backbone in backbones for shard in self.shards]

    # Judging

    @cached_property
    def wording(self) -> dict[str, str]:
        """The protocol, and each prompt's digest. Only targets that need them fail on them: `data` is their remedy."""
        if not self.has_judge:
            return {}
        try:
            hashes = required(self.benchmark.judging).prompts(self.settings).hashes
        except UserError as error:
            sys.exit(f"worldgauge: {error}")
        return {"protocol": protocol_in_words(self.settings, self.target), **hashes}

    @property
    def judge_weights(self) -> list[str]:
        """Only the embedded judge has any."""
        return self.weight_files(judge_weights(self.settings, self.target))

    @property
    def second_judge_weights(self) -> list[str]:
        return self.weight_files(second_judge_weights(self.settings))

    @property
    def judge_features(self) -> list[str]:
        return self.feature_files(required(self.benchmark.judging).feature_names(self.settings))

    @property
    def compared(self) -> list[str]:
        """The generators whose own videos a second judge and people see."""
        return [name for name in self.clip_owners if not (is_control(name) or self.benchmark.is_unranked(name))]

    def of_compared(self, name: str) -> list[str]:
        return self.of_each(self.compared, name)

    @property
    def agreement(self) -> list[str]:
        has_second = self.settings.second_judge and self.has_judge and self.compared
        return [f"{self.root.parent}/second_judge/{self.target}/summary.txt"] if has_second else []

    def judge_folder(self, generator: str) -> list[str]:
        return self.if_it_has_clips(generator, "judge") if self.has_judge else []

    # Scores

    def score_sources(self, generator: str) -> dict[str, list[str]]:
        """What its scorecard is made from."""
        has_plugins = bool(self.settings.plugins) and not self.benchmark.is_unranked(generator)
        owners = self.benchmark.evaluations_needed(self.settings, generator)
        return {
            "evaluations": self.of_each(owners, ".evaluation.json"),
            "imports": [f"{self.root}/imports.json"] if generator in self.imported else [],
            "plugin_scores": self.if_it_has_clips(generator, "metrics/.plugins.json") if has_plugins else [],
        }

    @property
    def plugins_checked(self) -> list[str]:
        return [f"{self.root}/features/plugins/metrics.json"] if self.settings.plugins and self.clip_owners else []

    def samples(self, generators: Iterable[str] | None = None) -> list[str]:
        return self.of_each(self.generators if generators is None else generators, "per_sample_scores.jsonl")

    def ratings_signature(self, _wildcards: object = None) -> str:
        if not self.ratings_file:
            sys.exit(f"worldgauge: the config names no file of people's ratings for {self.target}.")
        return stat_signature([self.ratings_file])

    @property
    def ratings_table(self) -> str:
        return f"{self.root}/{required(self.benchmark.human_ratings).table_name}"

    # Targets

    def scores(self, _wildcards: object = None) -> list[str]:
        """Every generator's results."""
        if not self.is_configured:
            sys.exit(
                f"worldgauge: the config has nothing for {self.target}. Give a generator a `{self.target}` folder."
            )
        names = ["scorecard.json", *self.benchmark.scorecards.extra_files]
        return [path for name in names for path in self.of_each(self.generators, name)]

    def everything(self, _wildcards: object = None) -> list[str]:
        """The scores, with the leaderboard and people's ratings."""
        files = self.scores()
        if self.generators:
            files += [f"{self.root}/leaderboard.csv", f"{self.root}/models.csv"]
        if self.ratings_file:
            files.append(f"{self.root}/people.txt")
        return files + self.agreement
