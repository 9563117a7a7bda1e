"""The point-wise and pair-wise protocols: the judge rates one video on three aspects, or chooses between two."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.worldreasonbench import paper
from worldgauge.benchmarks.worldreasonbench.data import Pair, ReasonCase
from worldgauge.benchmarks.worldreasonbench.records import PairwiseRecord, PointwiseRecord, RatingRecord
from worldgauge.errors import ClipError
from worldgauge.judge.attachments import USUAL_SIDE, picture_part
from worldgauge.judge.parsing import (
    Unreadable,
    final_text,
    last_object,
    rating,
    require_last_word,
    require_no_other_value,
)
from worldgauge.judge.prompts import Prompts, fill_slots
from worldgauge.judge.query import (
    Part,
    Query,
    ReplyRules,
    Sampling,
    Step,
    StepAnswer,
    Steps,
    Value,
    Verdict,
    WireFormat,
)

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_REPLY_RULES = ReplyRules(tries=3, reads_cut_off=True, appends_reasoning=True)
_SAMPLING = Sampling(max_tokens=16_384, temperature=0.1, top_p=0.8)
_NO_IMAGE = "(not available)"
# What SmolVLM is asked, one at a time.
_ASPECT_QUESTIONS = ("how right the change is", "how well the scene's content is kept", "how good the video looks")
_PREFERENCES = {"A": "A>B", "B": "B>A", "Both": "A=B=Good", "Neither": "A=B=Bad"}
_ASPECT_NAMES = ("reasoning", "content", "looks")  # in the prompt
_SCORE_LIST = re.compile(r"\[ ?[0-9.]{1,4}(?:, ?[0-9.]{1,4}){2} ?\]")
_HYPOTHETICAL = re.compile(r"[ *]*(?:would|could|might|only if|is not|isn't|means|needs|requires)\b")
_COMPARISON = re.compile(r"\b[ab]\s{0,9}[<>=]{1,2}\s{0,9}[ab]\b(?:\s{0,9}=\s{0,9}(?:good|bad))?", re.IGNORECASE)
_LABEL = re.compile(r"\[\s*+\[\s*+(a\s*+>\s*+b|b\s*+>\s*+a|a\s*+=\s*+b(?:\s*+=\s*+(?:good|bad))?)\s*+\]\s*+\]", re.I)


@dataclass(frozen=True)
class AspectScores:
    scores: list[float]  # one per aspect
    reasoning: str


@dataclass(frozen=True)
class RatedVideo:
    id: str  # of the clip
    video_id: str  # <task>::<model>, as the authors' files name it
    model_name: str
    shown: Part
    human_score: float | None = None


@dataclass
class VideoRater:
    """Asks in the authors' wording under the paper's protocol, and otherwise in the templates'."""

    judge: "Judge"
    prompts: Prompts
    model: str | None  # None is the judge's own

    def rate(self, case: ReasonCase, video: RatedVideo) -> PointwiseRecord:
        texts = [self.prompts.text("rate_aspect", prompt=case.prompt, aspect=aspect) for aspect in _ASPECT_QUESTIONS]
        steps = Steps(["Video:", video.shown], [Step(text, tuple("12345")) for text in texts], _compose_scores)
        parse = _parse_scores_as_authors if self.prompts.authors_for("pointwise") else parse_scores
        verdict = self._ask("pointwise", case, {"video": [video.shown]}, steps, parse)
        record = PointwiseRecord(
            **dict(_rating_record(case, verdict)),
            id=video.id,
            video_id=video.video_id,
            model_name=video.model_name,
            parsed_scores=verdict.value.scores if verdict.value else None,
            reasoning=verdict.value.reasoning if verdict.value else None,
        )
        if video.human_score is not None:
            record.human_score = video.human_score
        return record

    def compare(self, case: ReasonCase, pair: Pair, left: Part, right: Part) -> PairwiseRecord:
        step = Step(self.prompts.text("prefer", prompt=case.prompt), tuple(_PREFERENCES))
        steps = Steps(["Video A:", left, "Video B:", right], [step], _compose_preference)
        parse = paper.parse_preference if self.prompts.authors_for("pairwise") else parse_preference
        verdict = self._ask("pairwise", case, {"left_video": [left], "right_video": [right]}, steps, parse)
        return PairwiseRecord(
            **dict(_rating_record(case, verdict)),
            pair_id=pair.id,
            expected_verdict=pair.expected_verdict,
            parsed_verdict="REFUSED" if verdict.request.finish == "refusal" else verdict.value,
        )

    def _ask(
        self,
        template: str,
        case: ReasonCase,
        videos: dict[str, Sequence[Part]],
        steps: Steps,
        parse: Callable[[str], Value],
    ) -> Verdict[Value]:
        max_side = self.judge.settings.max_side or (None if self.prompts.authors else USUAL_SIDE)
        try:
            image = [picture_part(case.image, max_side)] if case.image else []
        except ClipError as error:
            return Verdict(reason=str(error))
        slots = {"image": image or _NO_IMAGE, "prompt": case.prompt, **videos}
        authors = self.prompts.authors_for(template)
        parts = fill_slots(authors.text(template), **slots) if authors else self.prompts.parts(template, **slots)
        if image:
            steps = replace(steps, context=["Starting image:", *image, *steps.context])
        query = Query(parts, steps, parse, _SAMPLING, self.model, self.prompts.system_message("rating_system"))
        if authors:
            query = replace(query, wire_format=WireFormat(system_as_parts=True), reply_rules=PAPER_REPLY_RULES)
        return self.judge.ask(query)


