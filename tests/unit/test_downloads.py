"""Files from GitHub arrive whole, with no listing, and never replace the user's."""

import re
from pathlib import Path

import pytest

from data_hosts import hosts_in_process, write_files
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench import sources as memory
from worldgauge.benchmarks.videoscience import sources as science
from worldgauge.benchmarks.worldreasonbench import sources as reasoning
from worldgauge.errors import UserError

PROMPTS, BODY = science.PAPER_PROMPTS, b"one line\nanother\n"
BUILTIN = {"experiments": "a/b.jsonl", "protocol": "builtin"}
PAIRS = b'[{"task_id": "t", "model_1": "a", "model_2": "b", "score_1": 1, "score_2": 2}]'


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    with hosts_in_process(tmp_path, monkeypatch) as running:
        running.publish("videoscience", {PROMPTS: BODY}, monkeypatch.setitem)
        running.publish("memobench", {}, monkeypatch.setitem)
        tables = dict.fromkeys(reasoning.CHECKSUMS, b"[]") | {reasoning.PAIRS_FILE: PAIRS}
        running.publish("worldreasonbench", tables, monkeypatch.setitem)
        running.hub["tonyc54/MemoBench"] = {"R/Real_ExitReenter.csv": b"id,exit,reenter\n1,1,2", "R/001/001.mp4": b"1"}
        yield running


def files_here():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_every_table_that_can_be_asked_for_is_pinned():
    assert set(science.CHECKSUMS) == {science.ALL_PROMPTS, science.PAPER_PROMPTS, science.RATINGS}
    asked = {*reasoning.QA_TABLES.values(), *reasoning.PROMPT_TABLES.values(), reasoning.PAIRS_FILE}
    assert set(reasoning.CHECKSUMS) == asked
    assert sum(path.endswith("-questions.csv") for path in memory.CHECKSUMS) == 45 == len(memory.CHECKSUMS) - 3
    for module in (science, reasoning, memory):
        assert all(re.fullmatch("[0-9a-f]{64}", checksum) for checksum in module.CHECKSUMS.values())


def test_only_a_missing_file_is_asked_for_and_nothing_is_listed(hosts):
    assert "1 file(s) fetched, 0 already there" in hosts.fetch(videoscience=BUILTIN)
    assert files_here() == ["a/b.jsonl"] and Path("a/b.jsonl").read_bytes() == BODY
    assert "0 file(s) fetched, 1 already there" in hosts.fetch(videoscience=BUILTIN)
    assert hosts.requests == [f"/raw/hao-ai-lab/VideoScience/{science.REPOSITORY.commit}/{PROMPTS}"]


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda whole: whole[:3], "IncompleteRead"), (bytes.upper, "published checksum")]
)
def test_a_damaged_download_leaves_nothing_and_the_next_run_mends_it(hosts, damage, cause):
    hosts.damage[PROMPTS] = damage
    with pytest.raises(UserError, match=rf"a/b.jsonl: .*{cause}.* It is at https://github.com/hao-ai-lab/"):
        hosts.fetch(videoscience={"experiments": "a/b.jsonl", "human_ratings": "people.json"})
    assert files_here() == ["people.json"]
    hosts.damage.clear()
    hosts.fetch(videoscience=BUILTIN)
    assert Path("a/b.jsonl").read_bytes() == BODY


def test_a_file_that_the_host_lacks_is_named(hosts):
    hosts.github.clear()
    with pytest.raises(UserError, match=r"people.json: HTTP 404. It is at \S+/data/database/annotations.json"):
        hosts.fetch(videoscience={"human_ratings": "people.json"})


@pytest.mark.parametrize(("content", "differs"), [(b"edited", True), (BODY.replace(b"\n", b"\r\n"), False)])
def test_a_users_own_file_is_kept_and_named_unless_only_its_line_ends_differ(hosts, content, differs):
    write_files({"a/b.jsonl": content})
    assert ("Kept, although they differ" in hosts.fetch(videoscience=BUILTIN)) == differs
    assert Path("a/b.jsonl").read_bytes() == content and not hosts.requests


