"""What the rules ask about a benchmark: its shards, its files, and digests that make a stale result rerun."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import Benchmark, Listing, Slot
from worldgauge.example.marker import is_rendered
from worldgauge.hashing import digest, files_under, stat_signature
from worldgauge.judge.description import judge_weights
from worldgauge.judge.providers import PROVIDER_MODULES
from worldgauge.layout import Layout
from worldgauge.settings.judge import OPERATIONAL_KEYS
from worldgauge.settings.names import is_control
from worldgauge.settings.root import Settings
from worldgauge.stages.imports import imports_signature, named_imports
from worldgauge.stages.sharding import shard_signature, slots_by_shard
from worldgauge.workflow.declared import declared_folder


class BenchmarkGraph:
    def __init__(self, settings: Settings, benchmark: Benchmark) -> None:
        self.settings, self.benchmark, self.target = settings, benchmark, benchmark.scheme.target
        self.layout = Layout(declared_folder(Path(settings.results)), self.target)
        self.computed = benchmark.computed_generators(settings)
        self._imports = named_imports(settings, benchmark)
        imported = [entry.generator or "" for entry in self._imports]
        self.generators = list(dict.fromkeys([*settings.generators_of(self.target), *self.computed, *imported]))
        self.ranked = [name for name in self.generators if name not in benchmark.unranked] or self.generators
        self.controls = list(filter(is_control, self.computed))
        benchmark.prompts(settings)  # a bad template is reported now, with the config's other mistakes
        self.ratings_file = benchmark.ratings_file(settings)
        self.judged = self.computed_files("judge") if self.computed and benchmark.is_judged(settings) else []
        self.judge_weights = list(judge_weights(settings, self.target))
        self.weights: dict[str, Source] = benchmark.weights(settings) if self.computed else {}
        self.shards = list(self._slots) if self._has_inputs() else ["000"] if self.computed else []

    @property
    def is_configured(self) -> bool:
        return bool(self.generators or self.ratings_file)

    def per_generator(self, *names: str, generators: Iterable[str] | None = None) -> list[Path]:
        chosen = self.generators if generators is None else generators
        folders = [declared_folder(self.settings.layout(self.target).generator(generator)) for generator in chosen]
        return [folder / name for folder in folders for name in names]

    def computed_files(self, *names: str) -> list[Path]:
        return self.per_generator(*names, generators=self.computed)

    @property
    def scorecards(self) -> list[Path]:
        return self.per_generator("scorecard.json", "raw_metric_table.jsonl", "per_sample_scores.jsonl")

    @property
    def shard_files(self) -> list[Path]:
        return [self.layout.shard(shard) for shard in self.shards]

    @property
    def admitted(self) -> list[Path]:
        return [self.layout.admitted] if self.computed else []

    @property
    def gate(self) -> Path:
        folders = {name: folders.model_dump()[self.target] for name, folders in self.settings.generators.items()}
        chosen = {name: folder for name, folder in folders.items() if folder}
        return self.layout.root / "clips" / f"checked-{digest([chosen, self.computed])[:12]}"

    @property
    def weights_checked(self) -> list[Path]:
        return [self.layout.weights_checked] if self.weights else []

    def weight_files(self, names: Iterable[str] | None = None) -> list[Path]:
        return [self.layout.weights(name) for name in (self.weights if names is None else names)]

    def weights_signature(self, names: Iterable[str] | None = None) -> str:
        sources = [self.weights[name] for name in (self.weights if names is None else names)]
        local = [file for source in sources if source.path for file in files_under(source.path)]
        return digest([[(source.origin, source.revision) for source in sources], stat_signature(local)])

    def files_of_shard(self, shard: str) -> list[Path]:
        return [self.layout.shard(shard), *[self.layout.controls(shard)] * bool(self.controls)]

    @property
    def all_shard_files(self) -> list[Path]:
        return [path for shard in self.shards for path in self.files_of_shard(shard)]

    @property
    def manifests(self) -> list[Path]:
        return self.per_generator("manifest.csv", generators=(name for name in self.computed if not is_control(name)))

    @property
    def reported(self) -> list[Path]:
        """What the tables and the report are made from."""
        scores = [*self.scorecards, self.layout.leaderboard("csv")] if self.generators else []
        return scores + [self.layout.people] * bool(self.ratings_file)

    def ratings_signature(self) -> str:
        return stat_signature([self.ratings_file or ""])

    @property
    def judge_features(self) -> list[Path]:
        backbones = self.benchmark.judge_features(self.settings)
        return [self.layout.features(backbone, shard) for backbone in backbones for shard in self.shards]

    @property
    def judge_modules(self) -> list[str]:
        return [self.benchmark.judging, PROVIDER_MODULES[self.settings.judge_of(self.target).provider]]

    def judge_signature(self) -> str:
        judge = self.settings.judge_of(self.target).model_dump(exclude=set(OPERATIONAL_KEYS))
        own = getattr(self.settings, self.target).model_dump(exclude={"judge"})
        return digest([judge, own, self.benchmark.prompts(self.settings).hashes, self.settings.backbones.precision])

    @property
    def import_files(self) -> list[Path]:
        return [self.layout.imports] if self._imports else []

    def imports_signature(self) -> str:
        return imports_signature(self._imports)

    def shard_signature(self, shard: str) -> str:
        return shard_signature(self._listing, self._slots.get(shard, [])) if self._has_inputs() else ""

    def listing_signature(self) -> str:
        """What the check reports beyond the clips themselves."""
        if not self._has_inputs():
            return ""
        listing = self._listing
        described = asdict(Listing(folders=listing.folders, unrecognised=listing.unrecognised, notes=listing.notes))
        return digest([described, listing.deviations, stat_signature(listing.tables)])

    def _has_inputs(self) -> bool:
        """The example's inputs appear during the run. Snakemake asks for a job's params again just before it."""
        example = self.settings.example
        return bool(self.computed) and (not example or is_rendered(example))

    @cached_property
    def _listing(self) -> Listing:
        return self.benchmark.listing(self.settings)

    @cached_property
    def _slots(self) -> dict[str, list[Slot]]:
        return slots_by_shard(self.settings, self._listing)
