"""One benchmark under a run's config: the generators, shards and weights that its rules are expanded over.

Making one never fails on the user's tables or folders. A mistake in them is raised by the signatures, which Snakemake
asks for only if a job needs them, so that it stops only the targets that it concerns.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.shards import FIRST_SHARD, shard_signature, slots_by_shard
from worldgauge.errors import UserError, some_of
from worldgauge.example.files import FRAME_FOLDER, example_files
from worldgauge.io.hashing import digest, files_under, stat_signature
from worldgauge.judge.model_identity import judge_weights, second_judge_weights
from worldgauge.judge.protocol import protocol_in_words
from worldgauge.settings.generators import is_control
from worldgauge.settings.judge import Role
from worldgauge.settings.root import Settings
from worldgauge.stages.generator_inputs import inputs_signature
from worldgauge.stages.imports import named_imports
from worldgauge.stages.spot_check import has_answers, sheet_files
from worldgauge.workflow.paths import generator_wildcard, real_path


class ConfiguredBenchmark:
    def __init__(self, settings: Settings, benchmark: AnyBenchmark, results: Path) -> None:
        self.settings, self.benchmark, self.target = settings, benchmark, benchmark.target
        self.sources = ClipSources(settings, benchmark)

        self.clip_owners = benchmark.clip_owners(settings)
        self.controls = [name for name in self.clip_owners if is_control(name)]
        self.checked = [name for name in self.clip_owners if not is_control(name)]  # controls come after the check
        self.imported = [name for name, _ in named_imports(settings, benchmark)]
        # All that get a scorecard; those that tables rank; and those whose videos a second judge and people see.
        self.generators = list(dict.fromkeys([*settings.generators_of(self.target), *self.clip_owners, *self.imported]))
        self.ranked = [name for name in self.generators if not benchmark.is_unranked(name)] or self.generators
        self.compared = [name for name in self.clip_owners if not (is_control(name) or benchmark.is_unranked(name))]
        self._folders = {name: generator_wildcard(results / self.target, name) for name in self.generators}

        self.shards: list[str] = []
        with suppress(UserError):
            self.shards = self.sources.shards if self.clip_owners else []
        # The folders that hold a shard's probed clips.
        self.shard_folders = ["clips", "controls"] if self.controls else ["clips"]
        self.weights = benchmark.all_weights(settings) if self.clip_owners else {}

        self.has_judge = bool(self.clip_owners) and benchmark.is_judged(settings)
        self.has_cases = benchmark.generator_inputs is not None and benchmark.generator_inputs.is_enabled(settings)
        self.has_spot_check = benchmark.spot_check is not None and benchmark.spot_check.is_enabled(settings)
        self.ratings_file = benchmark.human_ratings.file(settings) if benchmark.human_ratings else None
        self._sheet_folder = real_path(results / "spot_check" / self.target)
        self.is_configured = bool(self.generators or self.ratings_file)

    def folders(self, generators: Iterable[str]) -> list[str]:
        """The values of the {generator} wildcard for these generators."""
        return [self._folders[name] for name in generators]

    def generator_in(self, folder: str) -> str:
        """The name behind a value of the {generator} wildcard."""
        for name, own_folder in self._folders.items():
            if own_folder == folder:
                return name
        known = ", ".join(self.generators) or "none"
        raise UserError(f"the config has no generator {folder} for {self.target}. It has: {known}.")

    def require_folders(self) -> None:
        """Raises if the tables cannot be read, or a generator's folder is absent."""
        if self.clip_owners and self.sources.absent_folders:
            raise UserError(self.sources.absent_folders)

    def require_table_steps(self) -> None:
        """Raises if a model's `table_step` is none of its steps, which a table would find only after all the work."""
        steps: dict[str, set[int | None]] = {}
        for name in self.generators:
            own = self.settings.generators.get(name)
            steps.setdefault(self.settings.model_of(name) if own else name, set()).add(own.step if own else None)
        layout = self.settings.layout()
        for model, own_steps in steps.items():
            wanted = layout.style_of(model).table_step
            known = sorted(step for step in own_steps if step is not None)
            if isinstance(wanted, int) and known and wanted not in known:
                raise UserError(
                    f"The table_step of {model} is {wanted}, but on {self.benchmark.metric_set.name} it has only these "
                    f"steps: {some_of([str(step) for step in known], 12)}. Until that step is there, remove "
                    f"table_step, or run the target `{self.target}_score`, which makes no table."
                )

    @property
    def check_can_stop_run(self) -> bool:
        if not self.clip_owners:
            return False
        return bool(self.settings.strict or self.sources.absent_folders or self.sources.has_generator_without_clips)

    @cached_property
    def has_spot_check_answers(self) -> bool:
        """Whether someone has begun to fill in a sheet."""
        return self.has_judge and self.has_spot_check and has_answers(self._sheet_folder)

    @property
    def judge_features(self) -> list[str]:
        """The features that its judge is told."""
        return self.benchmark.judging.feature_names(self.settings) if self.benchmark.judging else []

    def judge_weights(self, role: Role) -> list[str]:
        """Only the embedded judge has any."""
        if role == "second_judge":
            return list(second_judge_weights(self.settings))
        return list(judge_weights(self.settings, self.target))

    # Params

    @cached_property
    def wording(self) -> dict[str, str]:
        """The judge's protocol, and each prompt's digest."""
        if not self.has_judge:
            return {}
        hashes = required(self.benchmark.judging).prompts(self.settings).hashes
        return {"protocol": protocol_in_words(self.settings, self.target), **hashes}

    @property
    def control_settings(self) -> list[str]:
        return [f"{self.target}.{key}" for key in required(self.benchmark.controls).settings_keys]

    @property
    def inputs_signature(self) -> str:
        if not self.has_cases:
            raise UserError(f"the config names no tables for {self.target}, so there is nothing to generate.")
        if self.settings.example:  # its tables are rendered during the run, and are inputs of the rule
            return ""
        return inputs_signature(self.settings, self.benchmark)

    @property
    def sheets_signature(self) -> str:
        return stat_signature(sheet_files(self._sheet_folder))

    @property
    def ratings_signature(self) -> str:
        if not self.ratings_file:
            raise UserError(f"the config names no file of people's ratings for {self.target}.")
        return stat_signature([self.ratings_file])


