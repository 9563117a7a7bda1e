"""The one object that the Snakefile and the rules consult."""

import sys
import uuid
from collections.abc import Mapping, Sized
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.backbones.gpus import visible_gpus
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.code_version import PACKAGE, module_file, rule_version
from worldgauge.errors import UserError
from worldgauge.example.marker import MARKER
from worldgauge.hashing import digest, file_digest
from worldgauge.layout import Layout
from worldgauge.outputs import write_text
from worldgauge.run_state import last_ran_elsewhere, record_outputs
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
        self.scored = [graph for graph in self.graphs.values() if graph.generators]
        self.ranked = {graph.target: graph.ranked for graph in self.scored}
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

    @cached_property
    def epoch(self) -> Path:
        """As old as Snakemake's records of what each result was made from, so that without them everything reruns.

        The records lie in the working folder, so a run from another folder outdates them too.
        """
        results = Path(self.settings.results)
        path = Path(".snakemake", "epochs", digest(str(results.resolve()))[:16])
        if not path.exists() or last_ran_elsewhere(results):
            write_text(path, uuid.uuid4().hex)
        return path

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

    def package_files(self, folder: str) -> str:
        """A digest of files that are not code, such as templates."""
        return digest([file_digest(path) for path in sorted((PACKAGE / folder).glob("*.*"))])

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
        hooks.on_start(Path(self.settings.results), self.settings.store(), is_example=bool(self.settings.example))

    def on_idle(self) -> None:
        self._record_outputs()
        hooks.show([graph.layout.admitted for graph in self.computed] if "check" in self.targets else [])
        self._show_results()

    def on_success(self) -> None:
        self._record_outputs()
        self._show_results()
        results = Path(self.settings.results)
        unused = [target for target, graph in self.graphs.items() if not graph.is_configured]
        unused += [target for target in ("tables", "report") if not self._asks_for(target)]
        folders = [results / name for name in unused if self._up_to_date]
        hooks.on_success(results, self._up_to_date, self._fixed_outputs, folders)

    def on_error(self) -> None:
        hooks.on_error(Path(self.settings.results))

    def _record_outputs(self) -> None:
        """For `benchmark-run`, which asks for a scoring rule by name and then copies its results."""
        if any(f"{target}_score" in self.targets for target in self.graphs):
            record_outputs(Path(self.settings.results), self._fixed_outputs)

    def _show_results(self) -> None:
        for graph in (self.graphs[layout.target] for layout in self._up_to_date):
            hooks.show(
                [graph.layout.summary] * bool(graph.generators) + [graph.layout.people] * bool(graph.ratings_file)
            )
        for target, path in {"tables": "tables/", "report": "report/index.html"}.items():
            if self._asks_for(target):
                print(f"{target.title()}: {self.settings.results}/{path}", file=sys.stderr)

    def _asks_for(self, *targets: str) -> bool:
        return not self.targets or not self.targets.isdisjoint({"all", *targets})

    @property
    def _up_to_date(self) -> list[Layout]:
        """The benchmarks whose scores this run's targets cover."""
        return [self.settings.layout(g.target) for g in self.configured if self._asks_for(g.target, "tables", "report")]
