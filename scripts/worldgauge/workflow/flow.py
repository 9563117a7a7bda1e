"""The one object that the Snakefile and the rules consult."""

import sys
from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

from worldgauge.backbones.gpus import visible_gpus
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.code_version import module_file, rule_version
from worldgauge.errors import UserError
from worldgauge.example.marker import MARKER
from worldgauge.hashing import digest
from worldgauge.layout import Layout
from worldgauge.settings.validation import validate
from worldgauge.workflow import hooks
from worldgauge.workflow.configuration import full_config
from worldgauge.workflow.declared import declared_folder
from worldgauge.workflow.graph import BenchmarkGraph

# These decide how fast a result arrives, never what it is.
OPERATIONAL = {"cache": True, "clips_per_shard": True, "backbones": {"batch_size", "device"}}


class Flow:
    def __init__(self, config: dict[str, Any], home: Path, workflow: Any = None) -> None:
        self.config, self.home, self._workflow = config, home, workflow
        self.settings = validate(config)
        self.results = declared_folder(Path(self.settings.results))
        self.logs = self.results / "logs"
        self.graphs = {target: BenchmarkGraph(self.settings, benchmark) for target, benchmark in BENCHMARKS.items()}
        self.configured = [graph for graph in self.graphs.values() if graph.is_configured]
        self.computed = [graph for graph in self.graphs.values() if graph.computed]
        self.judged = [graph for graph in self.graphs.values() if graph.judged]

    @classmethod
    def or_exit(cls, workflow: Any, config: Mapping[str, Any]) -> "Flow":
        """Exits with the message alone, where Snakemake would wrap it in a traceback."""
        home, given = Path(workflow.basedir), workflow.config_settings.overwrite_config
        try:
            flow = cls(full_config(config, given, workflow.overwrite_configfiles, home), home, workflow)
        except UserError as error:
            sys.exit(f"worldgauge: {error}")
        hooks.watch_snakemake(when_idle=flow.on_idle)
        return flow

    def results_of(self, target: str) -> list[str]:
        """Every fixed file that a rule makes for a benchmark, so that deleting any one brings it back."""
        if not (graph := self.graphs[target]).is_configured:
            sys.exit(f"worldgauge: the config has nothing for {target}. Give a generator a `{target}` folder.")
        folders = (f"{graph.layout.root}/", *(f"{folder}/" for folder in graph.per_generator("")))
        return [path for path in self._fixed_outputs if path.startswith(folders)]

    @property
    def _fixed_outputs(self) -> list[str]:
        return [str(path) for rule in self._workflow.rules if not rule.has_wildcards() for path in rule.output]

    @property
    def targets(self) -> set[str]:
        """Known only once the Snakefile has been parsed."""
        return set(self._workflow.dag_settings.targets)

    @property
    def example(self) -> list[Path]:
        return [declared_folder(Path(self.settings.example)) / MARKER] if self.settings.example else []

    def gpus_for(self, weights: Sized) -> int:
        """A job that loads weights asks for one GPU, if the run is to use them."""
        device = self.settings.backbones.device
        return int(bool(len(weights)) and (device.startswith("cuda") or (device == "auto" and bool(visible_gpus()))))

    @property
    def local_gpus(self) -> int:
        return 1 if ":" in self.settings.backbones.device else max(1, len(visible_gpus()))

    def code(self, script: str, *modules: str) -> str:
        """Covers a rule's script with all that it imports, and any modules that it loads by name."""
        return rule_version(self.home / "scripts" / f"{script}.py", *map(module_file, modules))

    def uses(self, *keys: str) -> str:
        """A digest of some settings, named by dotted keys, so that a change reruns only the rules that use it."""
        values = []
        for key in keys:
            value: Any = self.settings.model_dump(exclude=OPERATIONAL)  # type: ignore[arg-type]
            for part in key.split("."):
                value = value[part]
            values.append(value)
        return digest(values)

    def on_start(self) -> None:
        hooks.on_start(Path(self.settings.results), is_example=bool(self.settings.example))

    def on_idle(self) -> None:
        hooks.show([graph.layout.admitted for graph in self.computed] if "check" in self.targets else [])
        hooks.show(layout.summary for layout in self._scored)

    def on_success(self) -> None:
        hooks.show(layout.summary for layout in self._scored)
        hooks.on_success(Path(self.settings.results), self._scored, self._fixed_outputs)

    def on_error(self) -> None:
        hooks.on_error(Path(self.settings.results))

    @property
    def _scored(self) -> list[Layout]:
        """The benchmarks whose scores this run's targets bring up to date."""
        is_all = not self.targets or not self.targets.isdisjoint({"all", "tables", "report"})
        return [
            self.settings.layout(graph.target) for graph in self.configured if is_all or graph.target in self.targets
        ]