def parse_scores(reply: str) -> AspectScores:
    """A reply that is nothing but the list needs no object around it."""
    text = final_text(reply)
    final = last_object(f'{{"score": {text}}}' if _SCORE_LIST.fullmatch(text) else text, "score", or_else="scores")
    given = final.value.get("score", final.value.get("scores"))
    if not isinstance(given, list) or len(given) != len(_ASPECT_QUESTIONS):
        raise Unreadable("`score` is not a list of three numbers")
    require_no_other_value(final.after, given, dict(zip(_ASPECT_NAMES, given, strict=True)))
    if _SCORE_LIST.search(final.after):
        raise Unreadable("it gives another list of scores after its JSON")
    return AspectScores([rating(score, 1, 5) for score in given], str(final.value.get("reasoning") or ""))


def parse_preference(reply: str) -> str:
    """The final label. The authors' script takes the first, even from the middle of the reasoning."""
    text = final_text(reply)
    labels = list(_LABEL.finditer(text))
    if not labels:
        raise Unreadable("it holds no verdict label")
    last, after = labels[-1], text[labels[-1].end() :]
    verdict = _normalised_label(last[1])
    require_last_word(text, last.start(), last.end())
    if _HYPOTHETICAL.match(after):
        raise Unreadable("its last verdict label is only talked about")
    if (
        "[[" in after
        or after.endswith("[")
        or any(_normalised_label(other) != verdict for other in _COMPARISON.findall(after))
    ):
        raise Unreadable("its final verdict label is malformed")
    if len(labels) > 1 and _normalised_label(labels[-2][1]) != verdict:
        between = text[labels[-2].end() : last.start()]
        if between.strip(" \n*`").casefold() in (",", "or", ", or", "/"):
            raise Unreadable("it lists the verdict labels, and chooses none")
    return verdict


def _normalised_label(label: str) -> str:
    return "".join(label.split()).title()


def _parse_scores_as_authors(reply: str) -> AspectScores:
    return AspectScores(*paper.parse_scores(reply))


def _compose_scores(said: list[StepAnswer]) -> str:
    return json.dumps({"score": [int(answer.text) for answer in said]})


def _compose_preference(said: list[StepAnswer]) -> str:
    return f"[[{_PREFERENCES[said[0].text]}]]"


def _rating_record(case: ReasonCase, verdict: Verdict[Any]) -> RatingRecord:
    return RatingRecord(
        task_id=case.id,
        category=case.category,
        judged_without=[] if case.image else ["image"],
        error=verdict.reason,
        reply=verdict.text,
        request=verdict.request,
    )
