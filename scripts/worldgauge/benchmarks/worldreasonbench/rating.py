"""Point-wise quality and pair-wise preference."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from worldgauge.benchmarks.judged import Record
from worldgauge.benchmarks.worldreasonbench.cases import Case
from worldgauge.errors import ClipError
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Part, Query, Sampling, Step, Steps, Verdict
from worldgauge.judge.replies import Unreadable, final_text, last_object, rating
from worldgauge.judge.showing import picture
from worldgauge.judge.wrapper import Judge

SAMPLING = Sampling(max_tokens=16_384, temperature=0.1, top_p=0.8)
NOT_GIVEN = "(not available)"
# What the embedded judge is asked, one at a time.
ASPECTS = ("how right the change is", "how well the scene's content is kept", "how good the video looks")
PREFERENCES = {"A": "A>B", "B": "B>A", "Both": "A=B=Good", "Neither": "A=B=Bad"}


def parse_scores(reply: str) -> dict[str, Any]:
    found = last_object(reply, "score")
    if not isinstance(found["score"], list) or len(found["score"]) != len(ASPECTS):
        raise Unreadable("`score` is not a list of three numbers")
    return {"scores": [rating(score, 1, 5) for score in found["score"]], "reasoning": str(found.get("reasoning", ""))}


def parse_preference(reply: str) -> str:
    """The final label. The reference takes the first, even from the middle of the reasoning."""
    labels = re.findall(r"\[\[(a>b|b>a|a=b=good|a=b=bad|a=b)\]\]", re.sub(r"\s", "", final_text(reply)).casefold())
    if not labels:
        raise Unreadable("it holds no verdict label")
    return labels[-1].title()


@dataclass
class Rater:
    judge: Judge
    prompts: Prompts
    model: str | None

    def rate(self, case: Case, video: Part) -> Record:
        texts = [self.prompts.text("rate_aspect", prompt=case.prompt or NOT_GIVEN, aspect=aspect) for aspect in ASPECTS]
        steps = [Step(text, tuple("12345")) for text in texts]
        simply = Steps(["Video:", video], steps, lambda said: json.dumps({"score": [int(s.text) for s in said]}))
        verdict = self._ask("pointwise", case, {"video": [video]}, simply, parse_scores)
        found = verdict.value or {}
        return _record(case, verdict) | {"parsed_scores": found.get("scores"), "reasoning": found.get("reasoning")}

    def compare(self, case: Case, left: Part, right: Part) -> Record:
        step = Step(self.prompts.text("prefer", prompt=case.prompt or NOT_GIVEN), tuple(PREFERENCES))
        simply = Steps(["Video A:", left, "Video B:", right], [step], lambda said: f"[[{PREFERENCES[said[0].text]}]]")
        verdict = self._ask("pairwise", case, {"left_video": [left], "right_video": [right]}, simply, parse_preference)
        is_refused = verdict.request.get("finish") == "refusal"
        return _record(case, verdict) | {"parsed_verdict": "REFUSED" if is_refused else verdict.value}

    def _ask(
        self, name: str, case: Case, videos: dict[str, Sequence[Part]], simply: Steps, parse: Callable[[str], Any]
    ) -> Verdict[Any]:
        try:
            image = [picture(self.judge.settings, case.image)] if case.image else []
        except ClipError as error:
            return Verdict(reason=str(error))
        parts = self.prompts.parts(name, image=image or NOT_GIVEN, prompt=case.prompt or NOT_GIVEN, **videos)
        context: list[Part] = [*["Starting image:"] * len(image), *image, *simply.context]
        return self.judge.ask(Query(parts, Steps(context, simply.steps, simply.compose), parse, SAMPLING, self.model))


def _record(case: Case, verdict: Verdict[Any]) -> Record:
    lacking = [name for name in ("image", "prompt") if not getattr(case, name)]
    outcome = {"error": verdict.reason, "reply": verdict.text, "request": verdict.request}
    return {"task_id": case.id, "category": case.category, "judged_without": lacking, **outcome}
