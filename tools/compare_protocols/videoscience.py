"""VideoScience's rubric through each of its three providers, its checklists, and its summary of vision evidence."""

import csv
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.compare_protocols.clips import write_clip
from tools.compare_protocols.recorder import Recorder
from tools.compare_protocols.running import Outcome, Side, numbers_in, run_ours, run_theirs, spread
from worldgauge.benchmarks.videoscience import paper
from worldgauge.benchmarks.videoscience.data import CHECKLIST_ASPECTS, Experiment
from worldgauge.benchmarks.videoscience.evidence import MODULES, CvMetrics
from worldgauge.benchmarks.videoscience.sources import ALL_PROMPTS, CHECKLIST_SCRIPT, REPOSITORY
from worldgauge.judge.prompts import Wording

JUDGE_SCRIPT = "judge/vlm_as_a_judge.py"
PROVIDERS = {"openai": "openai-responses", "gemini": "gemini", "anthropic": "anthropic"}  # their names, and ours
Row = dict[str, str]


def compare(copy: Path, judge: Recorder, count: int) -> Iterator[Outcome]:
    rows = _lay_out(copy, judge, count)
    judge.script = _reply
    for provider in PROVIDERS:
        theirs = _theirs(copy, judge, rows, provider)
        yield Outcome(f"VideoScience, rubric by {provider}", theirs, _ours(copy, judge, provider))
    arguments = ["--csv_file", "data/database/chosen.csv", "--output_folder", "checklists", "--author", "all"]
    run_theirs(copy, judge, CHECKLIST_SCRIPT, [arguments])
    theirs = _theirs(copy, judge, rows, "gemini")
    ours = _ours(copy, judge, "gemini", generate_checklists=True)
    yield Outcome("VideoScience, checklists and the rubric with them", theirs, ours)
    yield _evidence(copy, judge, rows)


def _lay_out(copy: Path, judge: Recorder, count: int) -> list[Row]:
    """Sources that are web pages move to the loopback server, and one of them is gone."""
    with open(copy / ALL_PROMPTS, newline="", encoding="utf-8-sig") as file:
        usable = [row for row in csv.DictReader(file) if row["Unique ID"] and row["Prompts"].strip()]
    usable = [row for row in usable if row["Expected phenomenon"].strip()]
    with_pages = [row for row in usable if "youtu" not in row["Source"]]
    rows = spread([row for row in usable if row not in with_pages], count // 2) + spread(with_pages, count // 2)
    for number, row in enumerate(rows):
        row["Author"] = "all"
        if row in with_pages and row["Source"].startswith("http"):
            row["Source"] = f"{judge.url}/{'gone' if row is rows[-1] else 'pages'}/{number}"
        write_clip(copy / f"videos/vid_{row['Unique ID']}.mp4", number)
        if number % 2:
            write_clip(copy / f"references/vid_{row['Unique ID']}_ref.mp4", 1000 + number)
    with open(copy / "data/database/chosen.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return rows


def _theirs(copy: Path, judge: Recorder, rows: list[Row], provider: str) -> Side:
    """With the arguments that their batch script gives, and whichever checklists and evidence exist."""
    reports = copy / f"out-{len(list(copy.glob('out-*')))}"
    command_lines = []
    for row in rows:
        name = row["Unique ID"]
        (report := reports / f"vid_{name.zfill(3)}/run_1/report.json").parent.mkdir(parents=True)
        line = ["--provider", provider, "--model", "judge", "--video", f"videos/vid_{name}.mp4"]
        line += [f"--description={row['Prompts'].strip()}", f"--phenomenon={row['Expected phenomenon'].strip()}"]
        optional = {
            "--ref_video": f"references/vid_{name}_ref.mp4",
            "--checklist_json": f"checklists/all/checklist_{name}.json",
            "--cv_json": f"evidence/{name}.json",
        }
        line += [f"{flag}={path}" for flag, path in optional.items() if (copy / path).exists()]
        command_lines.append([*line, "--json_out", str(report)])
    run_theirs(copy, judge, JUDGE_SCRIPT, command_lines)
    return Side(judge.take_requests(), _scores(reports))


def _ours(copy: Path, judge: Recorder, provider: str, **switches: bool) -> Side:
    files = {"experiments": str(copy / "data/database/chosen.csv"), "reference_videos": str(copy / "references")}
    url = judge.url if provider == "gemini" else f"{judge.url}/v1"
    config = {
        "generators": {"gen": {"videoscience": str(copy / "videos")}},
        "videoscience": files | switches,
        "judge": {"provider": PROVIDERS[provider], "base_url": url, "model": "judge"},
    }
    results = run_ours(copy, judge, "videoscience", config)
    return Side(judge.take_requests(), _scores(results / "gen/reports"))


def _evidence(copy: Path, judge: Recorder, rows: list[Row]) -> Outcome:
    """Only the request's text is compared, on made-up measurements, since real ones need five networks."""
    chance, wording, ours = random.Random(0), Wording(REPOSITORY, copy), Counter[str]()
    (copy / "evidence").mkdir()
    for path in (copy / "checklists/all").iterdir():
        path.unlink()
    for row in rows:
        results: dict[str, Any] = {name: {"error": "failed"} for name in MODULES}
        for name in chance.sample(list(MODULES), chance.randint(0, len(MODULES))):
            results[name] = {
                key: chance.randint(0, 9) if key == "num_tracks" else chance.random() for key in MODULES[name].hints
            }
        (copy / f"evidence/{row['Unique ID']}.json").write_text(json.dumps({"results": results}))
        prompt, expected = row["Prompts"].strip(), row["Expected phenomenon"].strip()
        experiment = Experiment("", "", "", prompt_as_written=prompt, expected_as_written=expected)
        ours[paper.rubric_text(wording, experiment, None, CvMetrics.model_construct(results=results))] += 1  # type: ignore[call-arg]
    sent = _theirs(copy, judge, rows, "openai").requests.elements()
    theirs = Counter(json.loads(request)[1]["input"][0]["content"][0]["text"] for request in sent)
    return Outcome("VideoScience, the text with vision evidence", Side(theirs, {}), Side(ours, {}), has_scores=False)


def _reply(request: str, chance: random.Random) -> str:
    if "responseJsonSchema" in request:
        lists = {
            aspect: [f" Claim {number}." for number in range(chance.randint(0, 2))] for aspect in CHECKLIST_ASPECTS
        }
        return chance.choice([json.dumps(lists)] * 6 + ['{"immutability": ["One."]}', '{"immutability": "No list."}'])
    scores = {}
    for key, others in paper.SPELLINGS.items():
        scores[chance.choice([key] * 8 + others)] = chance.choice([1, 2, 3, 4] * 8 + [2.5, "3", 5, 80, 120, 0, "3/4"])
    bare = json.dumps({chance.choice(["scores"] * 5 + ["rubric"]): scores, "explanations": {"summary": "Seen."}})
    return chance.choice([bare] * 6 + [f"```json\n{bare}\n```", f"So: {bare}"])


def _scores(reports: Path) -> dict[str, float]:
    return numbers_in({path.parts[-3]: json.loads(path.read_text())["rubric"] for path in reports.rglob("report.json")})
