"""Has the judge write, once per prompt, the statements that a correct video would show."""

import json

from worldgauge.benchmarks.videoscience.experiments import Checklist, Experiment
from worldgauge.inputs.rows import column_key
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Query, Said, Sampling, Step, Steps
from worldgauge.judge.replies import last_object
from worldgauge.judge.values import Unreadable

ASPECTS = {
    "phenomenon_congruency": "the outcome",
    "correct_dynamism": "how things move",
    "spatio_temporal_continuity": "the order of events",
    "immutability": "what stays unchanged",
    "interaction_realism": "how things touch each other",
}


def checklist_query(prompts: Prompts, experiment: Experiment, model: str | None) -> Query[Checklist]:
    texts = {"prompt": experiment.prompt, "expected_phenomenon": experiment.expected}
    steps = [Step(prompts.text("checklist_item", aspect=aspect, **texts)) for aspect in ASPECTS.values()]
    return Query(
        prompts.parts("checklist", **texts), Steps([], steps, _compose), parse_checklist, Sampling(8192), model
    )


def parse_checklist(reply: str) -> Checklist:
    found = last_object(reply, "phenomenon_congruency").value
    checklist = {aspect: found.get(column_key(aspect), []) for aspect in ASPECTS}
    if not all(isinstance(items, list) for items in checklist.values()) or not any(checklist.values()):
        raise Unreadable("it holds no lists of statements")
    return {aspect: [str(item) for item in items] for aspect, items in checklist.items()}


def _compose(answers: list[Said]) -> str:
    return json.dumps({aspect: [answer.text] for aspect, answer in zip(ASPECTS, answers, strict=True)})