class ClipSources:
    """One benchmark's tables and clips, and their signatures for rules' params.

    They are signed instead of being declared as inputs: there are thousands, some are rightly missing, and a file's
    time alone does not show that it was replaced.

    The example's appear during the run, and so do generated ones. Snakemake asks for a job's params again just before
    it starts the job, so for the example nothing is remembered here, and generated clips are listed anew.
    """

    def __init__(self, settings: Settings, benchmark: AnyBenchmark) -> None:
        self._settings, self._benchmark = settings, benchmark
        self._generators = settings.generators_of(benchmark.target)
        self._after_generating: ClipSources | None = None

    def after(self, marks: list[Path]) -> "ClipSources | ClipsToCome":
        """As they are once the jobs that leave these marks have generated their videos."""
        if not marks:
            return self
        if self._after_generating is None and all(mark.exists() for mark in marks):
            self._after_generating = ClipSources(self._settings, self._benchmark)
        return self._after_generating or ClipsToCome()

    @property
    def shards(self) -> list[str]:
        return [FIRST_SHARD] if self._settings.example else list(self._slots)

    @cached_property
    def has_generator_without_clips(self) -> bool:
        """An empty seed or step does not count while another has clips, since the check then lets the run go on."""
        if self._settings.example:
            return False
        # The answer decides jobs' inputs, so it must be the same before and after the run has generated videos.
        has_command = any(self._settings.generators[name].generate for name in self._generators)
        are_all_empty = not has_command and 0 < len(self.listing.empty_runs) == len(self.listing.folders)
        return are_all_empty or bool(self.listing.misnamed_generators())

    @property
    def absent_folders(self) -> str:
        """A message that names them."""
        return "" if self._settings.example else "\n".join(self.listing.absent.values())

    @property
    def has_any_file(self) -> bool:
        """In any generator's folder, whatever its name. With controls alone, the ground truth is what counts."""
        if self._settings.example or not self.listing.folders:
            return True
        has_clips = any(slot.paths for slot in self.listing.slots if slot.owner != REFERENCE)
        return has_clips or any(self.listing.unrecognised.values())

    @property
    def awaits_videos(self) -> bool:
        """Whether some generator's folder is still absent or empty."""
        if self._settings.example:
            return False
        lacking = self.listing.generators_without_clips()
        return bool(self.listing.empty_runs) or any(not self.listing.unrecognised.get(name) for name in lacking)

    def shard_signature(self, shard: str) -> str:
        if not self._settings.example:
            return shard_signature(self.listing, self._slots.get(shard, []))
        listing = self._example_listing()
        return shard_signature(listing, listing.slots)

    def listing_signature(self) -> str:
        """Of what the check reports beyond the clips themselves."""
        listing = self._example_listing() if self._settings.example else self.listing
        deviations = [asdict(note) for note in listing.deviations]
        reported = [list(listing.folders.items()), listing.unrecognised, listing.is_cut_short, listing.notes]
        reported += [listing.empty_runs, listing.unread, listing.remarks]
        return digest([reported, deviations, stat_signature(listing.tables)])[:16]

    def _example_listing(self) -> Listing[Any]:
        folder = Path(self._settings.example or "")
        is_rendered = all(path.exists() for path in [*example_files(folder), folder / FRAME_FOLDER])
        return self._benchmark.listing(self._settings) if is_rendered else Listing()

    @cached_property
    def listing(self) -> Listing[Any]:
        return self._benchmark.listing(self._settings)

    @cached_property
    def _slots(self) -> dict[str, list[Slot]]:
        return slots_by_shard(self._settings, self.listing)


class ClipsToCome:
    """No receipt has these signatures, so every job that looks at the clips is outdated."""

    def shard_signature(self, shard: str) -> str:
        return "to be generated"

    def listing_signature(self) -> str:
        return "to be generated"


def weight_sources(sources: Iterable[Source]) -> list[str]:
    """Where each comes from. Local files are signed as well."""
    described = []
    for source in sources:
        version = stat_signature(files_under(source.path))[:16] if source.path else source.revision
        described.append(f"{source.origin} {version}".strip())
    return described
