"""Turns the flags and environment variables of WorldFoundry's `benchmark-run` into a config.

A flag outranks --configfile and the variables. An unset flag is None, and is dropped before the merge, so that it
leaves the file's value alone.
"""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.locating import nearest_files_named
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.benchmarks.memobench.settings import default_groups, groups_in
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.worldreasonbench.pair_listing import root_of_videos
from worldgauge.benchmarks.worldreasonbench.repository import PROMPT_FILES, QA_FILES
from worldgauge.cli.foundry_flags import BENCHMARK_IDS, IMPORT_MODES, JUDGE_PROVIDERS, SPLIT_MODES
from worldgauge.errors import UserError
from worldgauge.io.config_files import read_config
from worldgauge.settings.root import Settings
from worldgauge.settings.secrets import concealed
from worldgauge.settings.section import merged

RESULTS_VARIABLES = {
    "memobench": "MEMOBENCH",
    "videoscience": "VIDEOSCIENCE_BENCH",
    "worldreasonbench": "WORLDREASONBENCH",
}
STEP_ONE = [group for group in default_groups("official") if group not in ("ors", "vqa", "memory")]
PROTOCOL_METRICS = {
    "qa": ["qa"],
    "pointwise": ["pointwise", "pointwise_spearman", "induced_pairwise_accuracy"],
    "pairwise": ["pairwise_accuracy_with_ties", "pairwise_accuracy_without_ties"],
}
KEY_VARIABLE = "WORLDGAUGE_API_KEY"  # carries --api-key
NO_CAP = 10**9  # naming a judge to this command is consent to its cost, as in WorldFoundry
PROVIDER_VARIABLE, MODEL_VARIABLE = "WORLDFOUNDRY_VIDEOSCIENCE_PROVIDER", "WORLDFOUNDRY_VIDEOSCIENCE_MODEL"
PROVIDER_NAMES = {"openai": "openai-responses", "openai-chat": "openai"}  # WorldFoundry's, and ours
USUAL_MODELS = {"openai-responses": "gpt-6-luna", "gemini": "gemini-3.1-pro-preview", "openai": "Qwen/Qwen3.5-27B"}

_Config = dict[str, Any]


def config_from(flags: Namespace, env: Mapping[str, str], generator: str) -> _Config:
    target = BENCHMARK_IDS[flags.benchmark_id]
    config = read_config(Path(flags.configfile)) if flags.configfile else {}
    if "generators" in config or "imports" in config:
        raise UserError(
            f"{flags.configfile}: with benchmark-run the flags name the inputs; drop `generators` and `imports`."
        )
    results, videos = results_path(flags, env), _videos(target, flags, env)
    config = merged(config, _without_none({"strict": flags.strict or None, "memobench": {"mode": _split(flags)}}))
    if _is_import(flags, has_results=bool(results), has_inputs=bool(videos or flags.pairs_json)):
        return concealed(config | {"imports": [_import_entry(flags, target, results, generator)]})
    if not videos and not flags.pairs_json:
        raise UserError("A run needs --generated-artifact-dir. To import results, give --mode official-validation.")
    config["judge"] = _judge_section(config, target, flags, env)
    config = merged(config, {"backbones": _without_none({"device": flags.device, "preset": flags.preset})})
    if target == "memobench":
        section = _memobench_section(flags, config)
    elif target == "videoscience":
        section = _videoscience_section(flags, config)
    else:
        section = _worldreasonbench_section(flags, config, videos)
    config = merged(config, {target: _without_none(section)})
    return concealed(config | {"generators": _generators(flags, target, config[target], generator, videos)})


def results_path(flags: Namespace, env: Mapping[str, str]) -> str | None:
    variable = f"{RESULTS_VARIABLES[BENCHMARK_IDS[flags.benchmark_id]]}_RESULTS_PATH"
    return flags.official_results_path or _path_in(env, variable)


