"""What the judge is sent under `protocol: paper`. tools/compare_protocols holds this against the real scripts."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

import paper_scripts
from clips import index_of, numbered, video
from frozen_inputs import QUESTION, frozen_project
from judging import qa_case, videoscience_config, worldreason_config, write_pairs
from paper_scripts import judged, repository_of, write_scripts
from scripted_server import Ended, Handler, Raw, ScriptedServer
from worldgauge.benchmarks.memobench.groups.vqa import VqaRecord
from worldgauge.benchmarks.videoscience import paper
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence import CvMetrics
from worldgauge.benchmarks.videoscience.records import RubricRecord
from worldgauge.benchmarks.worldreasonbench.records import PairwiseRecord, QaRecord
from worldgauge.errors import UserError
from worldgauge.judge.prompts import Wording


class WithPages(Handler):
    def do_GET(self):
        self.server.pages.append(self.path)
        status = {"/page": 200, "/gone": 404, "/down": 503}[self.path]
        self.respond(Raw(status, "<script>x</script><p>Ice  melts.</p>"))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for target in ("memobench", "videoscience", "worldreasonbench"):
        write_scripts(tmp_path, target, monkeypatch)
    with ScriptedServer(paper_scripts.well_behaved, handler=WithPages) as running:
        running.pages = []
        yield running


def science(folder, server, provider="openai-responses", frames=24, **section):
    config = videoscience_config(folder, [], prompts=1) | {"judge": server.judge(provider)}
    video(folder / "science/1.mp4", numbered(frames))
    config["videoscience"] |= section
    return config


def frames_in(seen):
    return [index_of(np.asarray(Image.open(io.BytesIO(base64.b64decode(each))))) for each in seen.media]


def test_memobench_sends_the_video_then_the_bank_as_it_is_with_no_cap_and_asks_once(tmp_path, server):
    config = frozen_project(tmp_path, server).config | {"judge": server.judge("gemini")}
    [record] = judged(tmp_path, config, "memobench").records("vqa", VqaRecord)
    [seen] = server.seen
    [clip, text] = seen.body["contents"][0]["parts"]
    assert list(clip) == ["inlineData"] and text == {"text": f"Mark {{these}}: {json.dumps([QUESTION])}"}
    assert not seen.body.get("generationConfig") and record.answers[0].has_passed
    server.script, config["judge"]["model"] = lambda _: "Well: []", "another"
    [record] = judged(tmp_path, config, "memobench").records("vqa", VqaRecord)
    assert len(server.seen) == 2 and record.answers is None


def test_videoscience_sends_the_text_then_20_of_24_frames_each_before_its_caption(tmp_path, server):
    video(tmp_path / "real/vid_1_ref.mp4", numbered(24))
    folder = judged(tmp_path, science(tmp_path, server, reference_videos="real"), "videoscience")
    [seen] = server.seen
    assert seen.texts[0] == "[rubric]\n[reply_format]\nExpect Outcome 1. [before_prompt]Prompt 1"
    assert seen.texts[1:21] == [f"At {index / 8:.1f}" for index in range(20)]
    assert seen.texts[21:] == ["[before_reference_frames]", *(f"Real at {index / 4:.1f}" for index in range(10))]
    assert frames_in(seen) == [*range(20), *range(0, 20, 2)]
    assert [list(part) for part in seen.body["input"][0]["content"][1:3]] == [["type", "image_url"], ["type", "text"]]
    assert seen.body["max_output_tokens"] == 20_480 and "temperature" not in seen.body
    assert folder.records("rubric", RubricRecord)[0].rubric["expected_phenomenon"] == pytest.approx(1.15)


def test_a_short_clip_repeats_its_nearest_frames_and_a_key_of_the_users_wins(tmp_path, server):
    judged(tmp_path, science(tmp_path, server, frames=6), "videoscience")
    assert frames_in(server.seen[0]) == [0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5]
    folder = judged(tmp_path, science(tmp_path, server, max_images=24), "videoscience")
    assert frames_in(server.seen[1]) == list(range(24))
    assert any("up to 24 frames" in text for text in folder.description.deviations)


def test_gemini_gets_the_video_and_is_held_to_json(tmp_path, server):
    judged(tmp_path, science(tmp_path, server, "gemini"), "videoscience")
    assert server.seen[0].body["generationConfig"] == {"responseMimeType": "application/json"}
    assert [list(part) for part in server.seen[0].body["contents"][0]["parts"]] == [["text"], ["inlineData"]]


def with_checklist(folder, server, source, provider="gemini"):
    config = science(folder, server, provider, generate_checklists=True)
    (folder / "experiments.csv").write_text(f"Unique ID,Prompts,Expected phenomenon,Source\n1,P,E\u00a0e,{source}\n")
    return judged(folder, config, "videoscience").records("rubric", RubricRecord)[0]


def test_a_checklist_is_written_from_its_video_or_else_says_so(tmp_path, server):
    link = "https://youtu.be/x"
    record = with_checklist(tmp_path, server, link)
    written, rated = server.seen
    assert (written.model, written.media) == ("gemini-flash-latest", [link])
    assert written.text == f"List for P | E\u00a0e | [source_video] | {link}"
    assert written.body["generationConfig"]["responseJsonSchema"]["description"] == "[checklist_schema]"
    listed = "\n\n\n[before_checklist]\n\n[phenomenon_congruency]:\n- It melts.\n[after_checklist]"
    assert rated.texts[0].endswith(listed) and not record.checklist_deviation
    assert "could not open" in with_checklist(tmp_path, server, link, "anthropic").checklist_deviation
    server.script = lambda seen: (
        Raw(400, {"error": {}}) if f"{link}2" in seen.media else paper_scripts.well_behaved(seen)
    )
    assert "could not open" in with_checklist(tmp_path, server, f"{link}2").checklist_deviation


def test_a_source_page_is_fetched_once_and_one_that_is_gone_gives_no_checklist(tmp_path, server):
    for _ in range(2):
        assert with_checklist(tmp_path, server, f"{server.url}/page").checklist
    assert "| Page: Ice\nmelts. |" in server.seen[0].text and server.pages == ["/page"]
    for source in (f"{server.url}/gone", "A book"):
        record = with_checklist(tmp_path, server, source)
        assert record.rubric and record.checklist is None and record.checklist_remark.startswith("without a checklist")
    with pytest.raises(UserError, match="/down, cannot be reached"):
        with_checklist(tmp_path, server, f"{server.url}/down")


def test_evidence_has_the_authors_formats_and_leaves_out_what_failed(tmp_path, server):
    results = {
        "grounding_dino": {"frames_with_any_detection_ratio": 0.4567},
        "bytetrack": {"num_tracks": 3},
        "raft": {"mean_flow_magnitude": 1.23456},
        "lpips": {"error": "no reference"},
    }
    wording, evidence = Wording(repository_of("videoscience"), tmp_path), CvMetrics.model_construct(results=results)
    lines = paper.rubric_text(wording, Experiment("1", "", ""), None, evidence).splitlines()
    said = ["Found in 45.7%", "[before_tracks]3 tracks.", "[before_flow]Flow 1.235."]
    assert lines[-6:] == ["", "[before_evidence]", *said, "[after_evidence]"]


def reasoning(folder, server, cases=1, **section):
    return worldreason_config(folder, cases, **{"protocols": ["qa"], **section}) | {"judge": server.judge()}


def test_qa_has_system_messages_the_case_as_json_and_the_authors_caps(tmp_path, server):
    config = reasoning(tmp_path, server)
    (tmp_path / "qa.json").write_text(json.dumps([qa_case("1-a-0", category="World-Knowledge 重复")]))
    judged(tmp_path, config, "worldreasonbench")
    answer, grade = (seen for seen in server.seen if "1-a-0 temporal?" in seen.text)
    system, user = answer.body["messages"]
    assert system["content"] == "[answer_system]" and user["content"][0]["type"] == "video_url"
    case = json.loads(user["content"][1]["text"].removeprefix("Open: "))
    assert user["content"][1]["text"] == f"Open: {json.dumps(case, indent=2, ensure_ascii=False)}"
    assert (case["category"], case["question"]["question_index"]) == ("World-Knowledge 重复", 2)
    assert "SECRET" not in answer.text and "mm_processor_kwargs" not in answer.body
    text = "Grade temporal [grade_temporal] | 1-a-0 temporal? | yes | SECRET-TRUTH | SECRET-CRITERIA | easy"
    assert grade.body["messages"][1]["content"] == [{"type": "text", "text": text}]
    assert [(seen.body["max_tokens"], seen.body["temperature"]) for seen in (answer, grade)] == [(400, 0), (1000, 0)]


@pytest.mark.parametrize(
    ("replies", "requests", "answer", "score"),
    [
        ([Ended("length", "Let me think")], 1, "unclear from the video", 1),
        ([Ended("length", 'Final JSON: {"answer": "up"} and')], 1, "up", 1),
        ([Ended("abort"), 'Final JSON: {"answer": "up"}'], 2, "up", 1),
        ([Ended("refusal")], 1, None, None),
    ],
)
def test_qa_asks_once_and_reads_a_reply_that_was_cut_off(tmp_path, server, replies, requests, answer, score):
    left = iter(replies)
    server.script = lambda seen: (
        next(left) if seen.media and "factual?" in seen.text else paper_scripts.well_behaved(seen)
    )
    for _ in range(2):
        first = (
            judged(tmp_path, reasoning(tmp_path, server), "worldreasonbench").records("qa", QaRecord)[0].questions[0]
        )
        assert (first.predicted_answer, first.score) == (answer, score)
    assert sum(bool(seen.media) and "factual?" in seen.text for seen in server.seen) == requests


def test_a_judge_that_thinks_past_the_cap_stops_the_run_although_its_gradings_are_readable(tmp_path, server):
    server.script = lambda seen: Ended("length", "Hm") if seen.media else paper_scripts.well_behaved(seen)
    with pytest.raises(UserError, match="None of the first 2\\d items.*cut off"):
        judged(tmp_path, reasoning(tmp_path, server, cases=7), "worldreasonbench")


def test_a_rating_has_the_image_as_it_is_and_three_tries(tmp_path, server):
    config = reasoning(tmp_path, server, protocols=["pointwise"], images=str(tmp_path))
    (tmp_path / "World-Knowledge").mkdir()
    Image.new("RGB", (2000, 20)).save(image := tmp_path / "World-Knowledge/1-a-0.png")
    server.script = lambda _: "No idea."
    judged(tmp_path, config, "worldreasonbench")
    seen, *repeats = server.seen
    assert len(repeats) == 2 and seen.body["messages"][0]["content"] == [{"type": "text", "text": "[rating_system]"}]
    assert seen.texts[1:] == ["Rate ", " for Prompt of 1-a-0 in ", " now.\n"]
    assert base64.b64decode(seen.media[0]) == image.read_bytes()
    assert [seen.body[key] for key in ("max_tokens", "temperature", "top_p")] == [16_384, 0.1, 0.8]


def test_a_pair_takes_the_first_label_and_a_users_own_prompt_the_last(tmp_path, server):
    config = {"judge": server.judge(), "worldreasonbench": {"pairs": write_pairs(tmp_path), "protocols": ["pairwise"]}}

    def verdicts():
        records = judged(tmp_path, config, "worldreasonbench", "worldrewardbench").records("pairwise", PairwiseRecord)
        return {record.parsed_verdict for record in records}

    server.script = lambda _: "Some would say [[A>B]]. My verdict:\n[[B>A]]"
    assert verdicts() == {"A>B"}
    (tmp_path / "own.txt").write_text("Mine: <prompt> <left_video> <right_video>")
    config["worldreasonbench"]["prompts"] = {"pairwise": "own.txt"}
    assert verdicts() == {"B>A"} and "Mine: " in server.seen[-1].text
