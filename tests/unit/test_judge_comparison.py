import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from harness import read_rows
from rated_pairs import REWARD, by_model, write_rated_pairs
from scripted_server import Ended
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.worldreasonbench.judge_figures import write_judge_figures
from worldgauge.benchmarks.worldreasonbench.judge_verdicts import (
    JudgeVerdicts,
    on_peoples_scale,
    write_judge_verdicts,
    write_reward_verdicts,
)
from worldgauge.benchmarks.worldreasonbench.preferences import VideoRating
from worldgauge.errors import UserError
from worldgauge.io.records import read_record
from worldgauge.judge.runner import JudgeResources
from worldgauge.plugins.rewards import load_reward, measure_rewards
from worldgauge.report.tables_folder import write_judges_table
from worldgauge.scoring.human_agreement import resampled_spearman, spearman
from worldgauge.settings.compared_judges import RewardSettings
from worldgauge.stages.judge_comparison import ask_compared_judge, check_rated_clips, require_judges_caps
from worldgauge.stages.plan import NO_PRICES, plan
from worldgauge.workflow.comparison_check import check_comparison

BENCHMARK = BENCHMARKS["worldreasonbench"]
MINE = {"reward": "mine.py"}
PAID = {"provider": "gemini", "model": "paid", "input_price": 1, "output_price": 1}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("mine.py").write_text(REWARD)


def settings_with(judges, **more):
    return validate({"worldreasonbench": {"pairs": str(Path("pairs.json").absolute()), "judges": judges}} | more)


def rated_clips(settings):
    check_rated_clips(settings, BENCHMARK, 2, Path("clips.json"), Path("check.txt"))
    return read_generator_clips(Path("clips.json"), BENCHMARK.case_type)


def compared(judges, **more):
    """Takes the steps of the rules, and returns the table's own rows."""
    settings = settings_with(judges, **more)
    own, verdicts = rated_clips(settings), {}
    for name, judge in settings.worldreasonbench.judges.items():
        outputs = {kind: Path(name, kind) for kind in ("verdicts", "pointwise", "induced", "pairwise")}
        if isinstance(judge, RewardSettings):
            write_reward_verdicts(own, measure_rewards(settings, judge, own, Path("features")), judge.reward, outputs)
        else:
            answers = ask_compared_judge(settings, BENCHMARK, name, own, JudgeResources(), 0, Path("server.log"))
            write_judge_verdicts(own, answers, outputs)
        verdicts[name] = read_record(outputs["verdicts"], JudgeVerdicts)
    write_judge_figures(settings, own, verdicts, Path("figures.json"), Path("summary.txt"))
    write_judges_table(BENCHMARK, Path("figures.json"), settings.layout(), Path())
    return {row["Judge"]: row for row in read_rows("worldrewardbench.csv") if row["published"] == "False"}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_figures_follow_from_the_verdicts_in_the_papers_order_and_have_intervals(server):
    write_rated_pairs(Path(), tasks=8)
    server.script = lambda seen: (
        by_model(seen) if "Two generators" in seen.text else f"[{1 + len(seen.media[-1]) % 5}, 2, 2]"
    )
    row = compared({"first": server.judge(model="first")}, tables={"bold_published": True})["first"]

    pairs = json.loads(Path("pairs.json").read_text())
    wins = [pair["score_1"] > pair["score_2"] for pair in pairs]
    assert 0 < sum(wins) < 23 and sum(wins) != 23 - sum(wins)
    assert (row["With ties"], row["Without ties"]) == (f"{100 * sum(wins) / 24:.2f}", f"{100 * sum(wins) / 23:.2f}")
    of_category = [won for won, pair in zip(wins, pairs, strict=True) if pair["category"] == "Human-Centric"]
    assert row["Human-Centric"] == f"{100 * sum(of_category) / 12:.2f}" and row["Logic-Reasoning"] == ""
    rated = lines("first/pointwise")
    correlation = spearmanr([line["score_weighted"] for line in rated], [line["human_score"] for line in rated])
    assert row["Spearman"] == f"{correlation.statistic:.3f}" and row["Position bias"] == "100.0"
    for column in ("With ties", "Without ties", "Induced accuracy", "Spearman"):
        assert float(row[f"{column} low"]) < float(row[column]) < float(row[f"{column} high"])
    # These are not the paper's pairs, so its judges take no mark.
    table = Path("worldrewardbench.md").read_text()
    assert "| Qwen3.5-27B Thinking† | 67.74 | 73.05 | 57.85 | 0.626 | 69.94 |" in table and "<u>" not in table


