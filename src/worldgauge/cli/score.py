"""`worldgauge score`: lays one video out as a benchmark's only case, and runs the workflow on that."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.abilities import SingleClip
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.config_files import read_config
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_json, write_text
from worldgauge.ownership.own_files import overwriting
from worldgauge.scoring.scorecard import Scorecard, read_scorecard
from worldgauge.settings.root import JudgedSection, Settings
from worldgauge.settings.secrets import concealed
from worldgauge.settings.section import merged
from worldgauge.workflow.launching import QUIET, run_to_end

GENERATOR = "video"
KEPT_KEYS = ("judge", "backbones", "media", "plugins", "audit")  # of a config; the rest is about its own cases


def score(flags: Namespace) -> int:
    clip = _clip(flags)
    given = read_config(flags.configfile) if flags.configfile else {}
    settings = validate(given, str(flags.configfile))
    results = Path(settings.results, "single", digest({key: str(value) for key, value in asdict(clip).items()})[:10])
    config: dict[str, Any] = {key: given[key] for key in KEPT_KEYS if given.get(key) is not None}
    config = merged({"backbones": {"preset": "portable"}}, config)
    config = merged(config, {"backbones": {"preset": flags.preset}} if flags.preset else {})
    config |= {"results": str(results), "cache": str(settings.store().root)}
    folders, notes = {}, []
    with overwriting(results, [results / "given", results / "config.json"], "set another `results` in a config"):
        for target, benchmark in BENCHMARKS.items():
            case = benchmark.single_case(validate(config), clip, results / "given" / target)
            if case:
                config[target], folders[target] = (given.get(target) or {}) | case.section, str(case.folder)
                notes += case.notes
                _share_protocol(settings, config, target)
        config["generators"] = {GENERATOR: folders}
        _require_judges(validate(config, "What these flags ask for"), list(folders))
        write_json(results / "config.json", concealed(config))
    print(f"Scoring {clip.video}; the logs are in {results}/logs", file=sys.stderr)
    targets = [f"{target}_score" for target in folders]
    run_to_end([*targets, "--configfile", str(results / "config.json"), "--cores", "all", *QUIET], is_quiet=True)
    cards = {target: read_scorecard(results / target / GENERATOR / "scorecard.json") for target in folders}
    print(json.dumps(_as_json(cards, notes), indent=1) if flags.json else _as_text(cards, notes))
    return 0 if all(card.normalization_ok for card in cards.values()) else 1


def _share_protocol(settings: Settings, config: dict[str, Any], target: str) -> None:
    """The video is judged as the config's own cases are, so the authors' scripts go beside its data."""
    config[target]["protocol"] = settings.protocol_of(target)
    section = settings.section(target, JudgedSection)
    source, destination = section.scripts_root(), validate(config).section(target, JudgedSection).place_for_scripts()
    if section.repository and source and destination:
        for script in section.repository.scripts:
            write_text(destination / script, section.repository.read(source, script))


def _require_judges(settings: Settings, targets: list[str]) -> None:
    for target in targets:
        if BENCHMARKS[target].is_judged(settings):
            try:
                settings.require_judge(target)
            except UserError as error:
                raise UserError(f"{error}\nGive that config with --configfile.") from None


def _clip(flags: Namespace) -> SingleClip:
    if flags.expected and not flags.prompt:
        raise UserError("--expected goes with --prompt.")
    if not flags.truth and not flags.expected:
        raise UserError("Give --truth, or --prompt with --expected, so that there is something to score against.")
    if (flags.exit is None) != (flags.reenter is None):
        raise UserError("--exit and --reenter go together.")
    if not flags.truth and (flags.exit is not None or flags.subject or flags.metrics):
        raise UserError("--exit, --reenter, --subject and --metrics go with --truth.")
    for path in filter(None, [flags.video, flags.truth]):
        if not path.exists():
            raise UserError(f"{path} does not exist.")
    metrics = [name.strip() for name in flags.metrics.split(",") if name.strip()]
    truth = flags.truth.absolute() if flags.truth else None
    video = flags.video.absolute()
    return SingleClip(video, truth, flags.exit, flags.reenter, flags.subject, flags.prompt, flags.expected, metrics)


def _as_json(cards: dict[str, Scorecard], notes: list[str]) -> dict[str, object]:
    described: dict[str, object] = {}
    for target, card in cards.items():
        described[target] = {
            "scores": {name: each.raw_score for name, each in card.metrics.per_metric.items() if each.available},
            "unscored": [failure.reason for failure in card.coverage.failed],
            "deviations": card.deviations,
            "judge_audit": card.judge_audit and card.judge_audit.in_words,
            "scorecard": card.artifacts.scorecard,
        }
    return described | {"notes": notes}


def _as_text(cards: dict[str, Scorecard], notes: list[str]) -> str:
    lines = []
    for target, card in cards.items():
        metrics = BENCHMARKS[target].metric_set.with_plugins(card.provenance.plugins).metrics
        scores = [each for each in card.metrics.per_metric.values() if each.available]
        width = max((len(each.name) for each in scores), default=0)
        lines.append(card.benchmark.name)
        for each in scores:
            direction = "" if each.higher_is_better else "  (lower is better)"
            lines.append(f"  {each.name:{width}}  {each.raw_score:.{metrics[each.metric_id].digits}f}{direction}")
        lines += [f"  Unscored: {failure.reason}" for failure in card.coverage.failed]
        lines += [f"  {note.text}" for note in card.notes_of("suspect_clips")]
        if card.provenance.judge and card.provenance.judge.is_smolvlm:
            lines.append("  The judge is the weak SmolVLM. Name a stronger one with --configfile.")
        if card.judge_audit:
            lines.append(f"  {card.judge_audit.in_words}")
        lines.append(f"  {len(card.deviations)} deviation(s) from the paper's protocol: {card.artifacts.scorecard}")
    return "\n".join([*lines, *notes])
