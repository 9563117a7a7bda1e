"""The config of a run: which one it has, and what the rules take from it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from worldgauge.backbones.gpus import planned_device, visible_gpus
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, exiting_on_mistakes
from worldgauge.example.files import example_files
from worldgauge.io.config_files import read_config, require_small
from worldgauge.ownership.own_files import OwnFiles
from worldgauge.plugins.loading import env_content, plugin_content
from worldgauge.settings.root import Settings
from worldgauge.settings.secrets import concealed
from worldgauge.settings.section import merged
from worldgauge.versions.library import workflow_version
from worldgauge.workflow.comparison_jobs import ComparisonJobs
from worldgauge.workflow.configured_benchmark import ConfiguredBenchmark
from worldgauge.workflow.generate_jobs import GenerateJobs
from worldgauge.workflow.job import RunFacts
from worldgauge.workflow.judge_jobs import JudgeJobs
from worldgauge.workflow.paths import declared_folder
from worldgauge.workflow.requested import Requested
from worldgauge.workflow.seeds_and_steps import Expansion, expand_generators
from worldgauge.workflow.start import OWN_RESULTS_MARKER

EXAMPLE_FOLDER = "results/example"
NOTHING_TO_SCORE = (
    "The config names nothing to score. Add `generators` or `imports`; `worldgauge init` writes a starter."
)
# These decide how fast a result arrives, never what it is.
OPERATIONAL: Any = {"cache": True, "clips_per_shard": True, "backbones": {"batch_size", "device"}}


class Project:
    def __init__(
        self,
        config: dict[str, Any],
        home: Path,
        uses_conda: bool = False,
        targets: Callable[[], Collection[str]] = tuple,
        is_cluster_job: bool = False,
    ) -> None:
        """`home` is the folder of the Snakefile."""
        given = validate(config)
        self.has_commands = any(own.generate for own in given.generators.values())
        config = concealed(config)
        # A job on a cluster parses the Snakefile anew, by when training may have written other checkpoints.
        planned = given.run_state().generators if is_cluster_job else None
        expansion = Expansion(planned) if planned else expand_generators(config.get("generators") or {})
        self.config, self.notes = config | {"generators": expansion.generators}, expansion.notes
        self.home, self.uses_conda = home, uses_conda
        self.settings = validate(self.config)
        self.results = declared_folder(Path(self.settings.results))
        self.benchmarks = {
            name: ConfiguredBenchmark(self.settings, each, self.results) for name, each in BENCHMARKS.items()
        }
        self.configured = [each for each in self.benchmarks.values() if each.is_configured]
        self.with_generators = [each for each in self.configured if each.generators]
        self.with_clips = [each for each in self.configured if each.clip_owners]
        self.with_judge = [each for each in self.configured if each.has_judge]
        self.with_ratings = [each for each in self.configured if each.ratings_file]
        self.with_cases = [each for each in self.benchmarks.values() if each.has_cases]
        self.plugin_contents = [f"{file}: {plugin_content(Path(file))}" for file in self.settings.plugins]
        self.plugin_contents += env_content(self.settings.plugin_env) if self.settings.plugins else []
        self.requested = requested = Requested(targets, self.results)
        self.generate_jobs = GenerateJobs(self.settings, self.benchmarks, self.results, requested)
        self.judge_jobs = self._judge_jobs_under(self.settings)
        self.comparisons = {
            target: ComparisonJobs(self.settings, each, self.results, self._judge_jobs_under)
            for target, each in BENCHMARKS.items()
            if each.compares_judges(self.settings)
        }
        judges = [self.settings.judge_of(each.target) for each in self.with_judge]
        if any(judge and judge.serve and judge.batch for judge in [*judges, self.settings.second_judge]):
            self.notes.append("`batch` has no effect on a judge that the run serves itself.")

    def _judge_jobs_under(self, settings: Settings) -> JudgeJobs:
        return JudgeJobs(settings, self.benchmarks, self.results, self.requested, self.gpus_for(True))

    def require_something_to_score(self) -> None:
        if not self.configured:
            raise UserError(NOTHING_TO_SCORE)

    @property
    def planned(self) -> list[ConfiguredBenchmark]:
        """What the target `plan` counts. If no generator is named yet, it counts for one."""
        return self.with_clips if self.settings.generators or self.configured else self.with_cases

    @cached_property
    def own_files(self) -> OwnFiles:
        return OwnFiles(Path(self.settings.results))

    @property
    def run_facts(self) -> RunFacts:
        return RunFacts(self.settings.results, str(self.settings.store().root), bool(self.settings.example))

    @cached_property
    def code(self) -> str:
        return workflow_version(self.home, self.uses_conda)

    def uses(self, *keys: str) -> dict[str, Any]:
        """Some settings, by dotted keys. As a rule's param, they make a change rerun only the rules that use it."""
        values = {}
        for key in keys:
            value = self._signed_settings
            for part in key.split("."):
                value = value[part]
            values[key] = value
        return values

    @cached_property
    def layout(self) -> dict[str, Any]:
        """As a param of the rules that make tables."""
        return self.settings.layout().model_dump()

    @cached_property
    def _signed_settings(self) -> Any:
        """A benchmark's judges are left out, since the judging rules sign what of them can change an answer."""
        return self.settings.model_dump(exclude=OPERATIONAL | {target: {"judge", "judges"} for target in BENCHMARKS})

    @property
    def example_folder(self) -> Path | None:
        return declared_folder(Path(self.settings.example)) if self.settings.example else None

    @property
    def example_files(self) -> list[Path]:
        return example_files(self.example_folder) if self.example_folder else []

    @cached_property
    def device(self) -> str:
        return planned_device(self.settings.backbones.device)

    def gpus_for(self, has_network: object) -> int:
        """A job that runs torch asks for one GPU, if the run is to use them."""
        return 1 if has_network and self.device.startswith("cuda") else 0

    @property
    def local_gpus(self) -> int:
        is_one_device = ":" in self.settings.backbones.device
        return 1 if is_one_device else max(1, len(visible_gpus()))


