"""The report in a real browser, opened from disk, with names and judge text that try to be markup."""

import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import stats

from browser import chromium, served, watched_page
from clips import drifting, frame_folder, memobench_config, panning, video
from harness import Project
from judging import videoscience_config, worldreason_config
from scripted_server import RUBRIC, ScriptedServer, well_behaved
from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.example.render import write_memobench_texts
from worldgauge.io.outputs import write_jsonl
from worldgauge.settings.section import merged

ODD = r"=[a]|*b* <img src=x onerror=alert(1)> &show=#x é水"
SAID = "</td></script><script>alert('taken')</script>"
TIMES = "[...document.querySelectorAll('video')].map((video) => video.currentTime / video.duration)"
FRAMES = 24


def script(seen):
    """Only the temporal question of one case is answered wrongly."""
    if "answer one question" in seen.text:
        return json.dumps({"answer": SAID})
    if "Mark their answer" in seen.text and "1-a-1 temporal?" in seen.text:
        return json.dumps({"score": 0, "reason": SAID})
    for prompt, rating in (("Prompt 2", 3), ("Prompt 3", 1)):  # or its ratings would never vary
        if "five dimensions" in seen.text and prompt in seen.text:
            return json.dumps({"scores": RUBRIC | {"dynamism": rating}})
    return well_behaved(seen)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my report")
    config = memobench_config(folder, ["good", ODD, "fair"], clips=10, metrics=["pixel", "vqa"], count=FRAMES)
    shutil.rmtree(folder / "good/Real")
    for number in range(10):
        noise = np.random.default_rng(number).integers(0, 4 + 3 * number, (FRAMES, 64, 96, 3), np.uint8)
        truth, name = panning(number, FRAMES), f"Real/{number + 1:03d}.mp4"
        video(folder / "good" / name, np.maximum(drifting(truth, 0.2), noise) - noise)
        video(folder / ODD / name, drifting(truth, 2))
        video(folder / "fair" / name, drifting(truth, 1))
    video(folder / "fair/Real/006.mp4", np.repeat(drifting(panning(5, FRAMES), 1), 2, axis=0))
    (folder / ODD / "Real/003.mp4").unlink()
    (folder / ODD / "Real/004.mp4").write_text("broken")
    (folder / ODD / "Real/002.mp4").unlink()
    frame_folder(folder / ODD / "Real/002", drifting(panning(1, FRAMES), 2)[::2])
    video(folder / ODD / "Real/005.mp4", [panning(4)[0]] * FRAMES)
    frame_folder(folder / "data/Synthetic_processed/Street/Street_001/RGB1", panning())
    (folder / "data/Synthetic_processed/Synthetic_ExitReenter.csv").write_text(
        "video_folder,exits,re-enter\nStreet_001,4,7\n"
    )
    write_memobench_texts(folder / "data")
    for generator, pace in (("good", 0.4), (ODD, 2), ("fair", 1)):
        video(folder / generator / "Synthetic/Street_001.mp4", drifting(panning(), pace))
    config = merged(config, videoscience_config(folder, ["vid_1_run_2", *map(str, range(1, 9))], prompts=8))
    for name, floor in (("weak", 1), ("strong", 3)):
        rated = [{"sample_id": n, "unit": n, "raw": dict.fromkeys(RATED, floor + n / 10)} for n in range(1, 9)]
        write_jsonl(folder / name / "per_sample_scores.jsonl", rated)
    config["worldreasonbench"] = worldreason_config(folder)["worldreasonbench"]
    (folder / "reason").rename(folder / "seed1")
    for number in range(2):
        video(folder / f"seed2/World-Knowledge/1-a-{number}.mp4", panning(number)[:-1])
    config["generators"]["ours"] = {"worldreasonbench": str(folder / "seed{seed}"), "label": "Ours"}
    frame_folder(folder / "World-Knowledge", panning(seed=1)[:1], "1-a-1.png")
    (folder / "theirs.csv").write_text("Model,PSNR\ntheirs,1\n")
    config |= {"imports": [{"benchmark": "memobench", "path": str(folder / "theirs.csv")}], "baselines": "published"}
    config["imports"] += [{"benchmark": "videoscience", "path": name} for name in ("weak", "strong")]
    config["memobench"]["controls"] = ["black"]
    with ScriptedServer(script) as server:
        project = Project(folder, config | {"judge": server.judge()})
        project.run("report")
        project.report = shutil.copytree(project.results / "report", tmp_path_factory.mktemp("moved") / "report")
        yield project


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, project):
    with watched_page(browser) as opened:
        opened.visit = lambda address: opened.goto(f"{project.report.as_uri()}/{address}")
        yield opened


