"""Recognises our files where no record lists them: after a kill, and in the results of releases that kept none."""

import json
import os
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

BY_NAME = ""  # in place of a digest: the file is ours whatever it holds

_TARGETS = ("memobench", "videoscience", "worldreasonbench")
_TARGET = f"({'|'.join(_TARGETS)})"
# What jobs put into the outputs that are folders.
_IN_FOLDERS = re.compile(
    "|".join(
        [
            r"[^/]+/[^/]+/(second_)?judge/(judge|\w+/[^/]+)\.json",
            r"memobench/[^/]+/vqa/[^/]+\.csv",
            r"videoscience/[^/]+/reports/vid_[^/]+/run_\d+/(report|cv_metrics)\.json",
            r"[^/]+/controls/\d+/[a-z_]+/[^/]+\.mp4",
            r"report/previews/[^/]+/[0-9a-f]{24}\.(mp4|jpg)",
            r"report/data/[^/]+/(listing|[0-9a-f]{10})\.js",
            rf"report/figures/{_TARGET}_(scores|steps)\.png",
            r"spot_check/[^/]+/videos/v[0-9a-f]{9}\.mp4",
            r"inputs/first_frames/[^/]+/[^/]+\.png",
            r"audit/clips/(up|down|left|right|one|two|three|four|[a-z]+-first|(stays|turns|becomes)-[a-z]+)\.mp4",
            r"(.+/)?Street_001/RGB1/[^/]*\d\.png",  # of the example
        ]
    )
)

# The rest describes earlier releases, so it never changes.
_OF_A_TARGET = re.compile(
    rf"""{_TARGET}/(
        check\.(json|txt) | imports\.json | leaderboard\.(csv|md|tex)
      | (comparisons|models|model_comparisons)\.csv | (summary|people|models)\.txt | features/plugins/metrics\.json
      | human_(means|elo|agreement)\.csv | (clips|controls|features/\w+|\.previews)/\d+\.json
      | weights/(available\.txt|\w+\.json)
      | [^/]+/(
            (scorecard|\.clips|\.evaluation|metrics/\.plugins|metrics/\.\w+\.versions)\.json
          | (raw_metric_table|per_sample_scores|(pointwise|pairwise)_eval(\.induced_pairs)?)\.jsonl
          | (manifest|eval_(both|real|synthetic)|ors_scores|video_scores|question_scores)\.csv
          | (videoscience_judge_results|full_results|summary|skipped|protocol_results)\.json
          | metrics/(
                pixel|lpips|quality|motion|identity|geometry|camera|ors|reward|memory|revisit_similarity|vqa
              | rubric|by_field|qa|qa_by_\w+|pointwise|pairwise|plugins
            )\.csv
        )
    )""",
    re.VERBOSE,
)
_OF_A_RUN = re.compile(
    rf"""logs/(benchmarks/)?(
        (
            (probe|check|admit)_clips | (check|fetch)_weights | write_(manifest|inputs) | make_controls | import_results
          | judge(_all|_again|_agreement)? | {_TARGET}_\w+ | check_plugins | plugin_(features|metrics) | scorecard
          | leaderboard | model_scores | (score|people|agreement)_table | figure | previews | report_(cases|page)
          | spot_check_(sample|scores)
        )/.+
      | data | plan | render_example | audit_judge(\.server)? | consensus_table | write_(tables|report|bundle)
      | {_TARGET}_(people|evaluate_pairs)
    )\.(log|tsv)
    | \.order/.+""",
    re.VERBOSE,
)
# Users have files of such names too, so these count only if the log of the job that makes them is there.
_BY_LOG = {
    "audit_judge.log": "audit/audit.json audit/audit.txt audit/answers.csv",
    "write_bundle.log": "bundle.zip",
    "write_inputs/{}.log": "inputs/{}.csv inputs/{}.txt",
    "spot_check_sample/{}.log": "spot_check/{}/.key.json spot_check/{}/sample.txt",
}
_OF_THE_EXAMPLE = re.compile(
    rf"example/({_TARGET}|faithful|forgetful|stale|never-turns)/.+\.(mp4|png|np[yz]|xlsx|csv|json)"
)
_SEARCHED = (*_TARGETS, "report", "logs", ".order", "spot_check", "inputs", "audit")


