"""Every provider, through its real SDK, against a scripted server."""

import base64
import json
import os
import re
import threading
import time
from contextlib import nullcontext

import pytest
import yaml

from clips import frame_folder, panning, video
from harness import ROOT
from judging import ask_all
from scripted_server import PROVIDERS, Ended, Raw
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.worldreasonbench.judge import video_part
from worldgauge.errors import UserError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.client import FIXED_SAMPLING
from worldgauge.judge.providers import gemini
from worldgauge.judge.providers.openai_api import ChatProvider
from worldgauge.judge.query import Frames, Request, Sampling, Video
from worldgauge.judge.responses import from_error
from worldgauge.media.clip import ProbedClip
from worldgauge.media.probe import probe
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings
from worldgauge.settings.serve_command import fps_in

GOOD = '{"answer": "red"}'
KEY = "sk-not-a-real-key-0123456789"
every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture
def clip(tmp_path, store):
    return probe(str(video(tmp_path / "clip.mp4")), MediaSettings(), store)


def in_turn(*replies):
    waiting = list(replies)
    return lambda _seen: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def error(status, headers=None, **fields):
    return Raw(status, {"error": {"message": "Something happened.", "code": status, **fields}}, headers or {})


@every_provider
def test_frames_arrive_and_the_answer_is_stored_with_its_details(server, store, clip, provider):
    server.script = in_turn(GOOD)
    frames = [Frames(clip, (0, 4, 11), 640)]
    for _ in range(2):
        [verdict] = ask_all(server.judge(provider), store, ["Colour?"], frames)
    [seen] = server.seen
    assert [base64.urlsafe_b64decode(image)[:2] for image in seen.media] == [b"\xff\xd8"] * 3
    assert seen.text == "(frame at 0.00 s)(frame at 0.50 s)(frame at 1.38 s)Colour?"
    assert verdict.value == "red"
    stored = store.get("answers", verdict.request.key)
    assert (stored["model"], stored["input_tokens"], stored["output_tokens"]) == ("scripted", 310, 10)
    assert stored["frame_times"] == [[0, 0.5, 1.38]] and "red" in json.dumps(stored["raw"])


@every_provider
def test_refusals_cut_offs_and_rambling_are_unscored_and_never_asked_again(server, store, provider):
    replies = {"refuse": Ended("refusal"), "ramble": "Well...", "cut": Ended("length", GOOD), "fine": GOOD}
    server.script = lambda seen: replies[seen.text]
    for _ in range(2):
        verdicts = ask_all(server.judge(provider), store, list(replies))
    assert [verdict.value for verdict in verdicts] == [None, None, None, "red"]
    assert "refused" in verdicts[0].reason and "3 time(s)" in verdicts[1].reason and "cut off" in verdicts[2].reason
    assert [sum(seen.text == text for seen in server.seen) for text in replies] == [
        1,
        3,
        3 if provider in FIXED_SAMPLING else 1,
        1,
    ]


@every_provider
def test_errors_are_retried_and_never_read_as_the_judges_text(server, store, provider):
    wrong = '{"answer": "from an error"}'
    faults = [
        error(429),
        error(500, message=wrong),
        Raw(502, wrong),
        Raw(200, {"error": {"code": 429, "message": wrong}}),
    ]
    faults += [Raw(200, "<html>Bad gateway</html>"), Raw(200, '{"choices": [{"mess'), Raw(200, {"choices": []})]
    server.script = in_turn(*faults, GOOD)
    [verdict] = ask_all(server.judge(provider, retries=len(faults), backoff_seconds=0), store, ["Colour?"])
    assert (verdict.value, len(server.seen)) == ("red", len(faults) + 1)


@every_provider
def test_a_time_out_is_retried_and_retry_after_is_obeyed(server, store, provider):
    replies = in_turn(GOOD, error(429, {"Retry-After": "0.4"}), GOOD)
    server.script = lambda seen: (replies(seen), time.sleep(3 if len(server.seen) == 1 else 0))[0]
    [verdict] = ask_all(server.judge(provider, timeout_seconds=1), store, ["Colour?"])
    assert (verdict.value, len(server.seen)) == ("red", 3)
    assert server.seen[2].at - server.seen[1].at >= 0.4