def load_project(workflow: Any, home: Path, config: Mapping[str, Any], given: Mapping[str, Any]) -> Project:
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)

    def targets() -> Collection[str]:
        return (workflow.dag_settings.targets or ["all"]) if workflow.is_main_process else []

    with exiting_on_mistakes():
        whole = full_config(config, given, workflow.overwrite_configfiles, home)
        return Project(whole, home, uses_conda, targets, is_cluster_job=not workflow.is_main_process)


def full_config(
    config: Mapping[str, Any], given: Mapping[str, Any], files: Sequence[Path], home: Path
) -> dict[str, Any]:
    """`config` is the defaults with `given` merged in. The example is added only if the user names no inputs."""
    for file in files:
        read_config(Path(file))  # for its checks: Snakemake lets a repeated key pass
    require_small(dict(given), "The config")  # it may also come from --config, or from a parent workflow
    settings = validate(config, ", ".join(map(str, files)) or "The config")
    is_preparing = given.get("judge") or any(each.downloads(settings) for each in BENCHMARKS.values())
    has_cases = any(
        each.generator_inputs and each.generator_inputs.is_enabled(settings) for each in BENCHMARKS.values()
    )
    if _names_inputs(settings) or (
        files and (is_preparing or has_cases)
    ):  # `audit`, `data` and `inputs` need no videos
        return dict(config)
    if files:
        raise UserError(NOTHING_TO_SCORE)
    return _with_example(config, given, settings.results, home)


def _names_inputs(settings: Settings) -> bool:
    if settings.generators or settings.imports:
        return True
    # Controls and people's ratings can be scored without any generator.
    return any(
        (each.controls and each.controls.kinds(settings)) or (each.human_ratings and each.human_ratings.file(settings))
        for each in BENCHMARKS.values()
    )


def _with_example(config: Mapping[str, Any], given: Mapping[str, Any], results: str, home: Path) -> dict[str, Any]:
    if Path("worldgauge.yaml").exists():
        print("worldgauge.yaml is here, but is read only with --configfile worldgauge.yaml. Running the example.")
    if Path(results, OWN_RESULTS_MARKER).exists():
        print(f"No config is given, so the example runs. It writes to {results}/example, to spare your results.")
        results = f"{results}/example"
        given = {**given, "results": results}
    example = yaml.safe_load((home / "config" / "example.yaml").read_text(encoding="utf-8"))
    if given.get("judge"):  # the example's reason to skip the audit holds for its own judge alone
        del example["audit"]
    return merged(merged(config, _moved(example, f"{results}/example")), given)


def _moved(value: Any, folder: str) -> Any:
    if isinstance(value, dict):
        return {key: _moved(inner, folder) for key, inner in value.items()}
    if isinstance(value, list):
        return [_moved(inner, folder) for inner in value]
    return value.replace(EXAMPLE_FOLDER, folder) if isinstance(value, str) else value
