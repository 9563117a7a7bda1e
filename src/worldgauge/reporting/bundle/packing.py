"""Writes a bundle."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import yaml

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, replacing
from worldgauge.release import __version__
from worldgauge.reporting.bundle import manifest
from worldgauge.reporting.contents import Contents
from worldgauge.reporting.paths import PathHider, hider_for
from worldgauge.settings.root import Settings

FIXED_TIME = (1980, 1, 1, 0, 0, 0)  # so that the same results give the same file
README = f"""Scores by worldgauge {__version__}, without videos, benchmark data or keys.

    worldgauge tables bundle.zip     # or the unpacked folder; writes every table and figure to tables/

To change labels, groups, columns or baselines, unpack it and edit {manifest.LAYOUT}.
In Python, worldgauge.load("bundle.zip") gives the scores as data frames.
"""
Files = Mapping[str, Sequence[Path]]  # a rule's inputs, by `<target>_<kind>`


def write_bundle(settings: Settings, contents: Contents, files: Files, output: Path) -> None:
    hider = hider_for(settings, stand_in="folder-{}/")
    members: dict[str, str] = {}
    for target, own in contents.items():
        owners = zip([*own.ranked, *own.others], files[f"{target}_scorecards"], files[f"{target}_samples"], strict=True)
        for name, scorecard, samples in owners:
            members[f"{target}/{name}/{manifest.SCORECARD}"] = _scorecard(scorecard, hider)
            rows = [hider.in_json(json.loads(line)) for line in samples.read_bytes().splitlines()]
            members[f"{target}/{name}/{manifest.SAMPLES}"] = "".join(json.dumps(row) + "\n" for row in rows)
        for figure in own.figures:
            if figure.backbones:
                data = BENCHMARKS[target].figure_data(
                    figure.name, files[f"{target}_clips"], files[f"{target}_features"]
                )
                members[manifest.figure_data_name(target, figure.name)] = json.dumps(data)
        for name, path in zip((manifest.RATINGS, manifest.AGREEMENT), files[f"{target}_people"], strict=False):
            members[f"{target}/{name}"] = path.read_bytes().decode()
    checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in members.items()}
    described = manifest.Manifest(manifest.KIND, manifest.FORMAT, __version__, contents, checksums)
    members[manifest.MANIFEST] = json.dumps(asdict(described), indent=1) + "\n"
    members[manifest.LAYOUT] = yaml.safe_dump(settings.layout().model_dump(), sort_keys=False, allow_unicode=True)
    members["README.txt"] = README
    with replacing(output) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, text in members.items():
            member = zipfile.ZipInfo(name, FIXED_TIME)
            member.external_attr = 0o644 << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)


def _scorecard(path: Path, hider: PathHider) -> str:
    card = read_json(path)
    card["artifacts"] = {kind: os.path.basename(file) for kind, file in card["artifacts"].items()}
    provenance = card["provenance"]
    for weights in provenance.get("weights", {}).values():
        weights["path"] = os.path.basename(weights["path"])
    judge = provenance.get("judge") or {}
    if "base_url" in judge:
        judge["base_url"] = f"server-{digest(judge['base_url'])[:8]}"
    return json.dumps(hider.in_json(card), indent=1) + "\n"