def column(page, table, position=1):
    return [
        text.split("\n")[0].strip() for text in page.locator(f"#{table} td:nth-child({position})").all_inner_texts()
    ]


def test_the_first_page_says_who_leads_and_what_each_number_rests_on(page):
    page.visit("index.html")
    text = page.inner_text("body")
    assert re.search(r"MemoBench: good leads with [\d.]+ on MemoBench average, but the lead may be chance", text)
    assert "strong leads with 3.45 on Weighted overall, and the lead is real: it is significantly ahead of weak" in text
    assert "it lacks 2 of the 11 cases" in text
    assert "Ours is the only one ranked" in text and "It is a control: a black video" in text and "SVC†" in text
    good = page.locator("#memobench-1 tr", has_text="good").inner_text()
    assert (
        re.findall(r"n = (\d+)", good) == ["11", "11", "1", "1", "1", "1"]
        and "n = 1 to 11" in text
        and "not in the imported results" in text
    )
    assert "the lpips group is not in" in text
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every((box) => box.scrollWidth <= box.clientWidth)")
    page.locator("img").first.scroll_into_view_if_needed()
    page.wait_for_function("() => document.images[0].naturalWidth > 0")


def test_on_a_phone_a_name_is_broken_only_if_it_is_too_long_for_its_column(page):
    page.set_viewport_size({"width": 420, "height": 900})
    page.visit("index.html")
    link = page.locator("#memobench-1 td.name a").first
    link.evaluate("(link) => { link.style.font = '14px monospace' }")
    lines = "(link, name) => { link.textContent = name; return link.getClientRects().length }"
    assert link.evaluate(lines, "x" * 14) == 1 and link.evaluate(lines, "x" * 60) > 1


def test_sorting_shows_its_direction_and_survives_back(page):
    page.visit("index.html")
    header = page.locator("#memobench-1 th", has_text="PSNR")
    header.click()
    best_first = column(page, "memobench-1")
    header.click()
    assert (best_first[0], best_first[-1]) == ("good", "theirs imported") and column(page, "memobench-1") == best_first[
        ::-1
    ]
    page.locator("#memobench a", has_text=ODD).click()
    assert page.title() == f"{ODD} on MemoBench" and "Missing: 003" in page.inner_text("body")
    page.go_back()
    assert column(page, "memobench-1") == best_first[::-1]
    assert "▲" in header.locator("button").evaluate("(button) => getComputedStyle(button, '::after').content")


def test_videos_play_and_stay_within_a_frame_of_each_other_after_a_seek(page):
    page.visit("memobench.html#view=case&case=002")
    page.wait_for_function("() => [...document.querySelectorAll('video')].filter((v) => v.readyState > 1).length == 4")
    assert len({url for url in page.loaded if url.endswith(".mp4")}) == 4  # this case's, and no other's
    page.click("#play")
    page.wait_for_function("() => document.getElementById('scrubber').value > 2")
    page.locator("#scrubber").fill("12")
    samples = []
    for frame in (14, 17, 20):
        samples.append(
            page.wait_for_function(
                f"() => document.getElementById('scrubber').value >= {frame} && {TIMES}"
            ).json_value()
        )
    for truth, good, half_as_long, fair in samples:
        assert truth > 0.5 and max(abs(truth - good), abs(truth - fair)) < 1 / FRAMES
        assert abs(truth - half_as_long) < 2 / FRAMES
    assert samples[0][1] < samples[-1][1]
    expect(page.locator("#play")).to_have_text("Play")
    assert page.locator("polyline").count() == 6 and page.locator(".marks").inner_text().split()[1] == "disappeared"


