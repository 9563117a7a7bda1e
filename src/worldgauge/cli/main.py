"""The `worldgauge` command: its flags, and its short subcommands.

Each subcommand imports what it needs only when it runs, so that --help is instant.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from worldgauge.cli.foundry_flags import add_foundry_flags
from worldgauge.errors import UserError, not_installed
from worldgauge.release import __version__

RUN_HELP = """usage: worldgauge run [TARGET ...] [--configfile my.yaml] [any Snakemake flag]

Runs the workflow in the current folder. Without a config, it renders and scores the example.

targets:
  data              download the benchmarks' public files into the places that the config names
  inputs            list the videos to generate, with their prompts and file names
  generate          make the missing videos, with each generator's `generate` command
  questions         draft VQA questions for your own scenes, as a table to edit
  check             find and probe every clip
  plan              count the judge requests still to make, and their cost
  weights           download the weights ahead
  audit             put questions with known answers to the judge
  spot_check        a sample of videos for you to check the judge by; then, the corrected scores
  second_judge      how far the config's second judge agrees with the first
  memobench, videoscience, worldreasonbench
  tables, report    the papers' tables and figures; the page for people
  bundle            one file from which `worldgauge tables` makes the same tables and figures
  all               the default: everything that the config has inputs for
  PATH              any one result file, such as results/memobench/wan/scorecard.json

useful flags:
  --dry-run         list the jobs without running them
  --cores N         default: all
  --profile NAME    gpu, slurm, or a folder
  --sdm conda       run each rule in its own pinned env
"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["zoo"]:  # WorldFoundry spells it `zoo benchmark-run`
        words = words[1:]
    try:
        if words[:1] != ["run"]:
            return _dispatch(_parser().parse_args(words or ["--help"]))
        # All of `run`'s flags are Snakemake's, so they are not parsed here.
        if not {"-h", "--help"}.isdisjoint(words):
            print(RUN_HELP)
            return 0
        from worldgauge.workflow.launching import become_snakemake

        return become_snakemake(words[1:])
    except UserError as error:
        print(f"worldgauge: {error}", file=sys.stderr)
    except OSError as error:
        print(f"worldgauge: {error.filename}: {error.strerror}.", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"worldgauge: {not_installed(error)}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _parser() -> argparse.ArgumentParser:
    about = "Scores generated videos on MemoBench, VideoScience-Bench and WorldReasonBench."
    parser = argparse.ArgumentParser(prog="worldgauge", description=about)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow, on a config or on the example")
    init = commands.add_parser("init", help="write a commented starter config")
    init.add_argument("path", nargs="?", type=Path, default=Path("worldgauge.yaml"))
    _add_score_flags(commands.add_parser("score", help="score one video, against a ground truth or an expected result"))
    tables = commands.add_parser("tables", help="make the tables and figures of a bundle again")
    tables.add_argument("bundle", type=Path, help="bundle.zip, or the folder that it was unpacked into")
    tables.add_argument("--output", type=Path, default=Path("tables"), help="default: tables/")
    doctor = commands.add_parser("doctor", help="check the device, the versions and each backbone")
    doctor.add_argument("--configfile", type=Path, help="default: MemoBench's official backbones")
    doctor.add_argument("--preset", choices=["official", "portable"])
    store = commands.add_parser("store", help="show the store's size, or prune it")
    store.add_argument("--configfile", type=Path, help="default: the store under results/")
    store.add_argument(
        "--prune", action="store_true", help="remove features that no results and no clip of the config need"
    )
    store.add_argument("--drop-answers", action="store_true", help="with --prune: also remove ALL judge answers")
    add_foundry_flags(
        commands.add_parser("benchmark-run", help="run or import one benchmark, with WorldFoundry's flags")
    )
    return parser


def _add_score_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="a video, an animation or a folder of frames")
    truth = parser.add_argument_group("against a ground truth, with MemoBench's metrics")
    truth.add_argument("--truth", type=Path, help="the video that it should have been")
    truth.add_argument("--exit", type=int, metavar="FRAME", help="at which the subject leaves the ground truth's view")
    truth.add_argument("--reenter", type=int, metavar="FRAME", help="at which it is back; default: thirds")
    truth.add_argument("--subject", default="", help="what to look for; adds the object revisit score")
    truth.add_argument("--metrics", default="", help="groups, such as pixel,identity; default: all that apply")
    truth.add_argument("--preset", choices=["official", "portable"], help="default: the config's, or else portable")
    result = parser.add_argument_group("against an expected result, with VideoScience's judge")
    result.add_argument("--prompt", default="", help="what the generator was asked for")
    result.add_argument("--expected", default="", help="what a correct video shows")
    parser.add_argument(
        "--configfile", type=Path, help="for the judge, which --expected needs, the backbones, plugins and the store"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _dispatch(flags: argparse.Namespace) -> int:
    match flags.command:
        case "init":
            return _init(flags.path)
        case "tables":
            return _tables(flags.bundle, flags.output)
        case "store":
            return _store(flags.configfile, flags.prune, flags.drop_answers)
        case "doctor":
            return _doctor(flags.configfile, flags.preset)
        case "score":
            from worldgauge.cli.score import score

            return score(flags)
        case _:
            from worldgauge.cli.benchmark_run import benchmark_run

            return benchmark_run(flags)


def _init(path: Path) -> int:
    path = path / "worldgauge.yaml" if path.is_dir() else path
    if path.exists() or path.is_symlink():
        raise UserError(f"{path} already exists. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    starter = Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8")
    path.write_text(starter.replace("worldgauge.yaml", path.name), encoding="utf-8")
    print(f"Wrote {path}. Fill in its paths, then: worldgauge run check --configfile {path}")
    return 0


def _tables(path: Path, output: Path) -> int:
    from worldgauge.report.author_notes import notes_for_the_author
    from worldgauge.report.bundle import open_bundle, write_bundle_tables

    with open_bundle(path) as bundle:
        if bundle.manifest.version != __version__:
            print(f"worldgauge {bundle.manifest.version} wrote this bundle, so its tables may have looked different.")
        write_bundle_tables(bundle, output)
    print(notes_for_the_author(output), end="")
    print(f"Tables: {output}/")
    return 0


def _store(configfile: Path | None, prune: bool, drop_answers: bool) -> int:
    from worldgauge.benchmarks.config import validate
    from worldgauge.io.config_files import read_config
    from worldgauge.stages.pruning import describe_store, prune_store
    from worldgauge.workflow.seeds_and_steps import expand_generators

    if drop_answers and not prune:
        raise UserError("--drop-answers goes with --prune.")
    config = read_config(configfile) if configfile else {}
    validate(config)  # expanding {seed} and {step} needs valid generators
    settings = validate(config | {"generators": expand_generators(config.get("generators") or {}).generators})
    print(*describe_store(settings.store(), Path(settings.results)), sep="\n")
    if prune:
        print(prune_store(settings, drop_answers))
    return 0


def _doctor(configfile: Path | None, preset: str | None) -> int:
    from worldgauge.benchmarks.config import validate
    from worldgauge.cli.doctor import doctor
    from worldgauge.io.config_files import read_config
    from worldgauge.settings.section import merged

    config = read_config(configfile) if configfile else {}
    return doctor(validate(merged(config, {"backbones": {"preset": preset}} if preset else {})))
