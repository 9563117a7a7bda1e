import pytest

from harness import ROOT
from tools import config_reference, pin_envs, rule_graph
from worldgauge.benchmarks.config import validate
from worldgauge.errors import UserError
from worldgauge.io.config_files import read_config
from worldgauge.settings import serve_command
from worldgauge.settings.commands import arguments
from worldgauge.workflow.project import full_config
from worldgauge.workflow.start import OWN_RESULTS_MARKER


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
        ({"backbones": {"device": "gpu"}}, "backbones.device: expected `auto` (a CUDA GPU if there is one"),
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


@pytest.mark.parametrize("typed", ["no", "2.10", "2024_01_15", "2024-01-15", "0x1F"])
def test_text_that_yaml_reads_as_another_value_needs_quotes(tmp_path, typed):
    (path := tmp_path / "my.yaml").write_text(f"generators: {{a: {{label: {typed}}}}}")
    with pytest.raises(UserError, match="generators.a.label: .*put it in quotes"):
        validate(read_config(path))
    path.write_text(f"generators: {{a: {{label: '{typed}'}}}}")
    assert validate(read_config(path)).generators["a"].label == typed


def test_numbers_and_switches_read_as_they_are_written(tmp_path):
    (path := tmp_path / "my.yaml").write_text("audit: no\nsample: 10_000\njudge: {max_cost: 1e3, input_price: 0.50}")
    settings = validate(read_config(path))
    assert (settings.audit, settings.sample) == (False, 10_000)
    assert (settings.judge.max_cost, settings.judge.input_price) == (1000, 0.5)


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


def test_serve_implies_the_provider_and_the_model_and_replaces_an_address():
    command = "CUDA_HOME=/x vllm serve 'Qwen/Qwen 3' --port={port} --tensor-parallel-size 2"
    config = {"judge": {"provider": "embedded", "serve": command}, "memobench": {"judge": {"base_url": "http://x"}}}
    served, own = (validate(config).judge_of(target) for target in ("videoscience", "memobench"))
    assert (served.provider, served.model, serve_command.gpus_in(command)) == ("openai", "Qwen/Qwen 3", 2)
    assert arguments(command, {"port": 80})[:6] == [
        "env",
        "CUDA_HOME=/x",
        "vllm",
        "serve",
        "Qwen/Qwen 3",
        "--port=80",
    ]
    assert (own.serve, own.url) == (None, "http://x")


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ({"serve": "vllm serve m"}, "needs {port}"),
        ({"serve": "vllm serve m --port {port} --api-key sk-hunter2"}, "no key or token"),
        ({"serve": "HF_TOKEN=sk-hunter2 vllm serve m --port {port}"}, "no key or token"),
        ({"serve": "cd x && vllm serve m --port {port}"}, "without a shell"),
        ({"serve": "vllm serve 'm --port {port}"}, "closing quotation"),
        ({"serve": "./run.sh {port}"}, "needs a model"),
        ({"serve": "vllm serve m --port {port}", "base_url": "http://x"}, "keep one"),
        ({"provider": "gemini", "model": "m", "batch": True}, "not gemini"),
    ],
)
def test_a_judge_that_cannot_be_served_or_batched_is_refused(judge, message):
    for key in ("judge", "second_judge"):
        with pytest.raises(UserError, match=message) as refusal:
            validate({"generators": {"g": {"videoscience": "v"}}, key: judge})
        assert "hunter2" not in str(refusal.value)