def files_in(path: Path) -> Iterator[Path]:
    """The file or link itself, or all of them in a folder, hidden ones too."""
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir():
        for name in sorted(os.listdir(path)):
            yield from files_in(path / name)


def fits_its_folder(results: Path, name: str) -> bool:
    """Whether a file in an output that is a folder looks like the job's. Where any name could, its content tells."""
    if not _IN_FOLDERS.fullmatch(name):
        return False
    file = results / name
    if file.parent.parent.name in ("judge", "second_judge") and file.name != "judge.json":
        record = _read(file)
        return isinstance(record, dict) and not record.keys().isdisjoint(["id", "pair_id"])
    if file.parent.name == "vqa":
        return file.read_bytes().startswith(b"scene,video_id,")
    table = results / "inputs" / f"{file.parent.name}.csv"
    if name.startswith("inputs/") and table.exists():
        return f"/{file.parent.name}/{file.name}".encode() in table.read_bytes()
    return True


def of_earlier_releases(folder: Path) -> dict[str, str]:
    """By name: a digest, or BY_NAME. A name alone counts only where something shows that a run has been."""
    found = dict.fromkeys([*_listed(folder), *_by_their_names(folder)], BY_NAME)
    for receipt in folder.glob("receipts/**/*.json"):
        saved = _read(receipt)
        if isinstance(saved, dict) and saved.keys() >= {"params", "inputs", "outputs"}:
            found |= {receipt.relative_to(folder).as_posix(): BY_NAME, **saved["outputs"]}
    return {name: digest for name, digest in found.items() if (folder / name).is_file() or (folder / name).is_symlink()}


def listed_by_commands(folder: Path) -> list[str]:
    """What an earlier release's `worldgauge tables` or `benchmark-run` wrote."""
    return [*_listed_in(folder / ".written.json"), *_listed_in(folder / "workflow/published.json")]


def _listed_in(listing: Path) -> list[str]:
    names = _read(listing)
    return [str(name) for name in names] if isinstance(names, list) else []


def _listed(folder: Path) -> Iterator[str]:
    yield from listed_by_commands(folder)
    # The first release did not list the last file of each.
    for publication, last in {"tables": "contents.txt", "report": "index.html"}.items():
        listing = folder / publication / ".written.json"
        if listing.exists():
            yield from (f"{publication}/{name}" for name in [*_listed_in(listing), last])


def _by_their_names(folder: Path) -> Iterator[str]:
    has_example = (folder / "logs/render_example.log").exists()
    scored = {card.parts[-3] for card in folder.glob("*/*/scorecard.json") if _is_our_scorecard(card)}
    if (folder / ".own").exists() or has_example or scored:
        begun = scored | {name for name in _TARGETS if any(folder.glob(f"logs/*/{name}*.log"))}
        for name in _names_under(folder, *_SEARCHED):
            top = name.partition("/")[0]
            if top in _TARGETS and top not in begun:
                continue
            if _OF_A_TARGET.fullmatch(name) or _OF_A_RUN.fullmatch(name) or fits_its_folder(folder, name):
                yield name
        for (log, names), target in product(_BY_LOG.items(), _TARGETS):
            if (folder / "logs" / log.replace("{}", target)).exists():
                yield from names.replace("{}", target).split()
    if has_example:
        yield from filter(_OF_THE_EXAMPLE.fullmatch, _names_under(folder, "example"))
    if folder.absolute().parent.name == "single" and re.fullmatch("[0-9a-f]{10}", folder.name):  # by `worldgauge score`
        yield from ["config.json", *_names_under(folder, "given")]
    config = _read(folder / "config.json")  # by `benchmark-run`
    if folder.name == "workflow" and isinstance(config, dict) and str(config.get("results")).endswith("workflow"):
        yield "config.json"


def _names_under(folder: Path, *tops: str) -> Iterator[str]:
    for top in tops:  # which may be a link to another disk
        inner = [folder / top / name for name in os.listdir(folder / top)] if (folder / top).is_dir() else []
        yield from (file.relative_to(folder).as_posix() for path in inner for file in files_in(path))


def _is_our_scorecard(path: Path) -> bool:
    try:
        return "worldgauge" in _read(path)["provenance"]["versions"]
    except (KeyError, TypeError):
        return False


def _read(path: Path) -> Any:
    """None for what is absent or no JSON, since the file may be anyone's."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
