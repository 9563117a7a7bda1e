"""From the benchmarks' data to a paper's table, with no script but the generator."""

import io
import json
import re
import shutil
import statistics
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import worldgauge
from clips import drifting, memobench_config, panning, video
from data_hosts import DataHosts
from data_hosts import zipped as zip_of
from harness import Project, copy_of_checkout, edit, read_rows
from judging import qa_case, videoscience_config, write_pairs
from latex import compiled
from scripted_server import ScriptedServer, well_behaved
from worldgauge.cli.main import main

STEPS, SEEDS = (100, 200, 1000), (1, 2)
LABEL = "Ours (14B) & more"


def as_bytes(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    source, folder = tmp_path_factory.mktemp("authors"), tmp_path_factory.mktemp("my paper")
    memobench_config(source, generators=(), clips=9)
    truths = {f"Real/{name}": data for name, data in as_bytes(source / "data/Real_Raw").items()}
    truths["Real/first.zip"] = zip_of({"001/001.mp4": truths.pop("Real/001/001.mp4")})
    prompts = "video_id,subject,prompt\n" + "".join(f"{n},SECRET,Pan {n}\n" for n in range(1, 10))
    ours = {"memobench": str(folder / "runs/step{step}/seed{seed}"), "label": LABEL, "highlight": True}
    config = {
        "generators": {"ours": ours, "old": {"memobench": "old", "names": "{id}_*"}},
        "memobench": {"data": "data", "metrics": ["pixel"], "mode": "real"},
        "backbones": {"preset": "portable"},
        "baselines": "published",
        "sample": 8,
        "tables": {"ablation": "old"},
    }
    with DataHosts() as hosts:
        hosts.hub["tonyc54/MemoBench"] = truths
        tables = {
            "data/sam3_metadata/real_metadata.csv": prompts.encode(),
            "data/sam3_metadata/synthetic_metadata.csv": b"scene,video_id,prompt\nA,1,Walk\n",
        }
        home = copy_of_checkout(source / "checkout")  # one that pins the stand-in's files

        def pin(checksums, path, checksum):
            file = "checksums.txt" if path.startswith("data/") else "sources.py"
            edit(home / "src/worldgauge/benchmarks/memobench" / file, checksums[path], checksum)

        hosts.publish("memobench", tables, pin)
        env = {"HF_ENDPOINT": hosts.url, "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
        project = Project(folder, config | {"download": hosts.settings}, env=env)
        project.said = {"data": Project(folder, project.config, home, env).run("data")}
    project.said["inputs"] = project.run("inputs", "plan")
    project.said["too early"] = project.run("tables", fails=True)
    for row in read_rows(project.results / "inputs/memobench.csv"):
        number = int(row["id"])
        video(folder / "old" / f"{row['id']}_seed42.mp4", seed=number + 100)
        for pace, step in zip((2, 1, 0.4), STEPS, strict=True):
            for seed in SEEDS:
                path = folder / f"runs/step{step}/seed{seed}" / row["output"]
                video(path, drifting(panning(number - 1), pace + (number == seed + 2)))
    project.said["tables"] = project.run("tables", "bundle")
    return project


def test_the_data_arrives_and_the_inputs_need_no_videos(paper):
    assert "59 file(s) fetched" in paper.said["data"] and (paper.folder / "data/Real/001/001.mp4").exists()
    assert "Downloading 9 file(s) of tonyc54/MemoBench: " in paper.said["data"]
    rows = read_rows(paper.results / "inputs/memobench.csv")
    assert len(rows) == 8 and list(rows[0]) == ["id", "prompt", "first_frame", "poses", "intrinsics", "output"]
    assert all(row["prompt"] == f"Pan {int(row['id'])}" and row["output"] == f"Real/{row['id']}.mp4" for row in rows)
    first_frame = np.asarray(Image.open(rows[0]["first_frame"]), float)
    assert np.abs(first_frame - panning(int(rows[0]["id"]) - 1)[0]).mean() < 8
    assert "no camera poses" in paper.said["inputs"] and "16 video(s) still to generate" in paper.said["inputs"]
    assert "no folder matches" in paper.said["too early"] and "old is not a folder" in paper.said["too early"]


def test_ours_stands_beside_the_published_rows_in_latex_that_compiles(paper, tmp_path):
    by_seed = [paper.card(f"ours-step1000-seed{seed}")["metrics"]["per_metric"]["gt_all_psnr"] for seed in SEEDS]
    values = [score["raw_score"] for score in by_seed]
    lines = (paper.results / "tables/memobench.tex").read_text().splitlines()
    ours = "".join(line for line in lines if r"\textbf{Ours (14B) \& more}" in line)
    assert rf"\textbf{{{statistics.mean(values):.2f}}}" in ours and rf"$\pm${statistics.stdev(values):.2f}" in ours
    svc = re.findall(r"& (\d+\.\d+)", "".join(line for line in lines if line.startswith("SVC")))
    assert svc[:2] == ["15.36", "0.523"] and "43.3" not in svc  # only the columns that ours has
    row = list(paper.rows("tables/memobench.csv", "Model")["SVC"].values())
    assert " ".join(row[1:15]) == "43.3 63.1 59.5 88.5 65.2 22.3 29.4 15.36 0.523 0.455 49.7 23.8 29.6 33.3"
    compiled([path.read_text() for path in paper.results.glob("tables/*.tex")], tmp_path, "booktabs,graphicx,colortbl")

    curve = [row for row in read_rows(paper.results / "memobench/models.csv") if row["metric"] == "gt_all_psnr"]
    assert [(row["model"], row["step"], row["seeds"]) for row in curve] == [
        *(("ours", str(step), "2") for step in STEPS),
        ("old", "", "1"),
    ]
    assert float(curve[2]["low"]) < float(curve[2]["mean"]) == pytest.approx(statistics.mean(values), abs=1e-6)
    assert float(paper.rows("tables/memobench_ablation.csv", "Model")[LABEL]["PSNR"]) > 10
    assert (paper.results / "tables/figures/memobench_steps.pdf").exists() and "ours, step 200" in paper.said["tables"]


def test_a_bundle_gives_the_same_bytes_elsewhere_and_names_no_folder_of_this_machine(paper, tmp_path, monkeypatch):
    shutil.rmtree(paper.folder / "runs")
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(paper.results / "bundle.zip", "unpacked")
    assert main(["tables", "unpacked"]) == 0
    assert as_bytes(tmp_path / "tables") == as_bytes(paper.results / "tables")
    everything = b"".join(as_bytes(tmp_path / "unpacked").values()).decode()
    assert "my paper" not in everything and tmp_path.parts[2] not in everything and "Pan " not in everything

    from_folder, from_bundle = worldgauge.load(paper.results), worldgauge.load(paper.results / "bundle.zip")
    assert from_folder.scores.sort_values("generator", kind="stable", ignore_index=True).equals(
        from_bundle.scores.sort_values("generator", kind="stable", ignore_index=True)
    )
    scores, items = from_bundle.scores.set_index(["generator", "metric"]), from_bundle.items
    score = scores.loc["ours-step200-seed2", "gt_all_ssim"]
    own = items[(items.step == 200) & (items.seed == 2) & (items.metric == "gt_all_ssim")]
    assert (score.model, score.n, score.value) == ("ours", 8, pytest.approx(own.value.mean())) and set(
        own.category
    ) == {"real"}


def test_an_edited_layout_leaves_no_old_table_and_names_a_row_that_is_none(paper, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(paper.results / "bundle.zip", "unpacked")
    layout, ablation = tmp_path / "unpacked/layout.yaml", tmp_path / "tables/memobench_ablation.tex"
    layout.write_text("tables: {ablation: ours}")
    assert main(["tables", "unpacked"]) == 0 and ablation.exists() and "names" not in caplog.text
    layout.write_text("rows: {uors: {label: Ours}}")
    assert main(["tables", "unpacked"]) == 0 and not ablation.exists() and "`rows` names uors" in caplog.text
    assert "there is no target table. The targets are all, " in paper.run("table", fails=True)


def test_a_foreign_or_damaged_bundle_is_refused_with_the_cause(paper, tmp_path):
    whole = (paper.results / "bundle.zip").read_bytes()
    with zipfile.ZipFile(paper.results / "bundle.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    card, described = "memobench/old/scorecard.json", json.loads(members["bundle.json"])

    def zipped(changes):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in (members | changes).items():
                if data is not None:
                    archive.writestr(name, data)
        return packed.getvalue()

    (tmp_path / "b.zip").write_bytes(zipped({}))
    assert len(worldgauge.load(tmp_path / "b.zip").scores) == 21
    for data, message in [
        (b"hello", "is no zip file"),
        (whole[: len(whole) // 2], "damaged or cut short"),
        (whole[:200] + b"\0" * 50 + whole[250:], "damaged or cut short"),
        (zipped({"bundle.json": None}), "not a worldgauge bundle"),
        (zipped({"bundle.json": b'{"name": "x"}'}), "another program's"),
        (zipped({"bundle.json": json.dumps(described | {"format": 2})}), "a newer worldgauge"),
        (zipped({"bundle.json": members["bundle.json"].replace(b'"old"', b'".."')}), "outside it"),
        (zipped({card: None}), f"lacks {card}"),
        (zipped({card: members[card].replace(b"0.", b"1.")}), f"not the files that were packed: {card}"),
    ]:
        (tmp_path / "b.zip").write_bytes(data)
        with pytest.raises(worldgauge.UserError, match=f"b.zip.*{message}"):
            worldgauge.load(tmp_path / "b.zip")


@pytest.mark.slow
def test_the_judged_benchmarks_from_python_with_both_prompt_levels(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    levels = {"video_prompt_easy": "Hinted", "video_prompt_difficult": "Bare"}
    cases = [qa_case("1-a-1", **levels), qa_case("2-a-1", category="Human-Centric", **levels)]
    (tmp_path / "qa.json").write_text(json.dumps(cases))
    pairs = json.loads(Path(write_pairs(tmp_path / "pairs")).read_text())
    for pair in pairs:
        pair["category"] = "World-Knowledge" if pair["task_id"] == "t1" else "Logic-Reasoning"
    (tmp_path / "pairs/pairs.json").write_text(json.dumps(pairs))

    def script(seen):
        """Only the longer clips, which the easy prompts get, are answered right."""
        if "answer one question" in seen.text:
            return json.dumps({"answer": "RIGHT" if len(seen.media) > 6 else "WRONG"})
        return (
            json.dumps({"score": int("RIGHT" in seen.text)}) if "Mark their answer" in seen.text else well_behaved(seen)
        )

    with ScriptedServer(script) as server:
        config = {
            "generators": {"gen": {"worldreasonbench": tmp_path / "out"}},
            "worldreasonbench": {"qa": "qa.json", "delta_rg": True},
            "videoscience": videoscience_config(tmp_path, names=())["videoscience"] | {"runs": [1, 2]},
            "judge": server.judge(input_price=1, output_price=1),
            "audit": False,
        }
        assert worldgauge.run(config, "inputs", "plan").scores.empty and not server.seen
        assert "In total: 6 video(s) still to generate; 50 request(s)" in capsys.readouterr().err
        assert [row["output"] for row in read_rows("results/inputs/videoscience.csv")][:2] == [
            "vid_001_run_1.mp4",
            "vid_001_run_2.mp4",
        ]
        texts = "".join(path.read_text() for path in tmp_path.glob("results/inputs/*.*"))
        assert "SECRET" not in texts and "Outcome" not in texts and "?" not in texts
        with pytest.raises(worldgauge.UserError, match="^generators.gen.worldreasonbench: .*out is not a folder.$"):
            worldgauge.run(config, quiet=True)
        for seed, row in enumerate(read_rows("results/inputs/worldreasonbench.csv")):
            is_right = row["prompt"] == "Hinted" or row["output"].startswith("video_prompt_difficult/Human")
            video(tmp_path / "out" / row["output"], seed=seed, count=24 if is_right else 8)
        config["worldreasonbench"] |= {"pairs": "pairs/pairs.json", "protocols": ["qa", "pointwise", "pairwise"]}
        results = worldgauge.run(config, "tables", "bundle")
    assert set(results.scores.generator) == {"gen"}
    questions = results.items[results.items.metric == "question_correct"]
    assert len(questions) == 8 and set(questions.category) == {"World-Knowledge", "Human-Centric"}
    [gap] = read_rows("results/tables/worldreasonbench_delta_rg.csv")
    assert list(gap.values())[:6] == ["gen", "100.0", "50.0", "50.0", "100.0", "0.0"]
    judged = {row["Measure"]: list(row.values())[1:] for row in read_rows("results/tables/worldreasonbench_judge.csv")}
    assert judged["Pair-wise accuracy, no ties (%)"][0] == "100.0" and judged["Pairs"] == ["4", "2", "2"]
    assert main(["tables", "results/bundle.zip"]) == 0
    assert as_bytes(tmp_path / "tables") == as_bytes(tmp_path / "results/tables")


def test_one_video_gets_the_scores_that_the_workflow_gives_it(paper, tmp_path, monkeypatch, capsys, server):
    monkeypatch.chdir(tmp_path)
    [row, *_] = read_rows(paper.results / "memobench/old/metrics/pixel.csv")
    name = row["id"]
    (tmp_path / "judge.json").write_text(json.dumps({"judge": server.judge(), "audit": False}))
    words = [
        "score",
        f"{paper.folder}/old/{name}_seed42.mp4",
        "--truth",
        f"{paper.folder}/data/Real/{name}/{name}.mp4",
    ]
    words += ["--metrics", "pixel", "--prompt", "=Pour", "--expected", "It spills", "--configfile", "judge.json"]
    assert main([*words, "--exit", "4", "--reenter", "7", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["memobench"]["scores"]["gt_all_psnr"] == float(row["GT_ALL_PSNR"])
    assert said["videoscience"]["scores"]["phenomenon_congruency"] == 1 and "It spills" in server.seen[0].text
    assert main([*words, "--exit", "4", "--reenter", "70"]) == 1 and "It has 12." in capsys.readouterr().err
    assert main(words[:-2]) == 1 and "videoscience needs a judge" in capsys.readouterr().err
    assert main(words[:2]) == 1 and "Give --truth" in capsys.readouterr().err