def test_what_one_judge_leaves_unscored_is_set_aside_for_all_unless_it_is_much(server):
    write_rated_pairs(Path(), tasks=4)

    def script(seen):
        if seen.model == "mute" and "Two generators" in seen.text and "Task t0" not in seen.text:
            return Ended("refusal")
        return by_model(seen)

    server.script = script
    judges = {"mute": server.judge(model="mute"), "first": server.judge(model="first"), "mine": MINE}
    rows = compared(judges)
    assert [(name, row["Pairs"], row["Unscored"]) for name, row in rows.items()] == [
        *[("mine", "12", "0"), ("first", "12", "0"), ("mute", "3", "18")]
    ]
    assert (rows["mute"]["With ties"], rows["mute"]["not_ranked"]) == ("100.00", "it left 9 of 12 pairs unscored")
    assert [line["parsed_verdict"] for line in lines("mute/pairwise")].count(None) == 9

    judges["picky"] = server.judge(model="knowing", skip=["worldrewardbench/t1::a::b"])
    Path("c/t3.mp4").unlink()
    rows = compared(judges)
    assert [rows[name]["Pairs"] for name in ("mine", "first", "picky")] == ["9", "9", "9"]
    assert rows["picky"]["With ties"] == "100.00"
    assert "set aside for all: 1 pair(s)" in rows["mine"]["warning"]
    assert "2 of 12 pair(s) are left out" in rows["mine"]["warning"]


def test_a_sample_is_named_and_holds_whole_tasks():
    write_rated_pairs(Path(), tasks=3)
    row = compared({"mine": MINE}, sample=2)["mine"]
    assert row["Pairs"] == "6" and "Only a sample of 2 task(s) is judged" in row["warning"]
    for everything in (3, 9):
        compared({"mine": MINE}, sample=everything)
        assert "sample" not in Path("summary.txt").read_text()


def test_a_judge_without_a_readable_reply_is_given_up_and_the_others_are_compared(server):
    write_rated_pairs(Path(), tasks=6)
    server.script = lambda seen: "Hard to say." if seen.model == "mute" else by_model(seen)
    judges = {"mute": server.judge(model="mute", tries=1, concurrency=1), "mine": MINE}
    rows = compared(judges)
    assert [(name, row["With ties"], row["Unscored"]) for name, row in rows.items()] == [
        *[("mine", "100.00", "0"), ("mute", "", "54")]
    ]
    assert rows["mute"]["not_ranked"] == "its first replies were all unreadable or refusals"
    assert "mute was asked no further. None of the first 20 items" in Path("summary.txt").read_text()
    assert len(server.seen) < 54 and len(lines("mute/pairwise")) == 18

    # A cap is no finding about the judge.
    with pytest.raises(UserError, match="judges.capped: Reached the cap"):
        compared({"capped": server.judge(model="knowing", max_requests=1)})


def test_a_constant_reward_is_not_ranked():
    write_rated_pairs(Path())
    Path("flat.py").write_text("import worldgauge\n@worldgauge.reward\ndef flat(clip): return 3")
    rows = compared({"flat": {"reward": "flat.py"}, "mine": MINE})
    assert [(name, row["not_ranked"]) for name, row in rows.items()] == [
        *[("mine", ""), ("flat", "it gave every video the same value")]
    ]


