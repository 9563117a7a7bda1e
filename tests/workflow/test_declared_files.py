"""Rules own their files: shown on one run with every benchmark, controls, people, an import and a plugin."""

import json
import re
import zipfile
from pathlib import Path

import pytest

import worldgauge
from clips import frame_folder, memobench_config, panning, video
from harness import ROOT, Project, read_rows
from importing import imported
from judging import videoscience_config, worldreason_config, write_pairs
from pinned_envs import ENVS_OF_SCRIPT, lacking
from scripted_server import RUBRIC, ScriptedServer
from worldgauge.example.render import write_memobench_texts
from worldgauge.ownership.own_files import OwnFiles
from worldgauge.ownership.unrecorded import fits_its_folder
from worldgauge.settings.section import merged

TARGETS = ("memobench", "videoscience", "worldreasonbench")
VQA = ("instruction_following", "object_background", "continuity_of_memory", "physics_adherence")
PLUGIN = """
import numpy as np
import worldgauge

@worldgauge.metric(higher_is_better=False)
def flicker(clip):
    return np.abs(np.diff([frame.astype(float) for frame in clip.frames()], axis=0)).mean()

@worldgauge.metric(digits=0)
def truth_frames(clip):
    return None if clip.truth is None else len(list(clip.truth.frames()))

@worldgauge.metric
def prompt_length(clip):
    return len(clip.prompt)
"""


def audited(folder, config):
    env = {"PYTHONPATH": str(ROOT / "tests/support/file_audit"), "FILE_AUDIT": str(folder / "audit.jsonl")}
    return Project(folder, config, env=env)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    protocols = ["qa", "pointwise", "pairwise"]
    config = merged(memobench_config(folder, metrics=["pixel", "vqa"]), videoscience_config(folder))
    config = merged(config, worldreason_config(folder, pairs=write_pairs(folder / "pairs"), protocols=protocols))
    video(folder / "gen/Synthetic/Street_001.mp4", seed=5)
    frame_folder(folder / "data/Synthetic_processed/Street/Street_001/RGB1", panning())
    (folder / "data/Synthetic_processed/Synthetic_ExitReenter.csv").write_text(
        "video_folder,exits,re-enter\nStreet_001,4,7\n"
    )
    write_memobench_texts(folder / "data")
    (folder / "people.json").write_text(json.dumps({n: dict.fromkeys(RUBRIC, {"gen": [n]}) for n in (1, 2)}))
    (folder / "published.csv").write_text("Model,PSNR\ntheirs,14\n")
    (folder / "mine.py").write_text(PLUGIN)
    config["memobench"]["controls"] = ["frozen"]
    config["videoscience"]["human_ratings"] = "people.json"
    config |= {"plugins": ["mine.py"], "imports": [{"benchmark": "memobench", "path": "published.csv"}]}
    with ScriptedServer() as server:
        project = audited(folder, config | {"judge": server.judge()})
        project.run()
        project.server, project.jobs, project.env = server, jobs_of(project), {}
        yield project


def jobs_of(project):
    """Without the first, whose work it is to look at every other job's files."""
    jobs = [json.loads(line) for line in (project.folder / "audit.jsonl").read_text().splitlines()]
    return [job for job in jobs if job["rule"] != "start_run"]


def undeclared(project, jobs, opened, *declared):
    """Of the files that jobs `opened`: writes anywhere in the working folder, and reads among the results."""
    watched = (project.folder if opened == "written" else project.results).resolve()
    found = set()
    for job in jobs:
        shared = [project.results.resolve() / name for name in ("cache", ".made", "receipts")]
        allowed = [*shared, *(path for name in declared for path in job[name])]
        for path in map(Path, job[opened]):
            if path.is_relative_to(watched) and not any(path.is_relative_to(each) for each in allowed):
                found.add((job["rule"], path.name))
    return found


def result_files(project):
    files = [path for path in project.results.rglob("*") if path.is_file()]
    not_results = ("cache", "logs", "receipts", ".lock", ".own", ".made", ".snakemake_timestamp")
    return [path for path in files if set(path.relative_to(project.results).parts).isdisjoint(not_results)]


