"""The authors' scripts are found with the data, checked, and parsed for their wording."""

import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paper_scripts import repository_of, write_scripts
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import is_same_model
from worldgauge.judge.prompts import Wording
from worldgauge.judge.protocol import authors_wording, protocol_in_words
from worldgauge.settings.repository import Passage, Repository

JUDGE = {"provider": "openai", "base_url": "http://127.0.0.1:1/v1", "model": "m"}
IN_A_CLONE = [
    ("memobench", "data", "."),
    ("memobench", "data", "data"),
    ("videoscience", "experiments", "data/database/data_filtered.jsonl"),
    ("worldreasonbench", "qa", "."),
    ("worldreasonbench", "qa", "data/data_with_qa_gemini/qa_Human-Centric.json"),
    ("worldreasonbench", "pairs", "data/pairs.json"),
]


def wording_of(folder, source, line=1):
    (folder / "s.py").write_bytes(source.encode())
    checksum = hashlib.sha256(source.encode()).hexdigest()
    return Wording(Repository("a/b", "c" * 40, {"s.py": checksum}, {"it": Passage("s.py", line)}), folder)


@pytest.mark.parametrize(("target", "key", "path"), IN_A_CLONE)
def test_the_papers_protocol_is_the_default_with_its_scripts_alone(tmp_path, monkeypatch, target, key, path):
    def protocol(judge=JUDGE, **section):
        return validate({"judge": judge, target: {key: str(tmp_path / "clone" / path), **section}}).protocol_of(target)

    assert protocol() == "builtin"
    write_scripts(tmp_path / "clone", target, monkeypatch)
    assert protocol() == "paper"
    assert protocol(protocol="builtin") == protocol({"provider": "embedded"}) == "builtin"
    assert protocol(**{key: str(tmp_path / "own.json")}) == "builtin"


def test_data_that_is_a_link_into_a_clone_lies_in_it(tmp_path, monkeypatch):
    write_scripts(tmp_path / "clone", "memobench", monkeypatch)
    (tmp_path / "clone/data").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "clone/data")
    assert validate({"judge": JUDGE, "memobench": {"data": str(tmp_path / "link")}}).protocol_of("memobench") == "paper"


@pytest.mark.parametrize(
    ("target", "script"), [(target, script) for target in BENCHMARKS for script in repository_of(target).scripts]
)
def test_one_changed_character_stops_the_run_and_windows_line_ends_do_not(tmp_path, monkeypatch, target, script):
    write_scripts(tmp_path, target, monkeypatch)
    key = next(key for name, key, _ in IN_A_CLONE if name == target)
    settings, path = validate({"judge": JUDGE, target: {key: str(tmp_path)}}), tmp_path / script
    name = next(name for name, passage in repository_of(target).passages.items() if passage.script == script)
    content, text = path.read_bytes(), authors_wording(settings, target).text(name, *range(7))
    path.write_bytes(content.replace(b"\n", b"\r\n"))
    assert authors_wording(settings, target).text(name, *range(7)) == text
    path.write_bytes(content.replace(b"e", b"E", 1))
    with pytest.raises(UserError, match=rf"{path.name} fails its checksum.*`data` fetches it.*protocol: builtin"):
        authors_wording(settings, target)
    if len(repository_of(target).scripts) > 1:
        path.unlink()
        with pytest.raises(UserError, match=f"{path.name} is missing"):
            authors_wording(settings, target)


def test_the_papers_protocol_is_refused_where_it_cannot_be_followed(tmp_path, monkeypatch):
    section = {"memobench": {"data": str(tmp_path), "protocol": "paper"}}
    with pytest.raises(UserError, match="scripts are not with.*`data` fetches them"):
        authors_wording(validate({"judge": JUDGE, **section}), "memobench")
    write_scripts(tmp_path, "memobench", monkeypatch)
    with pytest.raises(UserError, match="SmolVLM cannot follow"):
        authors_wording(validate({"judge": {"provider": "embedded"}, **section}), "memobench")
    assert protocol_in_words(validate({"judge": JUDGE, **section}), "memobench").startswith("protocol: paper")


def test_strings_are_joined_and_formatted_as_python_would_and_nothing_is_evaluated(tmp_path):
    source = 'def ask():\n    return (\n        "A {brace}, "\n        f"{1 / 0:.1f}% and {{{exit()}}}\\n"\n    )\n'
    assert wording_of(tmp_path, source, line=3).text("it", 12.345, "{0}") == "A {brace}, 12.3% and {{0}}\n"


@given(st.text(), st.text(), st.text())
def test_any_wording_and_any_value_stay_text(tmp_path_factory, before, value, after):
    source = f"x = {before!a} f'{{value}}' {after!a}\n"
    assert wording_of(tmp_path_factory.getbasetemp(), source).text("it", value) == before + value + after


@pytest.mark.parametrize(
    ("named", "wanted", "is_same"),
    [
        ("Qwen/Qwen3.5-27B", "qwen3.5-27b", True),
        ("gpt-5-pro-2025-10-06", "gpt-5-pro", True),
        ("claude-x-20250219", "claude-x", True),
        ("gpt-5-pro", "gpt-5", False),
        ("gpt-5-mini-2025-08-07", "gpt-5", False),
        ("Qwen3.5-27B-FP8", "Qwen3.5-27B", False),
    ],
)
def test_a_dated_snapshot_is_the_same_model(named, wanted, is_same):
    assert is_same_model(named, wanted) == is_same
