"""The real SmolVLM2: embedded, and behind `transformers serve`."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from clips import video
from harness import Project
from judging import qa_case, worldreason_config
from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models
from worldgauge.backbones.smolvlm import SmolVlm
from worldgauge.backbones.weights import SOURCES
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.worldreasonbench.benchmark import WorldReasonBench
from worldgauge.benchmarks.worldreasonbench.data import Question
from worldgauge.benchmarks.worldreasonbench.qa import QuestionAsker
from worldgauge.judge.client import Judge
from worldgauge.judge.query import Query, Sampling, Steps, Video
from worldgauge.judge.sender import Sender
from worldgauge.media.probe import probe
from worldgauge.settings.root import Settings

RED = np.full((128, 128, 3), (220, 0, 0), np.uint8)


@pytest.fixture(scope="module")
def weights():
    return fetch(SOURCES["smolvlm"])


def test_the_embedded_model_sees_encodes_once_and_keeps_questions_apart(weights):
    model, passes = SmolVlm(Models(Settings().backbones, {"smolvlm": weights}, 2)), []
    model._network.model.vision_model.register_forward_hook(lambda *_: passes.append(1))
    model.look([RED])
    first = model.choose("What colour is the image?", ("Red", "Blue"))
    assert first["Red"] > first["Blue"]
    assert "red" in model.write("What colour is the image? Answer briefly.").lower()
    assert model.choose("What colour is the image?", ("Red", "Blue")) == first
    assert model.choose("What is two plus one? Answer with one digit.", "1234").keys() == set("1234")
    model.look(["Text with <image> and <end_of_utterance> in it", RED])
    assert len(passes) == 1
    assert model._network.config.image_token_id not in model._ids("<image>")


def test_questions_asked_together_and_frames_from_an_earlier_job_give_the_same_answers(weights, tmp_path):
    questions = [("What colour is the image?", ("Red", "Blue")), ("Is it a photo of a cat or a dog?", ("Yes", "No"))]
    first, later = (SmolVlm(Models(Settings().backbones, {"smolvlm": weights}, 2, tmp_path)) for _ in range(2))
    first.look([RED])
    alone = [first.choose(*question) for question in questions]
    later._network.model.vision_model = None  # so it cannot encode
    later.look([RED])
    later.look(["Another context."])
    assert later.choose(*questions[0]) != pytest.approx(alone[0], abs=0.01)
    later.look([RED])
    for together, expected in zip(later.choose_each(questions * 5), alone * 5, strict=True):
        assert together == pytest.approx(expected, abs=1e-4)
    with pytest.raises(TypeError):
        later.look([RED[::2]])


def test_a_real_model_sees_a_clip_through_its_own_chat_template(weights, untiled, store, tmp_path):
    """SmolVLM2 is never asked in this way by its own name. It stands in for the larger models that are."""
    settings = validate({"judge": {"provider": "embedded", "model": "maker/another", "max_frames": 1}})
    models = Models(settings.backbones, {"judge": replace(weights, path=str(untiled))}, 2)
    judge = Judge(
        settings.judge, "another", store, Sender(settings.judge, store.root / "spent.json", settings.media, models)
    )
    for colour, frame in {"red": RED, "blue": RED[..., ::-1].copy()}.items():
        clip = probe(str(video(tmp_path / f"{colour}.mp4", [frame] * 8)), settings.media, store)
        parts = [Video(clip, None), "What colour is the image? Answer with one word."]
        assert colour in judge.ask(Query(parts, Steps([], [], str), str, Sampling(24, 0))).value.lower()


@pytest.mark.slow
def test_the_embedded_judge_is_listed_as_a_deviation(tmp_path):
    project = Project(
        tmp_path, worldreason_config(tmp_path, cases=1) | {"judge": {"provider": "embedded", "max_frames": 1}}
    )
    project.run("worldreasonbench")
    card = project.card("gen", "worldreasonbench")
    assert card["coverage"]["scored"] == 1 and {"score_pr", "pointwise_score"} <= card["metrics"]["leaderboard"].keys()
    assert any("not the paper's Qwen3.5-27B" in sentence for sentence in card["deviations"])


@pytest.fixture
def untiled(weights, tmp_path):
    """The model, linked into a folder whose processor uses one tile per image: tiling costs half a minute."""
    (folder := tmp_path / "model").mkdir()
    for file in Path(weights.path).iterdir():
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(
                file.read_text().replace('"do_image_splitting": true', '"do_image_splitting": false')
            )
        else:
            (folder / file.name).symlink_to(file)
    return folder


@pytest.fixture
def served(untiled):
    program = Path(sys.executable).with_name("transformers")
    options = ["--device", "cpu", "--dtype", "float32", "--host", "127.0.0.1", "--port", "{port}"]
    return shlex.join([str(program), "serve", str(untiled), *options])


@pytest.mark.slow
def test_a_real_server_is_started_asked_and_stopped(served, tmp_path):
    """The probe shows that it receives the frames."""
    config = worldreason_config(tmp_path, cases=1, protocols=["qa"], qa_mode="binary")
    video(tmp_path / "reason/World-Knowledge/1-a-0.mp4", [RED] * 4)
    case = qa_case("1-a-0")
    case["binary_qa"] = [case["binary_qa"][0] | {"question": "Is the image red?"}]
    (tmp_path / "qa.json").write_text(json.dumps([case]))
    (tmp_path / "ask.txt").write_text("<video><question> Answer Yes or No.")
    config["worldreasonbench"]["prompts"] = {"answer_binary": "ask.txt"}
    project = Project(tmp_path, config | {"judge": {"serve": served, "max_frames": 1, "max_tokens": 16}})
    project.run("worldreasonbench_score")
    [asked] = json.loads((project.results / "worldreasonbench/gen/judge/qa/1-a-0.json").read_text())["questions"]
    assert asked["predicted_answer"] in ("yes", "no") and asked["request"]["input_tokens"] > 64
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path / "model") in (each.info["cmdline"] or [])
    ]


def test_the_embedded_grader_can_tell_a_wrong_answer(weights, store):
    settings = validate({"judge": {"provider": "embedded"}})
    models = Models(settings.backbones, {"smolvlm": weights}, 2)
    judge = Judge(
        settings.judge, "smolvlm", store, Sender(settings.judge, store.root / "spent.json", settings.media, models)
    )
    asker = QuestionAsker(settings.worldreasonbench, judge, WorldReasonBench().judging.prompts(settings))
    question = Question(1, "What animal is shown?", "A dog.", "", "factual", "easy")
    grades = [judge.ask(asker._grade_query(question, answer)).value.score for answer in ("A dog.", "Cat.")]
    assert grades == [1, 0]
