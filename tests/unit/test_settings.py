import pytest

from harness import ROOT
from tools import config_reference, pin_envs, rule_graph
from worldgauge.benchmarks.config import validate
from worldgauge.errors import UserError
from worldgauge.workflow.configuration import OWN_RESULTS_MARKER, full_config


@pytest.mark.parametrize("tool", [config_reference, pin_envs, rule_graph])
def test_generated_files_are_up_to_date(tool):
    for path, text in tool.generated_files().items():
        assert (ROOT / path).read_text() == text, "run `make generated`"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"generator": {}}, "generator: unknown key. Did you mean `generators`?"),
        ({"memobench": {"metric": []}}, "memobench.metric: unknown key. Did you mean `metrics`?"),
        (
            {"generators": {"a": {"memobnch": "x"}}},
            "generators.a.memobnch: unknown key. Did you mean `memobench`?",
        ),
        ({"memobench": {"metrics": ["pixels"]}}, "'pixels' is not allowed. Did you mean `pixel`?"),
        ({"backbones": {"weights": {"dino": "x"}}}, "Did you mean `dinov2`?"),
        ({"generators": {2.10: {}}}, "put the name in quotes"),
        ({"generators": {"../up": {}}}, "must work as a folder name"),
        ({"generators": {"features": {}}}, "worldgauge's own results"),
        ({"generators": {"WorldRewardBench": {}}}, "worldgauge's own results"),
        ({"generators": {"Wan": {}, "wan": {}}}, "differ only in case"),
    ],
)
def test_mistakes_are_explained(config, message):
    with pytest.raises(UserError) as error:
        validate(config)
    assert message in str(error.value)


def test_an_override_never_guesses_which_server_is_meant():
    config = {
        "generators": {"a": {"memobench": "x"}},
        "judge": {"provider": "openai", "model": "m", "base_url": "http://x"},
    }
    assert validate(config | {"memobench": {"judge": {"model": "n"}}}).judge_of("memobench").url == "http://x"
    with pytest.raises(UserError, match="switches to gemini needs a base_url too"):
        validate(config | {"memobench": {"judge": {"provider": "gemini", "model": "n"}}})


def test_the_example_runs_only_without_a_config():
    mine = {"generators": {"mine": {"memobench": "x"}}}
    assert full_config(mine, mine, [], ROOT) == mine
    assert full_config({"results": "out"}, {}, [], ROOT)["memobench"]["data"] == "out/example/memobench"


def test_the_example_spares_a_users_results(tmp_path):
    (tmp_path / OWN_RESULTS_MARKER).touch()
    assert full_config({"results": str(tmp_path)}, {}, [], ROOT)["results"] == f"{tmp_path}/example"