def test_the_chosen_columns_are_tried_without_any_verdict():
    write_rated_pairs(Path())

    def check(*columns):
        tables = {"columns": {"worldrewardbench": list(columns)}}
        check_comparison(settings_with({"mine": MINE}, tables=tables), BENCHMARK, uses_conda=False)

    check("With ties", "Human-Centric: Spearman", "Position bias", "Cost")
    with pytest.raises(UserError, match="tables.columns.worldrewardbench: the table has no column 'Kendall'"):
        check("With ties", "Kendall")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("./models/absent", "judges.local: .* is neither a folder nor a hub id"),
        ("models/absent", r"judges.local\): models/absent: not a local path"),
        ("models", "judges.local: models has no config.json"),
    ],
)
def test_a_missing_model_is_found_without_loading_any(model, message, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    Path("models/present").mkdir(parents=True)
    Path("models/present/config.json").write_text("{}")
    check_comparison(settings_with({"local": {"provider": "embedded", "model": "models/present"}}), BENCHMARK, False)
    with pytest.raises(UserError, match=message):
        check_comparison(settings_with({"local": {"provider": "embedded", "model": model}}), BENCHMARK, False)


def test_a_missing_key_is_found_before_any_judge_is_asked(monkeypatch):
    write_rated_pairs(Path(), tasks=1)
    settings = settings_with({"paid": PAID | {"max_requests": 50}})
    own = rated_clips(settings)
    monkeypatch.setenv("GEMINI_API_KEY", "a-test-key")
    require_judges_caps(settings, BENCHMARK, own)
    monkeypatch.delenv("GEMINI_API_KEY")
    with pytest.raises(UserError, match="judges.paid: The gemini judge needs a key"):
        require_judges_caps(settings, BENCHMARK, own)


def test_the_plans_total_is_that_of_the_priced_judges_and_names_the_others():
    write_rated_pairs(Path(), tasks=1)
    unpriced = {"provider": "gemini", "model": "other"}

    def cost(judges):
        [total] = [line for line in plan(settings_with(judges), [], {}, {}).splitlines() if "In total" in line]
        return total.rpartition("; ")[2]

    alone = cost({"paid": PAID})
    assert alone.startswith("costing about 0.") and "without" not in alone
    assert cost({"paid": PAID, "b": unpriced}).startswith(f"{alone}, without worldreasonbench.judges.b,")
    assert cost({"b": unpriced}) == NO_PRICES


def test_strict_stops_at_a_video_without_a_reward():
    write_rated_pairs(Path())
    assert compared({"mine": MINE}, strict=True)["mine"]["Unscored"] == "0"
    Path("mine.py").write_text(REWARD.replace("    return", "    if clip.prompt == 'Task t0': return None\n    return"))
    assert compared({"mine": MINE})["mine"]["not_ranked"] == "it left 3 of 6 videos unscored"
    with pytest.raises(UserError, match="`strict` is set, and these judges left videos or pairs unscored: mine"):
        compared({"mine": MINE}, strict=True)


def test_rewards_are_kept_until_the_image_changes():
    write_rated_pairs(Path(), tasks=1)
    Path("mine.py").write_text(REWARD.replace("    return", "    print(file=open('calls', 'a'))\n    return"))
    for _ in range(2):
        compared({"mine": MINE})
    assert Path("calls").read_text() == 3 * "\n"
    Path("t0.png").write_bytes(Path("t0.png").read_bytes() + b"\0")
    compared({"mine": MINE})
    assert Path("calls").read_text() == 6 * "\n"


@given(st.lists(st.tuples(st.integers(10, 50), st.integers(-99, 99)), min_size=1, max_size=20))
def test_only_the_order_of_rewards_counts(videos):
    ratings = [VideoRating(str(n), "t", "m", "", None, reward, score / 10) for n, (score, reward) in enumerate(videos)]
    stretched = [replace(rating, score_weighted=rating.score_weighted**3 / 1e9 - 7) for rating in ratings]
    assert on_peoples_scale(stretched) == on_peoples_scale(ratings)
    perfect = [replace(rating, score_weighted=-1 / rating.human_score) for rating in ratings]
    assert on_peoples_scale(perfect) == {rating.video_id: rating.human_score for rating in ratings}


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=12))
def test_a_resampled_correlation_is_that_of_the_repeated_items(items):
    first, second, times = np.array(items).T
    expected = spearman(first.repeat(times), second.repeat(times))
    found = resampled_spearman(first, second, times[None].astype(float))
    assert list(found) == ([] if expected is None else [pytest.approx(expected)])


