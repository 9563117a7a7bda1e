"""The flags of `benchmark-run`, which are WorldFoundry's. This module imports little, since --help needs it."""

import argparse
import os

BENCHMARK_IDS = {
    "memobench": "memobench",
    "videoscience-bench": "videoscience",
    "videoscience": "videoscience",
    "worldreasonbench": "worldreasonbench",
}
IMPORT_MODES = ("official-validation", "normalizer")
JUDGE_PROVIDERS = ("openai", "openai-responses", "openai-chat", "gemini", "anthropic", "embedded")
SPLIT_MODES = ("both", "synthetic", "real")
# Accepted so that WorldFoundry's command lines run unchanged; each with the reason why it has no effect.
IGNORED_FLAGS = {
    "--workdir": "the working files are kept in workflow/ under --output-dir",
    "--prompt-manifest": "the prompts come from the benchmark's own files",
    "--manifest-dir": "the three benchmarks are built in",
    "--score-dir": "scores are written to --output-dir, and imported from --official-results-path",
}


def _path(text: str) -> str:
    return os.path.abspath(os.path.expanduser(text)) if text else ""


def ignored_flag_notes(flags: argparse.Namespace) -> list[str]:
    given = [flag for flag in IGNORED_FLAGS if getattr(flags, flag.removeprefix("--").replace("-", "_")) is not None]
    return [f"{flag} has no effect: {IGNORED_FLAGS[flag]}." for flag in given]


def add_foundry_flags(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.description = "Turns WorldFoundry's flags into a config and runs the same rules. Also: zoo benchmark-run."
    add = parser.add_argument
    add("--benchmark-id", required=True, choices=BENCHMARK_IDS)
    add("--output-dir", required=True, type=_path, help="gets the scorecard and its companion files")
    add("--mode", action="append", default=[], choices=[*IMPORT_MODES, "official-run", *SPLIT_MODES],
        help="import or run, and MemoBench's split; may be repeated (default: official-run, both)")  # fmt: skip
    add("--run-official", action="store_true", help="the same as --mode official-run")
    add("--official-results-path", type=_path, help="a result file or folder to import")
    add("--generated-artifact-dir", type=_path, help="the generated videos")
    add("--model-name", "--result-model-id", help="the generator's name, and the model to take from a file of several")
    add("--benchmark-data-root", type=_path, help="the benchmark's own data")
    add("--metrics", action="extend", nargs="+", default=[], help="metric ids or groups, by commas or spaces")
    add("--limit", type=int, help="score only the first cases")
    add("--timeout", type=float, help="seconds after which the run is stopped; it resumes when run again")
    add("--env", action="append", default=[], metavar="KEY=VALUE", help="set a variable for the run")
    add("--strict", action="store_true", help="fail if any item is missing, broken or unscored")
    add("--json", action="store_true", help="print one JSON object, and nothing else, on standard output")
    add("--configfile", type=_path, help="worldgauge settings that have no flag, such as weights or caps")
    for flag, reason in IGNORED_FLAGS.items():
        add(flag, help=f"has no effect: {reason}")

    add = parser.add_argument_group("MemoBench").add_argument
    add("--generated-synthetic-dir", type=_path)
    add("--generated-real-dir", type=_path)
    add("--memobench-root", type=_path, help="the folder that holds data/")
    add("--device")
    add("--max-side", type=int)
    add("--sample-step", type=int)
    add("--preset", choices=["official", "portable"], help="default: official")

    add = parser.add_argument_group("VideoScience").add_argument
    add("--experiments-csv", type=_path)
    add("--evaluation-results-dir", type=_path, help="gets a report.json for each video")
    add("--reference-videos-dir", type=_path)
    add("--judge-provider", choices=JUDGE_PROVIDERS,
        help="here openai means the Responses API; openai-chat is any compatible server")  # fmt: skip
    add("--judge-model", help="for WorldReasonBench: the point-wise and pair-wise judge")
    add("--judge-max-runs", type=int)
    add("--max-frames", type=int)
    add("--judge-fps", type=float)
    add("--ready-only", action="store_true")
    add("--authors", help="separated by commas")

    add = parser.add_argument_group("WorldReasonBench").add_argument
    add("--protocol", choices=["auto", "all", "qa", "pointwise", "pairwise"], default="auto")
    add("--qa-json", action="extend", nargs="+", default=[], type=_path)
    add("--pairs-json", type=_path)
    add("--base-url")
    add("--api-key", help="handed to the run through its environment only")
    add("--model", help="the QA judge")
    add("--video-fps", type=float)
    add("--num-workers", type=int)