def test_jobs_read_and_write_only_what_they_declare(project):
    assert len({job["rule"] for job in project.jobs}) >= 25 and all(job["written"] for job in project.jobs)
    assert undeclared(project, project.jobs, "written", "outputs") == set()
    assert undeclared(project, project.jobs, "read", "inputs", "outputs") == set()
    declared = {Path(path) for job in project.jobs for path in job["outputs"]}
    assert [path for path in result_files(project) if declared.isdisjoint([path, *path.parents])] == []


def test_jobs_import_only_what_their_envs_have(project):
    imported = {(job["script"], module) for job in project.jobs for module in job["imported"]}
    assert {("benchmark_tables", "matplotlib"), ("judge", "openai")} <= imported
    for script, module in imported:
        envs = {"judge"} if script == "judge" else ENVS_OF_SCRIPT[script]  # `vision` is for the embedded judge
        assert not any(lacking([module], env) for env in envs), (script, module)


def test_every_result_is_known_as_ours_and_would_be_after_a_kill(project):
    own = OwnFiles(project.results)
    assert own.foreign([*result_files(project), project.results / "logs"]) == own.edited(result_files(project)) == []
    folders = {Path(path) for job in project.jobs for path in job["outputs"] if Path(path).is_dir()}
    inside = [path for path in result_files(project) if not folders.isdisjoint(path.parents)]
    names = [str(path.relative_to(project.results)) for path in inside]
    assert len(names) > 30 and [name for name in names if not fits_its_folder(project.results, name)] == []


def test_each_scored_question_has_the_judges_answer(project):
    loaded = worldgauge.load(project.results)
    questions = loaded.items.query("metric == 'question_correct'")
    joined = questions.merge(loaded.answers, on=["benchmark", "generator", "item", "question"], validate="1:1")
    assert len(joined) == len(questions) and set(joined.benchmark) == {"memobench", "worldreasonbench"}
    assert ((joined.outcome == "right") == (joined.value == 1)).all() and joined.answer.notna().all()


def test_the_audit_catches_a_job_that_strays(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN + "open('stray.txt', 'w').write(open('results/.own').read())")
    project = audited(tmp_path, memobench_config(tmp_path, clips=1) | {"plugins": ["mine.py"]})
    project.run("results/memobench/features/plugins/metrics.json")
    assert undeclared(project, jobs_of(project), "written", "outputs") == {("check_plugins", "stray.txt")}
    assert undeclared(project, jobs_of(project), "read", "inputs", "outputs") == {("check_plugins", ".own")}


def test_a_plugin_gets_tables_and_the_report_outside_the_official_scores(project, tmp_path):
    for target in TARGETS:
        values = [float(row["flicker"]) for row in read_rows(project.results / target / "gen/metrics/plugins.csv")]
        score = project.card("gen", target)["metrics"]["per_metric"]["flicker"]
        assert score["raw_score"] == pytest.approx(sum(values) / len(values)) and not score["higher_is_better"]
        assert "too few" in score["interval_reason"]
        assert project.rows(f"{target}/leaderboard.csv", "Model")["gen"]["flicker"]
        assert project.rows(f"tables/{target}_plugins.csv", "Model")["gen"]["flicker"] == f"{score['raw_score']:.3f}"
        assert "flicker" not in (project.results / f"tables/{target}.csv").read_text()
    assert (project.results / "report/index.html").read_text().count('data-key="flicker"') == 3

    scores = project.scores("gen")
    official = [value for name, value in scores.items() if name.startswith("gt_") or name in VQA]
    assert scores["memobench_average"] == pytest.approx(sum(official) / 6) and scores["truth_frames"] == 12
    assert project.rows("tables/memobench_controls.csv", "Metric")["flicker"]["Beats every generator"] == "frozen"

    science = project.card("gen", "videoscience")
    assert science["metrics"]["leaderboard"]["prompt_length"] == len("Prompt 1")
    assert not science["metrics"]["per_metric"]["truth_frames"]["available"] and not science["coverage"]["failed"]
    back = imported(tmp_path, "videoscience", project.results / "videoscience/gen")
    assert "flicker" not in back["metrics"]["leaderboard"] and "plugin metrics" in " ".join(back["notes"])