def test_the_terms_come_first_and_hold_up_no_other_benchmark(hosts):
    with pytest.raises(UserError, match="accept_terms: true"):
        hosts.fetch(worldreasonbench={"qa": "wrb"}, videoscience=BUILTIN)
    assert hosts.sent == [PROMPTS]
    section = {"qa": ["qa_human-centric.json", "other.json"], "accept_terms": True, "protocol": "builtin"}
    assert "Not fetched: other.json is named after none of" in hosts.fetch(worldreasonbench=section)
    assert hosts.sent[1:] == ["data/data_with_qa_gemini/qa_Human-Centric.json"]


@pytest.mark.parametrize("folder", ["wrb", "wrb/data", "wrb/data/data_with_qa_gemini"])
def test_any_folder_of_a_checkout_needs_nothing(hosts, folder):
    assert "12 file(s) fetched" in hosts.fetch(worldreasonbench={"qa": "wrb", "accept_terms": True})
    before, hosts.requests = files_here(), []
    hosts.fetch(worldreasonbench={"qa": folder, "accept_terms": True})
    assert files_here() == before and not hosts.requests


@pytest.mark.parametrize(
    ("target", "section", "folders", "root"),
    [
        ("memobench", {"data": "bench"}, [], "bench"),
        ("memobench", {"data": "repo"}, ["repo/data"], "repo"),
        ("memobench", {"data": "repo/data"}, [], "repo/data"),
        ("videoscience", {"experiments": "all.csv"}, [], "VideoScience-scripts"),
        ("videoscience", {"experiments": "in/prompts.txt"}, [], "in/VideoScience-scripts"),
        ("videoscience", {"experiments": "r/data/database/data.csv"}, [], "r/data/database/VideoScience-scripts"),
        ("worldreasonbench", {"qa": "wrb"}, [], "wrb"),
        ("worldreasonbench", {"qa": "wrb", "pairs": "in/pairs.json"}, ["wrb"], "wrb"),
        ("worldreasonbench", {"qa": ["in/qa_Human-Centric.json", "wrb"]}, [], "in/WorldReasonBench-scripts"),
        ("worldreasonbench", {"pairs": "in/pairs"}, [], "in/WorldReasonBench-scripts"),
    ],
)
def test_the_scripts_are_found_after_the_first_run_and_the_second(hosts, target, section, folders, root):
    section = section | {"memobench": {"mode": "real"}, "worldreasonbench": {"accept_terms": True}}.get(target, {})
    for folder in folders:
        Path(folder).mkdir(parents=True)
    own = getattr(validate({target: section}), target)
    assert own.scripts_root() is None
    for is_second in (False, True):
        hosts.sent.clear()
        hosts.fetch(**{target: section})
        assert own.scripts_root() == Path(root) and bool(hosts.sent) != is_second
        assert all(own.repository.read(Path(root), path) == f"{path}\n" for path in own.repository.scripts)
    assert Path(root, science.ALL_PROMPTS).exists() == (target == "videoscience")


def test_a_checkout_gets_the_scripts_that_it_lacks_and_keeps_an_edited_one(hosts):
    write_files({f"repo/{PROMPTS}": BODY, "repo/judge/api_manager.py": b"mine"})
    said = hosts.fetch(videoscience={"experiments": f"repo/{PROMPTS}"})
    assert "3 file(s) fetched, 2 already there" in said and "0b3bb2d: repo/judge/api_manager.py." in said
    assert files_here() == sorted(
        f"repo/{path}" for path in [PROMPTS, science.ALL_PROMPTS, *science.REPOSITORY.scripts]
    )
    assert Path("repo/judge/api_manager.py").read_bytes() == b"mine"


def test_a_host_that_does_not_answer_is_not_asked_for_every_file(hosts):
    hosts.shutdown()
    hosts.socket.close()
    with pytest.raises(UserError, match="since the host in `download.github_files` does not answer") as raised:
        hosts.fetch(videoscience={"experiments": "a/b.jsonl", "human_ratings": "people.json"})
    assert "a/b.jsonl" in str(raised.value) and "people.json" not in str(raised.value)
