"""What MemoBench's rules ask beyond what every benchmark's do."""

from pathlib import Path

from worldgauge.benchmarks.memobench.groups import Extractor, chosen_groups, extractors, extractors_on
from worldgauge.benchmarks.memobench.templates import templates
from worldgauge.hashing import digest
from worldgauge.workflow.graph import BenchmarkGraph


class MemoBenchGraph:
    def __init__(self, graph: BenchmarkGraph) -> None:
        self._graph, self._settings = graph, graph.settings
        self.groups = chosen_groups(graph.settings) if graph.computed else []
        self.feature_groups = [group for group in self.groups if group != "vqa"]

    def on(self, backbone: str) -> list[Extractor]:
        return list(extractors_on(self._settings, backbone).values())

    def modules(self, backbone: str) -> list[str]:
        return [extractor.qualified for extractor in self.on(backbone)]

    def weight_files(self, backbone: str) -> list[Path]:
        return self._graph.weight_files(sorted({name for extractor in self.on(backbone) for name in extractor.weights}))

    def feature_signature(self, backbone: str) -> str:
        """Which features a job makes, and every setting that any extractor reads."""
        own = self._settings.memobench.model_dump(
            include={"max_side", "sample_step", "field_of_view", "ors_frames", "real_prompts"}
        )
        shared = self._settings.backbones.model_dump(exclude={"preset", "weights", "batch_size", "device"})
        return digest([self.modules(backbone), own, shared, templates(self._settings).hashes["visible"]])

    def env(self, backbone: str) -> str:
        return self.on(backbone)[0].env

    def feature_files(self, group: str) -> list[Path]:
        backbones = dict.fromkeys(extractor.backbone for extractor in extractors(self._settings, [group]).values())
        return [self._graph.layout.features(backbone, shard) for backbone in backbones for shard in self._graph.shards]

    @property
    def group_tables(self) -> list[Path]:
        return self._graph.computed_files(*(f"metrics/{group}.csv" for group in self.groups))

    @property
    def official_files(self) -> list[Path]:
        names = [f"eval_{self._settings.memobench.mode}.csv", *["ors_scores.csv"] * ("ors" in self.groups)]
        return self._graph.computed_files(*names) + self._graph.per_generator(
            "manifest.csv", generators=self._graph.controls
        )