@every_provider
def test_a_lasting_failure_fails_the_job_and_the_next_asks_only_for_the_rest(server, store, provider):
    server.script = lambda seen: error(503) if seen.text in "bd" else GOOD
    with pytest.raises(UserError, match="2 request.s. still failed after 2 retries"):
        ask_all(server.judge(provider, retries=2), store, "abcde")
    assert len(server.seen) == 3 + 2 * 3
    server.script, server.seen = in_turn(GOOD), []
    assert [verdict.value for verdict in ask_all(server.judge(provider), store, "abcde")] == ["red"] * 5
    assert sorted(seen.text for seen in server.seen) == ["b", "d"]


@every_provider
@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (error(401, message=f"Wrong key {KEY}"), "judge.api_key_env"),
        (error(400, details=[{"reason": "API_KEY_INVALID"}]), "judge.api_key_env"),
        (error(429, type="insufficient_quota"), "out of quota"),
        (error(400, param="temperature"), "judge.temperature: omit"),
        (error(404), "may be retired.*base_url"),
    ],
)
def test_hopeless_errors_stop_at_once_with_the_remedy(server, store, provider, fault, remedy, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    server.script = in_turn(fault)
    with pytest.raises(UserError, match=remedy) as raised:
        ask_all(server.judge(provider, concurrency=1, api_key_env="JUDGE_KEY"), store, "abcde")
    assert len(server.seen) == 1
    assert KEY in str(server.seen[0].headers) and KEY not in str(raised.value)


def test_geminis_throttle_is_not_taken_for_an_empty_account(server, store):
    throttle = error(429, message="Check your plan and billing details.", details=[{"retryDelay": "0.3s"}])
    server.script = in_turn(throttle, GOOD)
    assert ask_all(server.judge("gemini"), store, "a")[0].value == "red"
    assert server.seen[1].at - server.seen[0].at >= 0.3


def test_a_dead_service_is_given_up_on(server, store):
    server.script = in_turn(error(500))
    with pytest.raises(UserError, match="still failed"):
        ask_all(server.judge(concurrency=1, retries=0), store, map(str, range(100)))
    assert len(server.seen) == 4


@every_provider
def test_the_probe_catches_a_gateway_that_drops_the_media(server, store, clip, provider):
    config, shown = (
        server.judge(provider, probe=True),
        [Video(clip, 4) if provider == "gemini" else Frames(clip, (0,), 640)],
    )
    server.script, server.drops_media = in_turn(GOOD), True
    with pytest.raises(UserError, match="does not seem to receive"):
        ask_all(config, store, "abc", shown)
    assert len(server.seen) == 2 and all("colours" in seen.text for seen in server.seen)
    server.drops_media = False
    assert [verdict.value for verdict in ask_all(config, store, "abc", shown)] == ["red"] * 3


VLLM = "vllm serve m --port {port}"


@pytest.mark.parametrize(
    ("serve", "fps", "stated"),
    [
        (None, None, None),
        (None, 2, 2),
        (VLLM + """ --media-io-kwargs '{"video": {"fps": 4}}'""", None, None),
        (VLLM + " --media-io-kwargs.video.fps=2", 2, None),
        (VLLM + " --media-io-kwargs.video.fps=2", None, 4),
        (VLLM + """ --media-io-kwargs '{"video": {"num_frames": -1}}'""", None, 4),
    ],
)
def test_a_request_states_the_rate_only_where_the_server_may_have_another(serve, fps, stated):
    judge = JudgeSettings(
        provider="openai",
        model="m",
        serve=serve,
        base_url=None if serve else "http://127.0.0.1:1",
        media="video",
        fps=fps,
    )
    shown = video_part(judge, ProbedClip())
    body = ChatProvider(judge).body(
        Request("m", [], [], Sampling(1)), [Blob("video/mp4", b"", shown.fps, shown.is_usual_rate)]
    )
    assert body.get("mm_processor_kwargs", {}).get("fps") == stated


def test_the_documented_vllm_command_has_the_papers_rate_and_lets_frames_through():
    [block] = re.findall(r"```yaml\n(judge:\n  serve:.*?)```", (ROOT / "docs/judges.md").read_text(), re.DOTALL)
    command = yaml.safe_load(block)["judge"]["serve"]
    assert fps_in(command) == 4 and "--limit-mm-per-prompt" not in command


@pytest.mark.parametrize(
    ("status", "said", "remedy"),
    [
        (400, "Per-request mm_processor_kwargs are disabled by default", "--media-io-kwargs"),
        (400, "At most 1 image(s) may be provided in one prompt.", "--limit-mm-per-prompt"),
        (404, "This model is only supported in v1/responses and not in v1/chat/completions.", "openai-responses"),
        (400, "model_not_found", "may be retired"),
    ],
)
def test_a_rejection_names_its_own_remedy(status, said, remedy):
    with pytest.raises(UserError, match=f"request\\. [^\n]*{remedy}"):
        from_error(status, {"message": said}, {})


@pytest.mark.parametrize(
    ("serve", "fps", "stops"),
    [
        (VLLM, None, True),
        (VLLM + " --media-io-kwargs.video.fps=2", None, True),
        ("python -m vllm.entrypoints.openai.api_server --model m --port {port}", None, True),
        (VLLM + " --media-io-kwargs.video.fps=2", 2, False),
        (VLLM + " --media-io-kwargs.video.fps=4", None, False),
        (VLLM + """ --media-io-kwargs '{"video": {"num_frames": -1}}'""", None, False),
        (VLLM + " --config server.yaml", None, False),
        ("./start_vllm.sh --model m --port {port}", None, False),
    ],
)
def test_vllm_is_never_started_at_another_rate_than_the_judges(serve, fps, stops):
    settings = validate({"judge": {"serve": serve, "media": "video", "fps": fps}})
    with pytest.raises(UserError, match="at 4 frames a second") if stops else nullcontext():
        settings.require_judge("worldreasonbench")


@pytest.mark.parametrize(("status", "advises_skipping"), [(401, False), (404, False), (413, True)])
def test_skipping_an_item_is_advised_only_where_others_may_pass(server, store, status, advises_skipping):
    server.script = lambda seen: Raw(status, {"error": {"message": "No."}})
    with pytest.raises(UserError, match=f"HTTP {status}") as raised:
        ask_all(server.judge(), store, "a", item="ours/1")
    assert ("judge.skip" in str(raised.value)) == advises_skipping


def test_a_video_goes_as_its_file_with_a_rate_that_is_not_the_usual(server, store, clip, tmp_path):
    folder = probe(str(frame_folder(tmp_path / "frames", panning())), MediaSettings(), store)
    ask_all(server.judge(media="video", tries=1), store, "a", [Video(clip, 4), Video(folder, 4)])
    [seen] = server.seen
    assert seen.body["mm_processor_kwargs"] == {"fps": 4, "do_sample_frames": True}
    assert seen.body["messages"][0]["content"][0]["type"] == "video_url"
    assert base64.b64decode(seen.media[0]) == (tmp_path / "clip.mp4").read_bytes()
    assert base64.b64decode(seen.media[1])[4:8] == b"ftyp"


def test_a_large_video_is_uploaded_to_gemini_once(server, store, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(gemini, "INLINE_BYTES", 10)
    ask_all(server.judge("gemini", tries=1), store, "ab", [Video(clip, 4)])
    assert server.uploads == [(tmp_path / "clip.mp4").read_bytes()]
    assert [seen.media for seen in server.seen] == [[f"{server.url}/files/f1"]] * 2 and not server.files
    assert '"fps": 4' in json.dumps(server.seen[0].body)


def test_geminis_uploads_are_deleted_as_the_job_goes_and_its_quota_is_named(server, store, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(gemini, "INLINE_BYTES", 10)
    monkeypatch.setattr(gemini, "MOST_IDLE", 1)
    clips = [clip, *(probe(str(video(tmp_path / f"{n}.mp4", seed=n)), MediaSettings(), store) for n in (1, 2))]
    kept = []
    server.script = lambda _: (kept.append(len(server.files)), GOOD)[1]
    ask_all(server.judge("gemini", concurrency=1), store, [Video(each, 4) for each in clips])
    assert kept == [1, 2, 2] and not server.files
    server.upload_fault = error(429, details=[{"violations": [{"quotaId": "FileStorageBytesPerProject"}]}])
    with pytest.raises(UserError, match="20 GB quota"):
        ask_all(server.judge("gemini"), store, "a", [Video(clip, 4)])


def test_content_and_request_settings_make_the_key_but_paths_and_pacing_do_not(server, store, clip, tmp_path):
    def requests_after(shown, text="a", **settings):
        ask_all(server.judge(**settings), store, [text], [Frames(shown, (0,), 640)])
        return len(server.seen)

    server.script = in_turn(GOOD)
    copy = probe(str(video(tmp_path / "copy.mp4")), MediaSettings(), store)
    assert [requests_after(clip), requests_after(copy, concurrency=3, retries=0)] == [1, 1]
    assert [requests_after(clip, "b"), requests_after(clip, model="other"), requests_after(clip, temperature=1)] == [
        2,
        3,
        4,
    ]
    assert requests_after(probe(str(video(tmp_path / "copy.mp4", seed=1)), MediaSettings(), store)) == 5


def test_identical_requests_in_flight_are_paid_for_once(server, store):
    server.script, server.latency = in_turn(GOOD), 0.1
    ask_all(server.judge(), store, "aaaaaaaa")
    assert len(server.seen) == 1


def test_as_many_requests_are_in_flight_as_the_concurrency_allows_and_no_more(server, store):
    full = threading.Barrier(4, timeout=30)
    server.script, server.latency = (lambda _: (full.wait(), GOOD)[1]), 0.05
    ask_all(server.judge(concurrency=4), store, "abcdefghijkl")
    assert server.peak == 4


def test_a_judge_that_is_never_readable_is_stopped_early(server, store):
    with pytest.raises(UserError, match="None of the first 20 items"):
        ask_all(server.judge(concurrency=1), store, map(str, range(100)))
    assert len(server.seen) == 60


@every_provider
def test_a_reply_that_did_not_end_normally_is_asked_again(server, store, provider):
    server.script = in_turn(Ended("abort", '{"answer": "draft"}'), GOOD)
    [verdict] = ask_all(server.judge(provider), store, "a")
    assert (verdict.value, len(server.seen)) == ("red", 2)


def test_an_aborted_reply_that_was_stored_as_finished_is_not_scored(server, store):
    server.script = in_turn(Ended("abort", '{"answer": "draft"}'), GOOD)
    [verdict] = ask_all(server.judge(tries=1), store, "a")
    assert verdict.value is None and "`abort`" in verdict.reason and not verdict.is_unreadable
    store.put("answers", verdict.request.key, store.get("answers", verdict.request.key) | {"finish": "stop"})
    assert [ask_all(server.judge(tries=tries), store, "a")[0].value for tries in (1, 2)] == [None, "red"]


def test_an_answer_that_the_server_took_for_reasoning_names_its_parser(server, store):
    message = {"content": None, "reasoning_content": GOOD}
    server.script = in_turn(Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]}))
    [verdict] = ask_all(server.judge(tries=1), store, "a")
    assert verdict.value is None and "--reasoning-parser" in verdict.reason


