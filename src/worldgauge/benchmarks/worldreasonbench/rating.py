"""Point-wise quality and pair-wise preference."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from worldgauge.benchmarks.worldreasonbench import paper
from worldgauge.benchmarks.worldreasonbench.data import Case, Pair
from worldgauge.benchmarks.worldreasonbench.records import PairwiseRecord, PointwiseRecord, RatingRecord
from worldgauge.errors import ClipError
from worldgauge.judge.attachments import USUAL_SIDE, picture
from worldgauge.judge.client import Judge
from worldgauge.judge.parsing import (
    Unreadable,
    final_text,
    last_object,
    rating,
    require_last_word,
    require_no_other_value,
)
from worldgauge.judge.prompts import Prompts, filled
from worldgauge.judge.query import Part, Query, Reading, Said, Sampling, Spelling, Step, Steps, Value, Verdict

SAMPLING = Sampling(max_tokens=16_384, temperature=0.1, top_p=0.8)
PAPER_READING = Reading(tries=3, reads_cut_off=True, appends_reasoning=True)
NOT_GIVEN = "(not available)"
# What the embedded judge is asked, one at a time.
ASPECTS = ("how right the change is", "how well the scene's content is kept", "how good the video looks")
PREFERENCES = {"A": "A>B", "B": "B>A", "Both": "A=B=Good", "Neither": "A=B=Bad"}
ASPECT_NAMES = ("reasoning", "content", "looks")  # in the prompt
SCORE_LIST = re.compile(r"\[ ?[0-9.]{1,4}(?:, ?[0-9.]{1,4}){2} ?\]")
HYPOTHETICAL = re.compile(r"[ *]*(?:would|could|might|only if|is not|isn't|means|needs|requires)\b")
COMPARISON = re.compile(r"\b[ab]\s{0,9}[<>=]{1,2}\s{0,9}[ab]\b(?:\s{0,9}=\s{0,9}(?:good|bad))?", re.IGNORECASE)
LABEL = re.compile(r"\[\s*+\[\s*+(a\s*+>\s*+b|b\s*+>\s*+a|a\s*+=\s*+b(?:\s*+=\s*+(?:good|bad))?)\s*+\]\s*+\]", re.I)


@dataclass(frozen=True)
class Ratings:
    scores: list[float]  # one per aspect
    reasoning: str


@dataclass(frozen=True)
class RatedVideo:
    id: str
    video_id: str
    model_name: str
    shown: Part
    human_score: float | None = None


def parse_scores(reply: str) -> Ratings:
    """A reply that is nothing but the list needs no object around it."""
    text = final_text(reply)
    final = last_object(f'{{"score": {text}}}' if SCORE_LIST.fullmatch(text) else text, "score", or_else="scores")
    given = final.value.get("score", final.value.get("scores"))
    if not isinstance(given, list) or len(given) != len(ASPECTS):
        raise Unreadable("`score` is not a list of three numbers")
    require_no_other_value(final.after, given, dict(zip(ASPECT_NAMES, given, strict=True)))
    if SCORE_LIST.search(final.after):
        raise Unreadable("it gives another list of scores after its JSON")
    return Ratings([rating(score, 1, 5) for score in given], str(final.value.get("reasoning") or ""))


def parse_preference(reply: str) -> str:
    """The final label. The reference takes the first, even from the middle of the reasoning."""
    text = final_text(reply)
    labels = list(LABEL.finditer(text))
    if not labels:
        raise Unreadable("it holds no verdict label")
    last, after = labels[-1], text[labels[-1].end() :]
    verdict = _spelt(last[1])
    require_last_word(text, last.start(), last.end())
    if HYPOTHETICAL.match(after):
        raise Unreadable("its last verdict label is only talked about")
    if "[[" in after or after.endswith("[") or any(_spelt(other) != verdict for other in COMPARISON.findall(after)):
        raise Unreadable("its final verdict label is malformed")
    if len(labels) > 1 and _spelt(labels[-2][1]) != verdict:
        between = text[labels[-2].end() : last.start()]
        if between.strip(" \n*`").casefold() in (",", "or", ", or", "/"):
            raise Unreadable("it lists the verdict labels, and chooses none")
    return verdict


def _spelt(label: str) -> str:
    return "".join(label.split()).title()


@dataclass
class Rater:
    judge: Judge
    prompts: Prompts
    model: str | None

    def rate(self, case: Case, video: RatedVideo) -> PointwiseRecord:
        texts = [self.prompts.text("rate_aspect", prompt=case.prompt or NOT_GIVEN, aspect=aspect) for aspect in ASPECTS]
        steps = Steps(["Video:", video.shown], [Step(text, tuple("12345")) for text in texts], _compose_scores)
        parse = _parse_scores_as_authors if self.prompts.authors_for("pointwise") else parse_scores
        verdict = self._ask("pointwise", case, {"video": [video.shown]}, steps, parse)
        record = PointwiseRecord(
            **dict(_record(case, verdict)),
            id=video.id,
            video_id=video.video_id,
            model_name=video.model_name,
            parsed_scores=verdict.value.scores if verdict.value else None,
            reasoning=verdict.value.reasoning if verdict.value else None,
        )
        if video.human_score is not None:
            record.human_score = video.human_score
        return record

    def compare(self, case: Case, pair: Pair, left: Part, right: Part) -> PairwiseRecord:
        step = Step(self.prompts.text("prefer", prompt=case.prompt or NOT_GIVEN), tuple(PREFERENCES))
        steps = Steps(["Video A:", left, "Video B:", right], [step], _compose_preference)
        parse = paper.parse_preference if self.prompts.authors_for("pairwise") else parse_preference
        verdict = self._ask("pairwise", case, {"left_video": [left], "right_video": [right]}, steps, parse)
        return PairwiseRecord(
            **dict(_record(case, verdict)),
            pair_id=pair.id,
            expected_verdict=pair.expected_verdict,
            parsed_verdict="REFUSED" if verdict.request.finish == "refusal" else verdict.value,
        )

    def _ask(
        self, template: str, case: Case, videos: dict[str, Sequence[Part]], steps: Steps, parse: Callable[[str], Value]
    ) -> Verdict[Value]:
        max_side = self.judge.settings.max_side or (None if self.prompts.authors else USUAL_SIDE)
        try:
            image = [picture(case.image, max_side)] if case.image else []
        except ClipError as error:
            return Verdict(reason=str(error))
        slots = {"image": image or NOT_GIVEN, "prompt": case.prompt or NOT_GIVEN, **videos}
        authors = self.prompts.authors_for(template)
        parts = filled(authors.text(template), **slots) if authors else self.prompts.parts(template, **slots)
        if image:
            steps = replace(steps, context=["Starting image:", *image, *steps.context])
        query = Query(parts, steps, parse, SAMPLING, self.model, self.prompts.system_message("rating_system"))
        if authors:
            query = replace(query, spelling=Spelling(system_as_parts=True), reading=PAPER_READING)
        return self.judge.ask(query)


def _parse_scores_as_authors(reply: str) -> Ratings:
    return Ratings(*paper.parse_scores(reply))


def _compose_scores(said: list[Said]) -> str:
    return json.dumps({"score": [int(answer.text) for answer in said]})


def _compose_preference(said: list[Said]) -> str:
    return f"[[{PREFERENCES[said[0].text]}]]"


def _record(case: Case, verdict: Verdict[Any]) -> RatingRecord:
    inputs = {"image": case.image, "prompt": case.prompt}
    return RatingRecord(
        task_id=case.id,
        category=case.category,
        judged_without=[name for name, given in inputs.items() if not given],
        error=verdict.reason,
        reply=verdict.text,
        request=verdict.request,
    )
