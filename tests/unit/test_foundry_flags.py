"""The config that WorldFoundry's flags and variables make."""

from argparse import ArgumentParser

import pytest

from judging import write_pairs
from worldgauge.benchmarks.config import validate
from worldgauge.cli.foundry_config import config_from, require_judge_flags
from worldgauge.cli.foundry_flags import add_foundry_flags, ignored_flag_notes
from worldgauge.errors import UserError
from worldgauge.judge.credentials import lacks_cap

JUDGE = {"WORLDFOUNDRY_VIDEOSCIENCE_PROVIDER": "Gemini", "WORLDFOUNDRY_VIDEOSCIENCE_MODEL": "theirs"}
SCIENCE = ["videoscience-bench", "--generated-artifact-dir", "videos", "--experiments-csv", "data.csv"]


def flags(benchmark, *words):
    parser = ArgumentParser()
    add_foundry_flags(parser)
    return parser.parse_args(["--benchmark-id", benchmark, "--output-dir", "out", *map(str, words)])


def config(*words, **env):
    parsed = flags(*words)
    return config_from(parsed, env, parsed.model_name or "model")


@pytest.mark.parametrize("flag", ["--workdir", "--prompt-manifest", "--manifest-dir", "--score-dir"])
def test_a_flag_without_effect_is_accepted_and_noted(flag):
    [note] = ignored_flag_notes(flags(*SCIENCE, flag, "x"))
    assert note.startswith(f"{flag} has no effect") and not ignored_flag_notes(flags(*SCIENCE))
    assert config(*SCIENCE, flag, "x") == config(*SCIENCE)


def test_the_videoscience_variables_are_defaults_for_the_judge_flags():
    def judge(*words, **env):
        section = config(*words, **env)["judge"]
        return section["provider"], section.get("model")

    assert judge(*SCIENCE, **JUDGE, OPENAI_API_KEY="k", OPENAI_MODEL="other") == ("gemini", "theirs")
    assert judge(*SCIENCE, "--judge-provider", "anthropic", "--judge-model", "mine", **JUDGE) == ("anthropic", "mine")
    assert judge(*SCIENCE, WORLDFOUNDRY_VIDEOSCIENCE_MODEL="theirs") == ("openai-responses", "theirs")
    assert not config("memobench", "--generated-artifact-dir", "v", "--memobench-root", ".", **JUDGE)["judge"]
    with pytest.raises(UserError, match="WORLDFOUNDRY_VIDEOSCIENCE_PROVIDER is 'other'"):
        judge(*SCIENCE, WORLDFOUNDRY_VIDEOSCIENCE_PROVIDER="other")


def test_a_key_alone_names_no_judge_and_naming_one_is_consent_to_its_cost(tmp_path):
    with pytest.raises(UserError, match="--judge-provider embedded"):
        require_judge_flags(validate(config(*SCIENCE, OPENAI_API_KEY="k", GEMINI_API_KEY="k")), "videoscience")
    assert not lacks_cap(validate(config(*SCIENCE, "--judge-provider", "gemini")).judge)
    (tmp_path / "my.yaml").write_text("judge: {provider: gemini, model: m}")
    assert lacks_cap(validate(config(*SCIENCE, "--configfile", tmp_path / "my.yaml")).judge)


def test_openais_key_goes_with_its_variable_for_the_address_and_to_no_other(tmp_path):
    def variable(*words):
        judge = config(*SCIENCE, *words, OPENAI_API_KEY="k", OPENAI_BASE_URL="https://a.example/v1")["judge"]
        return judge.get("api_key_env")

    other = ["--base-url", "https://b.example/v1"]
    assert (variable(), variable(*other)) == ("OPENAI_API_KEY", None)
    (tmp_path / "my.yaml").write_text("judge: {provider: openai, model: m, api_key_env: MINE}")
    own = ["--configfile", tmp_path / "my.yaml"]
    assert (variable(*own), variable(*own, *other)) == ("MINE", None)


@pytest.mark.parametrize(
    ("benchmark", "key", "name"),
    [("videoscience", "experiments", "data/database/data.CSV"), ("worldreasonbench", "qa", "data/qa/QA_a.JSON")],
)
def test_a_data_root_is_searched_in_any_case(tmp_path, benchmark, key, name):
    words = [benchmark, "--generated-artifact-dir", "videos", "--benchmark-data-root", tmp_path]
    with pytest.raises(UserError, match="run needs"):
        config(*words)
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).touch()
    assert config(*words)[benchmark][key] in (str(tmp_path / name), [str(tmp_path / name)])


def test_with_pairs_alone_only_a_named_model_is_a_generator(tmp_path):
    words = ["worldreasonbench", "--pairs-json", write_pairs(tmp_path, with_videos=False)]
    assert config(*words, "--generated-artifact-dir", tmp_path)["generators"] == {}
    assert list(config(*words, "--model-name", "a")["generators"]) == ["a"]
