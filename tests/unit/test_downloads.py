"""Files from GitHub arrive whole, at the pinned commit, and never replace the user's."""

import pytest

from data_hosts import DataHosts
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.videoscience import downloads as science
from worldgauge.benchmarks.worldreasonbench import downloads as reasoning
from worldgauge.downloading.benchmarks import fetch_data
from worldgauge.errors import UserError

PROMPTS, BODY = "data/database/data_filtered.jsonl", bytes(range(250)) * 4


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with DataHosts() as running:
        running.github[science.REPOSITORY, science.COMMIT] = {PROMPTS: BODY, "data/database/data.csv": b"csv"}
        names = ["data/data_with_qa_gemini/qa_Human-Centric.json", "data/Human-Centric_with_prompts.json", "code.py"]
        names.append("data/../../escape_with_prompts.json")
        running.github[reasoning.REPOSITORY, reasoning.COMMIT] = {name: name.encode() for name in names}
        yield running


def fetch(hosts, **config):
    return fetch_data(
        validate({"download": hosts.settings} | (config or {"videoscience": {"experiments": "a/b.jsonl"}}))
    )


def test_a_download_goes_on_where_the_last_run_stopped(hosts, tmp_path):
    hosts.damage[PROMPTS] = lambda rest: rest[:100]
    with pytest.raises(UserError, match=rf"a/b.jsonl: .* It is at https://github.com/{science.REPOSITORY}/tree/"):
        fetch(hosts)
    assert not (tmp_path / "a/b.jsonl").exists()
    hosts.damage.clear()
    assert "1 file(s) fetched" in fetch(hosts)
    assert [start for _, start in hosts.asked] == [0, 100, 200, 300]
    assert [path.read_bytes() for path in (tmp_path / "a").iterdir()] == [BODY]
    assert "0 file(s) fetched, 1 already there" in fetch(hosts) and len(hosts.asked) == 4


def test_other_bytes_than_the_commits_are_refused(hosts, tmp_path):
    hosts.damage[PROMPTS] = lambda rest: rest[::-1]
    with pytest.raises(UserError, match="not the file of that commit"):
        fetch(hosts)
    assert not (tmp_path / "a/b.jsonl").exists()


def test_a_users_own_file_is_kept_and_named(hosts, tmp_path):
    (tmp_path / "mine.csv").write_text("edited")
    assert "Kept, although they differ" in fetch(hosts, videoscience={"experiments": "mine.csv"})
    assert (tmp_path / "mine.csv").read_text() == "edited" and not hosts.asked


def test_the_terms_come_first_and_hold_up_no_other_benchmark(hosts, tmp_path):
    with pytest.raises(UserError, match="accept_terms: true"):
        fetch(hosts, worldreasonbench={"qa": "wrb"}, videoscience={"experiments": "all.csv"})
    assert [name for name, _ in hosts.asked] == ["data/database/data.csv"]
    said = fetch(hosts, worldreasonbench={"qa": ["wrb", "qa_human-centric.json"], "accept_terms": True})
    assert "Not fetched: The input images" in said and "huggingface.co/datasets/WorldReasonBench" in said
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.json")) == [
        "qa_human-centric.json",
        "wrb/data/Human-Centric_with_prompts.json",
        "wrb/data/data_with_qa_gemini/qa_Human-Centric.json",
    ]


def test_what_the_commit_lacks_is_named(hosts):
    with pytest.raises(UserError, match="data/database/annotations.json is not in https://github.com/"):
        fetch(hosts, videoscience={"human_ratings": "people.json"})
