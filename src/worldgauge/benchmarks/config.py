"""The whole config: the shared settings, with each registered benchmark's section and folder key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model, model_validator

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.settings.generators import GeneratorName, GeneratorSettings, as_generator_name, reserved_name_error
from worldgauge.settings.root import BenchmarkSection, Import, JudgedSection, Settings
from worldgauge.settings.section import validated


def validate(config: Mapping[str, Any], source: str = "The config") -> Settings:
    return validated(Config, config, source)


def usable_name(text: str) -> str:
    """The nearest generator name to one that comes from a file or a flag."""
    name = as_generator_name(text)
    return f"{name}_" if _is_taken(name) else name


def _is_taken(name: str) -> bool:
    """By what a benchmark keeps beside the generators' folders."""
    return any(
        each.is_unranked(name.casefold()) or (each.human_ratings and name.casefold() == each.human_ratings.table_name)
        for each in BENCHMARKS.values()
    )


class _CheckedSettings(Settings):
    @model_validator(mode="after")
    def _free_names(self) -> "_CheckedSettings":
        for name in [*self.generators, *(entry.generator for entry in self.imports)]:
            if name and _is_taken(name):
                raise reserved_name_error(name)
        return self

    @model_validator(mode="after")
    def _distinct_runs(self) -> "_CheckedSettings":
        for target in BENCHMARKS:
            seen: dict[object, str] = {}
            for name in self.generators_of(target):
                own = self.generators[name]
                first = seen.setdefault((self.model_of(name), own.step, own.seed), name)
                if first != name:
                    raise ValueError(f"generators: {first} and {name} are one model; give each its own seed or step")
        return self

    @model_validator(mode="after")
    def _workable_benchmarks(self) -> "_CheckedSettings":
        for target, benchmark in BENCHMARKS.items():
            if self.generators_of(target):
                self.check_judge(target)
            benchmark.check_settings(self)
            self._check_other_models(target)
        return self

    def _check_other_models(self, target: str) -> None:
        section = getattr(self, target)
        for key in section.model_keys if isinstance(section, JudgedSection) else ():
            if getattr(section, key) and self.judge_of(target).is_embedded:
                raise ValueError(f"{target}.{key} needs a judge service; the embedded judge has one model")


def _as_target(given: object) -> object:
    """A benchmark can also be named by the id in its scorecards."""
    for target, benchmark in BENCHMARKS.items():
        if given == benchmark.metric_set.id:
            return target
    return given


def _redeclared(model: Any, name: str, annotation: Any) -> tuple[Any, Any]:
    """A field with a narrower type, and its own default."""
    field = model.model_fields[name]
    return annotation, Field(field.default)


def _compose() -> type[Settings]:
    targets: Any = Literal[tuple(BENCHMARKS)]
    folders: dict[str, Any] = {}
    sections: dict[str, Any] = {}
    for target, benchmark in BENCHMARKS.items():
        folders[target] = (benchmark.folder_type | None, Field(None, description=benchmark.folder_help))
        section = benchmark.settings_type
        if not issubclass(section, BenchmarkSection):
            section = create_model(section.__name__, __base__=(section, BenchmarkSection))
        sections[target] = (section, Field(default_factory=section))
    generator: Any = create_model("GeneratorFolders", __base__=GeneratorSettings, **folders)
    benchmark_key = _redeclared(Import, "benchmark", Annotated[targets, BeforeValidator(_as_target)])
    entry: Any = create_model("Import", __base__=Import, benchmark=benchmark_key)
    return create_model(
        "Settings",
        __base__=_CheckedSettings,
        generators=_redeclared(Settings, "generators", dict[GeneratorName, generator]),
        imports=_redeclared(Settings, "imports", list[entry]),
        **sections,
    )


Config = _compose()