def test_snakemakes_own_report_has_the_tables_and_figures_with_captions(project, tmp_path):
    project.run("--report", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        names, page = {Path(name).name for name in archive.namelist()}, archive.read("report/report.html").decode()
    assert {"memobench.tex", "videoscience_people.csv", "memobench_phases.png", "leaderboard.csv"} <= names
    assert "Score PR, overall and by category." in page and "through the three phases" in page
    timed = {path.name for path in (project.results / "logs/benchmarks").iterdir()}
    assert {"probe_clips", "memobench_features", "judge", "plugin_features"} <= timed


@pytest.mark.slow
def test_the_default_target_brings_back_whatever_is_deleted(project):
    scores = [project.scores("gen", target) for target in TARGETS]
    leaves = ["tables/memobench.tex", "tables/figures/videoscience_scores.pdf", "report/previews/memobench-*/*.mp4"]
    leaves += ["report/worldreasonbench-*.html", "worldreasonbench/gen/protocol_results.json"]
    inner = ["memobench/gen/metrics/pixel.csv", "videoscience/gen/judge/rubric/1.json", "*/gen/video_scores.csv"]
    for patterns in (leaves, inner):
        deleted = [next(project.results.glob(pattern)) for pattern in patterns]
        for path in deleted:
            path.unlink()
        assert "rule memobench_features:" not in project.run()
        assert all(path.exists() for path in deleted)
    assert [project.scores("gen", target) for target in TARGETS] == scores
    output = project.run()
    assert "Nothing to be done" in output and "Items scored in full" in output


def kind_of(project, path):
    """Generators, shards, clips and the names of tables make no new kind."""
    name = str(path.relative_to(project.results))
    name = re.sub(r"^(tables/(figures/)?)(?!contents|consensus|\w+_people|\w+_agreement)\w+\.", r"\1*.", name)
    name = re.sub(r"^(tables/)[a-z]+_(people|agreement)", r"\1\2", name)
    name = re.sub(r"^report/(previews/|data/|figures/|\w+-).*\.", "report/*.", name)
    name = re.sub(r"^(memobench|videoscience|worldreasonbench)/(?:(?!clips|controls|features)[^/]+(/))?", r"*\2/", name)
    return re.sub(r"(judge/\w+/|reports/|vqa/Street|controls/\d+/|\d{3}).*", r"\1*", name)


@pytest.mark.slow
def test_each_kind_of_result_file_comes_back_when_it_is_asked_for(project):
    """Later jobs go first, so that nothing else has outdated a file. Benchmarks are independent, so share a run."""
    order = {Path(path): number for number, job in enumerate(project.jobs) for path in job["outputs"]}
    files = sorted(result_files(project), key=lambda path: -max(order.get(each, 0) for each in [path, *path.parents]))
    one_of_each = {kind_of(project, path): path for path in reversed(files)}
    assert len(one_of_each) > 55
    rounds = {}
    for path in files:
        if one_of_each[kind_of(project, path)] == path:
            rounds.setdefault(path.relative_to(project.results).parts[0], []).append(path)
    publications = [rounds.pop(name) for name in ("tables", "report")]
    requests = len(project.server.seen)
    for lists in (publications, list(rounds.values())):
        while any(lists):
            deleted = [each.pop(0) for each in lists if each]
            for path in deleted:
                path.unlink()
            project.run(*deleted)
            assert all(path.exists() for path in deleted), deleted
    assert len(project.server.seen) == requests


@pytest.mark.slow
def test_a_table_of_an_earlier_config_goes_and_a_users_own_file_stays(tmp_path):
    (tmp_path / "board.csv").write_text("Model,PSNR\ntheirs,14\n")
    project = Project(tmp_path, {"imports": [{"benchmark": "memobench", "path": "board.csv"}]})
    project.run("tables")
    assert "No generator has any of these scores" in (project.results / "tables/memobench_real.md").read_text()
    (project.results / "tables/mine.tex").touch()
    assert "is older than these scores" not in project.run("memobench")
    project.config["memobench"] = {"mode": "synthetic"}
    assert "results/tables/ is older than these scores" in project.run("memobench")
    assert "makes no results/tables/memobench_real.md" in project.run("results/tables/memobench_real.md", fails=True)
    assert "no file of people's ratings" in project.run("results/videoscience/human_means.csv", fails=True)
    project.run("tables")
    assert not list(project.results.glob("tables/*_real.*")) and (project.results / "tables/mine.tex").exists()
