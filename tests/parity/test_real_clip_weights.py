"""The published CLIP weights and aesthetic head against MemoBench's own code on them. It downloads 2.7 GB once."""

from dataclasses import replace
from functools import cache

import pytest

from harness import SAMPLES, needs_samples
from sample_tasks import MAKERS, measured, sample_task
from seeded_weights import write_seeded
from worldgauge.backbones.fetch import fetch, why_unavailable
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import SOURCES
from worldgauge.benchmarks.memobench.group import percent
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.cli.known_answers import KNOWN_ANSWERS
from worldgauge.settings.root import BackboneSettings

pytestmark = needs_samples
HEAD = MAKERS / "sac+logos+ava1-l14-linearMSE.pth"


@cache
def published(name):
    if name == "aesthetic":
        if not HEAD.exists():
            pytest.skip("the sample data lacks the published aesthetic head")
        return fetch(replace(SOURCES[name], url="", path=str(HEAD)))  # still held to the pinned checksum
    if reason := why_unavailable(SOURCES[name]):
        pytest.skip(f"{SOURCES[name].origin}: {reason}")
    return fetch(SOURCES[name])


def models_of(*names, others=None, **settings):
    return Models(BackboneSettings(**settings), {name: published(name) for name in names} | (others or {}), 2)


def columns(group, generator, models, store):
    task, limits = sample_task(SAMPLES / "memobench/output" / generator / "Real/007.mp4", "", store)
    return measured(GROUPS[group], task, limits, store, models)[1]


@pytest.fixture(scope="module")
def quality_models(tmp_path_factory):
    """The group also runs CLIP-IQA+, whose prompts are seeded here; they play no part in the aesthetic score."""
    prompts = write_seeded(MAKERS, "clipiqa", tmp_path_factory.mktemp("weights"))
    return models_of(
        "clip_l14", "aesthetic", "clip_rn50", others={"clipiqa": fetch(SOURCES["clipiqa"].overridden(prompts))}
    )


@pytest.mark.parametrize(("generator", "expected"), [("wan", 4.2484), ("lingbot", 4.2159)])
def test_the_aesthetic_score_is_memobenchs(quality_models, store, generator, expected):
    assert columns("quality", generator, quality_models, store)["AestheticScore"] == expected


@pytest.mark.parametrize(("generator", "expected"), [("wan", 0.8738), ("lingbot", 0.8914)])
def test_the_revisit_similarity_is_memobenchs(store, generator, expected):
    assert columns("revisit_similarity", generator, models_of("clip_b32"), store)["GTRevisitSim"] == percent(expected)


def test_the_other_activation_would_not_pass(store):
    models = models_of("clip_b32", clip_activation="quick_gelu")
    assert abs(columns("revisit_similarity", "wan", models, store)["GTRevisitSim"] - percent(0.8738)) > 0.1


@pytest.mark.parametrize("name", ["clip_b32", "clip_l14", "aesthetic"])
def test_doctor_passes_the_published_weights(name):
    is_right, detail = KNOWN_ANSWERS[name](models_of("clip_b32", "clip_l14", "aesthetic"))
    assert is_right, detail
