"""The one object that the Snakefile and the rules consult."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.code_version import module_file, rule_version
from worldgauge.errors import UserError
from worldgauge.example.marker import MARKER
from worldgauge.hashing import digest
from worldgauge.settings.validation import validate
from worldgauge.workflow import hooks
from worldgauge.workflow.configuration import full_config
from worldgauge.workflow.declared import declared_folder
from worldgauge.workflow.graph import BenchmarkGraph

# These decide how fast a result arrives, never what it is.
OPERATIONAL = {"cache": True, "clips_per_shard": True, "backbones": {"batch_size", "device"}}


class Flow:
    def __init__(self, config: dict[str, Any], home: Path) -> None:
        self.config, self.home = config, home
        self.settings = validate(config)
        self.results = declared_folder(Path(self.settings.results))
        self.logs = self.results / "logs"
        self.graphs = {target: BenchmarkGraph(self.settings, benchmark) for target, benchmark in BENCHMARKS.items()}
        self.configured = [graph for graph in self.graphs.values() if graph.is_configured]
        self.computed = [graph for graph in self.graphs.values() if graph.computed]
        self.judged = [graph for graph in self.graphs.values() if graph.judged]

    @classmethod
    def or_exit(
        cls,
        config: Mapping[str, Any],
        given: Mapping[str, Any],
        files: Sequence[Path],
        targets: Iterable[str],
        home: str,
    ) -> "Flow":
        """Exits with the message alone, where Snakemake would wrap it in a traceback."""
        try:
            flow = cls(full_config(config, given, files, Path(home)), Path(home))
            for target in set(targets) & set(flow.graphs):
                if not flow.graphs[target].is_configured:
                    raise UserError(f"The config has nothing for {target}: no generator has a `{target}` folder.")
        except UserError as error:
            sys.exit(f"worldgauge: {error}")
        return flow

    @property
    def example(self) -> list[Path]:
        return [declared_folder(Path(self.settings.example)) / MARKER] if self.settings.example else []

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
        hooks.hush_scheduler()
        hooks.on_start(Path(self.settings.results))

    def on_success(self) -> None:
        hooks.on_success(Path(self.settings.results), [graph.layout for graph in self.configured])

    def on_error(self) -> None:
        hooks.on_error(Path(self.settings.results))