def test_the_plan_counts_a_sample_before_any_video_is_there():
    write_rated_pairs(Path(), tasks=1)
    pairs = json.loads(Path("pairs.json").read_text().replace(".mp4", "-absent.mp4"))
    Path("pairs.json").write_text(json.dumps([pair | {"task_id": task} for task in "wxyz" for pair in pairs]))
    for sample, requests in ((None, 36), (1, 9)):
        text = plan(settings_with({"paid": PAID, "mine": MINE}, sample=sample), [], {}, {})
        assert f"judges.paid: {requests} request(s) to paid once" in text and "mine: a reward function" in text
    with pytest.raises(UserError, match="The target `data` fetches the pairs' videos"):
        rated_clips(settings_with({"mine": MINE}))


def test_a_paid_judge_needs_a_cap_of_its_own(monkeypatch):
    write_rated_pairs(Path(), tasks=1)
    monkeypatch.setenv("GEMINI_API_KEY", "a-test-key")
    capped = PAID | {"max_requests": 50}
    settings = settings_with({"capped": capped, "open": PAID}, judge=capped)
    own = rated_clips(settings)
    require_judges_caps(settings, BENCHMARK, own)
    monkeypatch.setattr("worldgauge.stages.judge_comparison.MOST_WITHOUT_CAP", 8)
    with pytest.raises(UserError, match=r"(?s)would make 9 new.*under `worldreasonbench.judges.open:`") as raised:
        require_judges_caps(settings, BENCHMARK, own)
    assert "judges.capped" not in str(raised.value)


@pytest.mark.parametrize(
    ("judges", "message"),
    [
        ({"a": {}}, "judges.a: it needs a `provider`, or a `reward`"),
        ({"a": None}, "judges.a: it needs a `provider`, or a `reward`"),
        ({"a": {"provider": "gemini"}}, "judges.a: the gemini provider needs a model"),
        ({"a": PAID | {"modle": "x"}}, "judges.a.modle: unknown key. Did you mean `model`"),
        ({"a": {"rewards": "mine.py"}}, "judges.a.rewards: unknown key. Did you mean `reward`"),
        ({"a": MINE | {"funtion": "f"}}, "judges.a.funtion: unknown key. Did you mean `function`"),
        ({"a": PAID | {"input_price": 2.5e-6}}, "judges.a: input_price is per million tokens.* Write 2.5$"),
        ({"a": PAID | MINE}, "judges.a: a reward function takes none of a judge's keys, such as provider"),
        ({"a": "mine.py"}, "judges.a: expected indented"),
        ({"..": MINE}, "does not start with a dot"),
        ({"a": MINE, "A": MINE}, "differ only in case"),
    ],
)
def test_mistakes_in_the_config_are_named(judges, message):
    with pytest.raises(UserError, match=message):
        settings_with(judges)


def test_a_cap_that_would_hold_for_no_judge_is_refused():
    config = {"worldreasonbench": {"pairs": "pairs.json", "judges": {"a": PAID}}}
    validate(config | {"judge": PAID | {"max_requests": 5}})
    with pytest.raises(UserError, match="give each its own"):
        validate(config | {"judge": {"max_requests": 5}})


def test_judges_need_the_pairs():
    with pytest.raises(UserError, match="so set worldreasonbench.pairs"):
        validate({"worldreasonbench": {"judges": {"mine": MINE}}})


TWO = REWARD + "@worldgauge.reward\ndef other(clip): return 1"


@pytest.mark.parametrize(
    ("text", "function", "message"),
    [
        ("def quality(clip): return 1", None, "mine.py: it declares no reward"),
        (TWO, None, "the rewards brightness, other. Name one in `function`"),
        (TWO, "third", "no reward third, only brightness, other"),
        (REWARD.replace("(clip)", "()"), None, "brightness must take one argument"),
        ("import absent_package", None, "mine.py, line 1: the plugin cannot be loaded"),
    ],
)
def test_mistakes_in_a_reward_file_are_named(text, function, message):
    Path("mine.py").write_text(text)
    with pytest.raises(UserError, match=message):
        load_reward(RewardSettings(**MINE, function=function))


def test_one_of_several_rewards_is_chosen_and_its_failure_names_the_line_and_the_clip():
    write_rated_pairs(Path(), tasks=1)
    Path("mine.py").write_text(TWO + " / 0")
    assert compared({"mine": MINE | {"function": "brightness"}})["mine"]["With ties"] == "100.00"
    with pytest.raises(UserError, match=r"mine.py, line 9: other failed on t0::a .*ZeroDivisionError"):
        compared({"mine": MINE | {"function": "other"}})