@every_provider
def test_a_system_message_is_sent_and_is_part_of_the_key(server, store, provider):
    server.script = in_turn(GOOD)
    for system in ("", "Be strict.", "Be strict.", "Be kind."):
        ask_all(server.judge(provider), store, "a", system=system)
    assert ["Be strict." in json.dumps(seen.body) for seen in server.seen] == [False, True, False]


@every_provider
def test_a_reply_that_drips_meets_the_time_out(server, store, provider):
    server.script = in_turn(Raw(200, " " * 100_000, drip_seconds=0.05))
    with pytest.raises(UserError, match="judge.timeout_seconds"):
        ask_all(server.judge(provider, timeout_seconds=0.3, retries=0), store, "a")


@every_provider
@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_a_judge_on_loopback_is_reached_directly(server, store, provider, variable, monkeypatch):
    monkeypatch.setenv(variable, "socks5://127.0.0.1:1" if variable == "ALL_PROXY" else "http://127.0.0.1:1")
    server.script = in_turn(GOOD)
    assert ask_all(server.judge(provider), store, "a")[0].value == "red"


@every_provider
def test_another_judge_is_reached_through_the_proxy_whose_failure_names_its_variable(
    server, store, provider, monkeypatch
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    config = server.judge(provider, base_url="http://judge.invalid", retries=0)
    server.script = in_turn(GOOD)
    monkeypatch.setenv("http_proxy", server.url)
    assert ask_all(config, store, "a")[0].value == "red" and server.seen[0].path.startswith("http://judge.invalid")
    monkeypatch.delenv("http_proxy")
    for address in ("http://me:hunter2@127.0.0.1:1", "socks5://me:hunter2@127.0.0.1:1", "gopher://me:hunter2@x"):
        monkeypatch.setenv("all_proxy", address)
        with pytest.raises(UserError, match="all_proxy") as raised:
            ask_all(config, store, "b")
        assert "hunter2" not in str(raised.value)