def require_judge_flags(settings: Settings, target: str) -> None:
    if settings.judge_of(target).provider is None:
        raise UserError(
            f"{target} needs a judge, and none is named. Add one of these, or a --configfile with a `judge`:\n"
            "  --base-url http://127.0.0.1:8000/v1 --judge-model Qwen/Qwen3.5-27B  # your own server\n"
            "  --judge-provider gemini  # paid; so are openai, openai-chat and anthropic\n"
            "  --judge-provider embedded --judge-model Qwen/Qwen3.5-4B  # free, for one GPU\n"
            "  --judge-provider embedded  # SmolVLM, which needs no GPU, but is only for trying the workflow"
        )


def _without_none(config: _Config) -> _Config:
    return {
        key: _without_none(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if value is not None
    }


def _path_in(env: Mapping[str, str], name: str) -> str | None:
    return os.path.abspath(os.path.expanduser(value)) if (value := env.get(f"WORLDFOUNDRY_{name}")) else None


def _split(flags: Namespace) -> str | None:
    splits = set(flags.mode) & set(SPLIT_MODES)
    if len(splits) > 1:
        return "both"
    return splits.pop() if splits else None


def _is_import(flags: Namespace, has_results: bool, has_inputs: bool) -> bool:
    if flags.run_official:
        return False
    if named := [mode for mode in flags.mode if mode not in SPLIT_MODES]:
        return named[-1] in IMPORT_MODES
    if flags.official_results_path:  # a flag outranks the variables
        has_inputs = bool(_videos(BENCHMARK_IDS[flags.benchmark_id], flags, {}) or flags.pairs_json)
    return has_results and not has_inputs


def _import_entry(flags: Namespace, target: str, results: str | None, generator: str) -> _Config:
    if not results:
        raise UserError("An import needs --official-results-path.")
    if flags.limit:
        print("worldgauge: --limit does not apply to an import; every item is taken.", file=sys.stderr)
    metrics = _metrics(flags) or PROTOCOL_METRICS.get(flags.protocol, [])
    entry = {"benchmark": target, "path": results, "generator": generator, "model": flags.model_name}
    return entry | {"metrics": [] if "all" in metrics else metrics}


def _videos(target: str, flags: Namespace, env: Mapping[str, str]) -> Any:
    """The generator's folder, or for MemoBench one folder for each split. Any flag outranks any variable."""
    folder = flags.generated_artifact_dir or _path_in(env, "GENERATED_ARTIFACT_DIR")
    if target != "memobench":
        return folder
    splits = {"synthetic": flags.generated_synthetic_dir, "real": flags.generated_real_dir}
    if not flags.generated_artifact_dir:
        splits = {s: path or _path_in(env, f"MEMOBENCH_GENERATED_{s.upper()}_DIR") for s, path in splits.items()}
    if not any(splits.values()):
        return folder
    beside = {split: os.path.join(folder, split.title()) for split in splits if folder}
    chosen = {split: path for split, path in beside.items() if os.path.isdir(path)} | _without_none(splits)
    return {split: path for split, path in chosen.items() if _split(flags) in (None, "both", split)} or folder


def _generators(flags: Namespace, target: str, section: _Config, generator: str, videos: Any) -> _Config:
    judges_own_videos = videos and section.get("qa") and not {"qa", "pointwise"}.isdisjoint(section["protocols"])
    if not section.get("pairs") or judges_own_videos:
        return {generator: {target: videos}} if videos else {}
    # Only the videos of a pairs file are judged. --model-name picks one model's; without it they are pooled.
    if flags.model_name and (videos or "pointwise" in section["protocols"]):
        return {generator: {target: videos or os.path.dirname(os.path.abspath(section["pairs"]))}}
    return {}


def _metrics(flags: Namespace) -> list[str]:
    return [name.strip().casefold() for word in flags.metrics for name in word.split(",") if name.strip()]


def _groups(target: str, flags: Namespace, aliases: Mapping[str, list[str]]) -> list[str]:
    """The groups behind --metrics."""
    known = dict(aliases)
    for metric in BENCHMARKS[target].metric_set.metrics.values():
        for name in filter(None, (metric.id, metric.group, metric.column, metric.short)):
            known.setdefault(name.casefold(), [metric.group])
    if unknown := [name for name in _metrics(flags) if name not in known]:
        choices = [*aliases, *BENCHMARKS[target].metric_set.metrics]
        raise UserError(f"--metrics: {', '.join(unknown)} is not one of {', '.join(dict.fromkeys(choices))}.")
    return list(dict.fromkeys(group for name in _metrics(flags) for group in known[name]))


def _find(root: str | None, *patterns: str) -> list[str]:
    return nearest_files_named(root, *patterns) if root else []


def _memobench_section(flags: Namespace, config: _Config) -> _Config:
    root = flags.memobench_root or flags.benchmark_data_root
    if not root and not config["memobench"].get("data"):
        raise UserError("A MemoBench run needs --memobench-root, the folder that holds data/.")
    preset = "portable" if config["backbones"].get("preset") == "portable" else "official"
    step_one = [group for group in STEP_ONE if group in groups_in(preset)]
    aliases = {group: [group] for group in GROUPS} | {
        "step1": step_one,
        "step2": ["ors"],
        "step3": ["vqa"],
    }
    aliases |= dict.fromkeys(("all", "overall", "average", "memobench_average"), [*step_one, "ors", "vqa"])
    groups = _groups("memobench", flags, aliases)
    # Naming part of Step 1 narrows it; naming only later stages adds them to it.
    groups = groups if set(groups) & set(STEP_ONE) else [*(config["memobench"].get("metrics") or step_one), *groups]
    return {
        "data": root,
        "metrics": groups,
        "limit": flags.limit,
        "max_side": flags.max_side,
        "sample_step": flags.sample_step,
    }


def _videoscience_section(flags: Namespace, config: _Config) -> _Config:
    _groups("videoscience", flags, {"all": []})  # one request rates every dimension, so the names are only checked
    experiments = flags.experiments_csv
    if not experiments and (found := _find(flags.benchmark_data_root, "data.csv", "data_filtered.jsonl")):
        experiments = found[0]
    if not experiments and not config.get("videoscience", {}).get("experiments"):
        raise UserError("A VideoScience run needs --experiments-csv.")
    return {
        "experiments": experiments,
        "reference_videos": flags.reference_videos_dir,
        "max_runs": min(filter(None, (flags.limit, flags.judge_max_runs)), default=None),
        "max_frames": flags.max_frames,
        "fps": flags.judge_fps,
        "ready_only": flags.ready_only or None,
        "authors": flags.authors,
    }


def _worldreasonbench_section(flags: Namespace, config: _Config, videos: str | None) -> _Config:
    own, root = config.get("worldreasonbench", {}), flags.benchmark_data_root
    pairs = flags.pairs_json or own.get("pairs")
    qa = flags.qa_json or own.get("qa") or _find(root, QA_FILES)
    if not qa and not pairs:
        qa = _find(root, PROMPT_FILES)
    aliases = {name: [protocol] for protocol, names in PROTOCOL_METRICS.items() for name in [protocol, *names]}
    asked = _groups("worldreasonbench", flags, {"all": []} | aliases)
    has_inputs = {"qa": bool(qa and videos), "pointwise": True, "pairwise": bool(pairs)}
    possible = [protocol for protocol in has_inputs if has_inputs[protocol]]
    automatic = asked or own.get("protocols") or [name for name in possible if pairs or name == "qa"]
    protocols = {"auto": automatic, "all": possible}.get(flags.protocol, [flags.protocol])
    if not (qa and videos) and ("qa" in protocols or not pairs):
        raise UserError("This WorldReasonBench run needs --qa-json and --generated-artifact-dir, or else --pairs-json.")
    section = {"protocols": protocols, "pairs": pairs, "limit": flags.limit, "images": root}
    # With a pairs file, point-wise scores are of the videos that it lists.
    section["qa"] = qa if "qa" in protocols or not pairs or flags.qa_json else None
    if flags.model and flags.judge_model and flags.model != flags.judge_model:
        section["rating_model"] = flags.judge_model
    if pairs and not own.get("pair_root"):
        section["pair_root"] = _pair_root(pairs, videos, root)
    return section


def _pair_root(pairs: str, videos: str | None, data_root: str | None) -> str | None:
    """The pairs' paths may start with the name of the folder of videos itself."""
    for root in filter(None, [videos, data_root, videos and os.path.dirname(videos)]):
        if root_of_videos(pairs, root):
            return root
    return None


def _judge_section(config: _Config, target: str, flags: Namespace, env: Mapping[str, str]) -> _Config:
    """The `judge` section of --configfile, with what the flags say. A judge that it names outranks the environment."""
    own = dict(config.get("judge") or {})
    sections = [own, (config.get(target) or {}).get("judge") or {}]
    has_own = any(section.get("provider") or section.get("serve") for section in sections)
    given = _judge_from_flags(target, flags, {} if has_own else env, has_own)
    named = {key: given[key] for key in ("provider", "base_url") if key in given}
    if (has_own or own.get("base_url")) and any(own.get(key) != value for key, value in named.items()):
        own.pop("api_key_env", None)  # that key was meant for another server
    if (named or "model" in given) and own.get("max_requests") is None:
        given["max_requests"] = NO_CAP
    if given.get("api_key_env") == "OPENAI_API_KEY" and own.get("api_key_env"):
        del given["api_key_env"]
    return own | given


def _judge_from_flags(target: str, flags: Namespace, env: Mapping[str, str], has_own: bool) -> _Config:
    model = (flags.model or flags.judge_model) if target == "worldreasonbench" else (flags.judge_model or flags.model)
    provider = flags.judge_provider
    if target == "videoscience":
        provider, model = provider or _provider_in(env), model or env.get(MODEL_VARIABLE, "").strip() or None
    provider = PROVIDER_NAMES.get(provider, provider)
    is_named = model or flags.base_url or env.get("OPENAI_BASE_URL") or env.get("OPENAI_MODEL")  # a key names no judge
    if is_named and not provider and not has_own:
        provider = _implied_provider(target, flags, env, model)
    section = {"provider": provider, "model": model, "base_url": flags.base_url, "concurrency": flags.num_workers}
    section |= {"fps": flags.video_fps, "api_key_env": KEY_VARIABLE if flags.api_key else None}
    if provider in ("openai", "openai-responses"):
        section |= {"model": model or env.get("OPENAI_MODEL"), "base_url": flags.base_url or env.get("OPENAI_BASE_URL")}
        is_its_server = section["base_url"] and section["base_url"] == env.get("OPENAI_BASE_URL")
        if is_its_server and env.get("OPENAI_API_KEY") and not flags.api_key:  # the two variables are a pair
            section["api_key_env"] = "OPENAI_API_KEY"
    section["model"] = section["model"] or USUAL_MODELS.get(provider)
    if provider == "openai" and target == "worldreasonbench" and section["base_url"]:
        section["media"] = "video"
    return {key: value for key, value in section.items() if value not in (None, "")}


def _provider_in(env: Mapping[str, str]) -> str | None:
    provider = env.get(PROVIDER_VARIABLE, "").strip().casefold()
    if provider and provider not in JUDGE_PROVIDERS:
        raise UserError(f"{PROVIDER_VARIABLE} is {provider!r}, which is not one of {', '.join(JUDGE_PROVIDERS)}.")
    return provider or None


def _implied_provider(target: str, flags: Namespace, env: Mapping[str, str], model: str | None) -> str:
    """For a model or a server that is named without its provider."""
    if target == "memobench" and model and env.get("GEMINI_API_KEY") and not flags.base_url:
        return "gemini"
    return "openai-responses" if target == "videoscience" else "openai"