def test_the_keyboard_steps_plays_and_turns_to_the_next_case_and_the_link_keeps_the_frame(page):
    page.visit("memobench.html#view=case&case=001&generator=good")
    expect(page.locator("#position")).to_contain_text("frame 0 ")
    for key in ("End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    page.wait_for_url(re.compile("frame=21"))
    page.reload()
    expect(page.locator("#position")).to_have_text("frame 21 (the last is 23): reappear")
    page.wait_for_function(f"() => {TIMES}.every((share) => Math.abs(share * {FRAMES} - 21.5) < 0.01)")
    for key in ("Home", "Space"):
        page.keyboard.press(key)
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.3")
    page.keyboard.press("n")
    expect(page.locator("h2")).to_contain_text("Case 002")
    page.get_by_label(ODD).press("Space")
    expect(page.locator("video")).to_have_count(3)


def test_a_breakdown_leads_to_a_failed_question_whose_text_stays_text(page):
    page.visit("index.html")
    page.get_by_role("link", name="Breakdowns").last.click()
    page.locator("#by-type tr", has_text="temporal").get_by_role("link", name="2 of 4 wrong").click()
    expect(page.locator("#cases tbody tr")).to_have_count(1)
    expect(page.locator("#cases tbody td").nth(1)).to_have_text(
        "0.0002 of 2 wrong"
    )  # of both seeds' temporal questions
    page.get_by_role("link", name="1-a-1").click()
    cells = page.locator(".text").first.locator(".highlight td")
    expect(cells).to_have_text([re.compile(r"1-a-1 temporal\?"), "SECRET-TRUTH", SAID, "wrong", SAID])
    page.wait_for_function("() => document.images[0].naturalWidth > 0")


def test_a_against_b_gives_the_paired_difference_and_sorts_by_who_wins(page, project):
    page.visit("memobench.html#view=compare&metric=gt_all_psnr")
    page.select_option("#choose-b", label="fair")
    good, fair = (project.rows(f"memobench/{name}/metrics/pixel.csv") for name in ("good", "fair"))
    gaps = {name: float(good[name]["GT_ALL_PSNR"]) - float(fair[name]["GT_ALL_PSNR"]) for name in fair}
    low, high = stats.ttest_1samp(list(gaps.values()), 0).confidence_interval()
    said = f"{np.mean(list(gaps.values())):+.2f} (95% interval {low:+.2f} to {high:+.2f}), on 11 shared cases."
    expect(page.locator("#difference")).to_have_text(f"good minus fair: {said}")
    assert column(page, "pair") == sorted(gaps, key=gaps.get, reverse=True)
    assert "which is significant" in page.inner_text("#view")
    assert "Only totals are known of theirs" in page.inner_text("#view")

    page.select_option("#choose-b", label=ODD)
    verdict = f"No verdict, since {ODD} is not ranked: it lacks 2 of the 11 cases."
    expect(page.locator("#difference")).to_have_text(verdict)
    assert column(page, "pair")[-2:] == ["003", "004"] and "significant" not in page.inner_text("#view")


def test_search_and_filters_find_the_unscored_and_the_flagged(page):
    page.visit("memobench.html#view=cases")
    page.select_option("#choose-state", "unscored")
    expect(page.locator("#cases .name a")).to_have_text(["003", "004"])
    page.get_by_role("link", name="003").click()
    expect(page.locator(".absent")).to_have_text("The clip is missing.")
    page.go_back()
    page.select_option("#choose-state", "flagged")
    page.select_option("#choose-generator", label=ODD)
    expect(page.locator("#cases .name a")).to_have_text(["005"])
    page.get_by_role("link", name="Clear the filters").click()
    expect(page.locator("#cases .name a")).to_have_count(11)
    page.locator("#search").press_sequentially("stree")
    expect(page.locator("#cases .name a")).to_have_text(["Street_001"])
    page.visit("memobench.html#view=case&case=<b>nothing")
    expect(page.locator(".warning")).to_have_text("This report has no case <b>nothing.")


def test_each_run_of_a_prompt_has_its_video_and_ratings(page):
    page.visit("videoscience.html#view=case&case=1")
    expect(page.locator("figcaption b")).to_have_text(["gen, run 1", "gen, run 2"])
    assert page.locator(".text").count() == 2 and "Expected: Outcome 1" in page.inner_text("#view")


def test_in_a_narrow_window_the_names_stay_and_the_phase_marks_keep_their_place(page):
    page.set_viewport_size({"width": 380, "height": 700})
    page.visit("index.html")
    page.evaluate("document.querySelector('#memobench-1').parentElement.scrollLeft = 300")
    assert 0 <= page.locator("#memobench-1 td.name").first.bounding_box()["x"] < 20
    page.visit("memobench.html#view=case&case=001")
    marks, hidden = page.locator(".marks").bounding_box(), page.locator(".marks .disappeared").bounding_box()
    assert ((hidden["x"] - marks["x"]) / marks["width"], hidden["width"] / marks["width"]) == pytest.approx(
        (4 / 23, 3 / 23), abs=0.005
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_model_shows_the_video_of_each_seed_and_a_lone_run_keeps_its_number(page):
    page.visit("worldreasonbench.html#view=case&case=1-a-0")
    expect(page.locator("figcaption b")).to_have_text(["Ours, seed 1", "Ours, seed 2"])
    page.get_by_role("checkbox", name="Ours").uncheck()
    page.get_by_label("Add a step or a run").select_option(label="Ours, seed 2")
    expect(page.locator("figcaption b")).to_have_text(["Ours, seed 2"])
    lone = {"videos": [{"generator": "gen", "id": "8_run_3"}]}  # as under `runs: [3]`
    assert (
        page.evaluate("(data) => panelsOf([{ name: 'gen', label: 'Gen', row: {} }], data)[0].label", lone)
        == "Gen, run 3"
    )


def test_a_case_from_the_unscored_filter_shows_whom_it_concerns_and_why(page):
    page.visit("memobench.html#view=cases&state=unscored")
    page.get_by_role("link", name="004").click()
    expect(page.get_by_role("checkbox", name=ODD)).to_be_checked()
    expect(page.locator("p.unscored")).to_contain_text(f"{ODD} is unscored: ")
    expect(page.locator("p.unscored")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("view", "table", "heading"),
    [("cases", "cases", "good"), ("cases", "cases", "Case"), ("compare&b=fair", "pair", "B: fair")],
)
def test_the_next_case_is_the_next_in_the_order_that_was_chosen(page, view, table, heading):
    page.visit(f"memobench.html#view={view}")
    expect(page.locator(f"#{table}")).to_be_visible()
    unsorted = column(page, table)
    for _ in range(2):
        page.get_by_role("button", name=heading).click()
    order = column(page, table)
    assert order != unsorted
    page.get_by_role("link", name=order[0]).click()
    for place in (1, 2, 3):
        expect(page.locator("h2")).to_contain_text(f"Case {order[place - 1]}")
        page.keyboard.press("n")
    assert f"sort-{table}=" in page.url


def test_the_order_survives_all_benchmarks_and_back_after_a_jump(page):
    page.visit("index.html")
    unsorted = column(page, "memobench")
    page.locator("#memobench").get_by_role("button", name="Rank").click()
    order = column(page, "memobench")
    assert order != unsorted
    page.get_by_role("link", name="Watch the cases").first.click()
    page.get_by_role("link", name="All benchmarks").click()
    expect(page.locator("h1")).to_have_text("worldgauge report")
    assert column(page, "memobench") == order
    page.get_by_role("link", name="MemoBench", exact=True).click()
    page.locator("#memobench").get_by_role("link", name="good").click()
    page.go_back()
    page.reload()
    assert column(page, "memobench") == order


def test_ticking_a_longer_clip_keeps_the_moment_the_speed_and_the_playing(page):
    page.visit("memobench.html#view=case&case=006&show=good&frame=12")
    at_frame_12 = f"{TIMES}.slice(0, 2).every((share) => Math.abs(share * {FRAMES} - 12.5) < 0.01)"
    page.wait_for_function(f"() => {TIMES}.length == 2 && {at_frame_12}")
    page.select_option("#speed", "0.25")
    page.get_by_role("checkbox", name="fair").check()
    expect(page.locator("#position")).to_contain_text("frame 25 (the last is 47)")
    page.wait_for_function(f"() => {TIMES}.length == 3 && {at_frame_12}")
    page.wait_for_url(re.compile("frame=25"))
    page.evaluate("player.speed = 0.25; player.seek(30); player.play()")
    page.get_by_role("checkbox", name="fair").uncheck()
    expect(page.locator("video")).to_have_count(2)
    assert page.input_value("#speed") == "0.25" and int(page.input_value("#scrubber")) >= 15
    page.wait_for_function("() => document.getElementById('scrubber').value == 23")  # by playing on


def test_videos_seek_on_a_server_that_sends_only_whole_files(browser, project):
    with served(project.report) as server, watched_page(browser, server=server.rstrip("/")) as page:
        page.goto(f"{server}memobench.html#view=case&case=001&frame=20")
        for frame in (20, 5):
            page.locator("#scrubber").fill(str(frame))
            is_there = f"(share) => Math.abs(share * {FRAMES} - {frame + 0.5}) < 0.01"
            page.wait_for_function(f"() => {TIMES}.length == 4 && {TIMES}.every({is_there})")


@pytest.mark.parametrize(
    ("address", "what"),
    [
        ("view=compare&a=gone", "model gone"),
        ("view=cases&generator=gone", "model gone"),
        ("view=case&case=001&show=good&show=gone", "model gone"),
        ("view=breakdowns&metric=gone", "metric gone"),
        ("view=cases&split=gone", "split gone"),
        ("view=cases&state=gone", "filter gone"),
        ("view=gone", "view gone"),
    ],
)
def test_an_unknown_name_in_a_link_is_named_and_nothing_stands_in_for_it(page, address, what):
    page.visit(f"memobench.html#{address}")
    expect(page.locator("#view")).to_have_text(f"This report has no {what}. Go on without it.")
    page.get_by_role("link", name="Go on").click()
    expect(page.locator("#view table").first).to_be_visible()


def test_a_curve_gives_its_value_at_the_cursor_and_the_scrubber_is_in_view(page, project):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.visit("memobench.html#view=case&case=001&show=good&show=fair&show=control-black")
    readings = []
    for frame in range(FRAMES):
        page.locator("#scrubber").fill(str(frame))
        readings.append(float(page.locator(".readings span").first.inner_text().removeprefix("good: ")))
    psnr = float(project.rows("memobench/good/metrics/pixel.csv")["001"]["GT_ALL_PSNR"])
    assert len(set(readings)) > 1 and np.mean(readings) == pytest.approx(psnr, abs=0.006)
    page.get_by_role("checkbox", name=ODD).check()
    expect(page.locator("video")).to_have_count(5)
    page.evaluate("scrollTo(0, 0)")
    for part in ("#scrubber", "#play", "video >> nth=0"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("address", "cells"),
    [
        ("index.html", "#memobench td.words"),
        ("worldreasonbench.html#view=case&case=1-a-1", ".text td"),
        ("memobench.html#view=compare&b=fair", "#pair td, #overall td"),
    ],
)
def test_on_a_phone_verdicts_and_reasons_need_no_scrolling_sideways(page, address, cells):
    page.set_viewport_size({"width": 390, "height": 800})
    page.visit(address)
    page.wait_for_selector(cells)
    edges = page.locator(cells).evaluate_all("(cells) => cells.map((cell) => cell.getBoundingClientRect().right)")
    assert 0 < max(edges) <= 390


def test_the_first_page_has_no_dashes_states_its_scales_and_captions_its_figures(page):
    page.visit("index.html")
    assert not [text for text in page.locator("td").all_inner_texts() if text.startswith("–")]
    expect(page.locator("#videoscience th", has_text="Weighted overall")).to_contain_text("1–4, higher is better")
    expect(page.locator("#memobench tr", has_text="good")).to_contain_text(
        re.compile(r"11 of 11\s+some scores on only 1\b")
    )
    expect(page.locator("#memobench-1 th", has_text="PSNR")).to_contain_text("dB, higher is better")
    expect(page.locator("#worldreasonbench tr", has_text="Kling")).to_contain_text("0.327")
    expect(page.locator("table[id^=worldreasonbench]", has_text="not published")).to_have_count(0)
    captions = page.locator("figure figcaption").all_inner_texts()
    assert len(captions) == page.locator("img").count() == 3 and all(captions)


def test_no_page_or_data_file_names_a_folder_of_this_machine(project):
    assert str(project.folder) in json.dumps(project.card("theirs"))
    texts = [path.read_text() for path in project.report.rglob("*") if path.suffix in (".html", ".js", ".json")]
    assert len(texts) > 20 and not [text for text in texts if "my report" in text or project.folder.parts[2] in text]


@pytest.mark.slow
def test_replacing_one_clip_remakes_one_preview_and_a_setting_turns_them_off(project, page):
    def previews():
        return {path.name: path.stat().st_mtime_ns for path in project.results.glob("report/previews/*/*.mp4")}

    before = previews()
    video(project.folder / "good/Real/007.mp4", seed=99, count=FRAMES)
    assert "shard 000: 1 made" in project.run("report")
    assert len(previews().items() - before.items()) == len(before.items() - previews().items()) == 1
    project.config["report"] = {"previews": False}
    project.run("report")
    assert not previews()
    page.goto(f"{project.results.as_uri()}/report/memobench.html#view=case&case=001")
    expect(page.locator(".absent").first).to_contain_text("Previews are turned off")
    assert page.locator("polyline").count() == 6
