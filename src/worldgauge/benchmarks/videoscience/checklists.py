"""Has the judge write, once per prompt, the statements that a correct video would show."""

import json
import threading
from dataclasses import dataclass, field, replace
from typing import Any

import requests
from bs4 import BeautifulSoup
from pydantic import BaseModel, Field, ValidationError, create_model

from worldgauge.benchmarks.videoscience.data import Checklist, Experiment
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.rows import column_key
from worldgauge.io.store import Store
from worldgauge.judge.budget import CapReached
from worldgauge.judge.client import Judge
from worldgauge.judge.parsing import Unreadable, last_object
from worldgauge.judge.prompts import Prompts, Wording
from worldgauge.judge.query import Link, Query, Reading, Said, Sampling, Step, Steps, Verdict

# MERGED: The web page that the authors' checklist for an experiment is written from.
TIMEOUT_SECONDS = 60
TOO_MANY_REQUESTS = 429


def stored_page(store: Store, url: str) -> str | None:
    return store.get("pages", digest(url))


def fetched_page(store: Store, url: str) -> str:
    """Its visible text; empty if the page is gone. It is fetched once, so that all generators get one checklist."""
    stored = stored_page(store, url)
    if stored is not None:
        return stored
    try:
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
        if response.status_code >= 500 or response.status_code == TOO_MANY_REQUESTS:
            response.raise_for_status()
    except requests.RequestException as error:
        raise UserError(
            f"The checklist's source, {url}, cannot be reached ({type(error).__name__}). Run again, or supply this "
            "checklist in videoscience.checklists."
        ) from None
    text = _visible_text(response.text) if response.ok else ""
    store.put("pages", digest(url), text)
    return text


def _visible_text(html: str) -> str:
    """A line for each phrase, where two spaces end a phrase too. The library leaves out scripts and styles."""
    lines = BeautifulSoup(html, "html.parser").get_text().replace("  ", "\n").splitlines()
    return "\n".join(line.strip() for line in lines if line.strip())


PAPER_MODEL = "gemini-flash-latest"
ASPECTS = {
    "phenomenon_congruency": "the outcome",
    "correct_dynamism": "how things move",
    "spatio_temporal_continuity": "the order of events",
    "immutability": "what stays unchanged",
    "interaction_realism": "how things touch each other",
}
VIDEO_HOSTS = ("youtube.com", "youtu.be")


@dataclass(frozen=True)
class Written:
    checklist: Checklist | None = None
    error: str = ""  # leaves the video unscored
    remark: str = ""  # completes "N video(s) are judged ..."
    deviation: str = ""  # likewise


@dataclass
class ChecklistWriter:
    judge: Judge
    prompts: Prompts
    model: str | None
    store: Store
    _fetching: threading.Lock = field(default_factory=threading.Lock)

    def write(self, experiment: Experiment) -> Written:
        authors = self.prompts.authors_for("checklist")
        if authors:
            return self._as_authors(authors, experiment)
        texts = {"prompt": experiment.prompt, "expected_phenomenon": experiment.expected}
        steps = [Step(self.prompts.text("checklist_item", aspect=aspect, **texts)) for aspect in ASPECTS.values()]
        parts = self.prompts.parts("checklist", **texts)
        query = Query(parts, Steps([], steps, _compose), parse_checklist, Sampling(8192), self.model, is_verdict=False)
        return _written(self.judge.ask(query))

    def _as_authors(self, authors: Wording, experiment: Experiment) -> Written:
        """They write it from the experiment's source, a YouTube video or a page. Without one, they judge without it."""
        source = experiment.source
        if source is None:
            written = self._ask(authors, experiment, "")
            return replace(written, deviation="with a checklist written without a source, as no table has a `Source`")
        if not source.startswith("http"):
            return Written(remark="without a checklist, as their `Source` is no address")
        if any(host in source for host in VIDEO_HOSTS):
            return self._from_video(authors, experiment, Link(source))
        if self.judge.is_planning:
            page = stored_page(self.store, source)
        else:
            with self._fetching:  # or two runs of a prompt could each see another version of its page
                page = fetched_page(self.store, source)
        if page == "":
            return Written(remark="without a checklist, as the page of their `Source` is gone")
        return self._ask(authors, experiment, authors.text("source_page", page or ""))

    def _from_video(self, authors: Wording, experiment: Experiment, video: Link) -> Written:
        if self.judge.settings.provider == "gemini":
            try:
                return self._ask(authors, experiment, authors.text("source_video"), video)
            except CapReached:
                raise
            except UserError:
                pass  # If the video is not the cause, the next request fails in the same way.
        written = self._ask(authors, experiment, "")
        return replace(written, deviation="with a checklist whose writer could not open its YouTube source")

    def _ask(self, authors: Wording, experiment: Experiment, about_source: str, *video: Link) -> Written:
        texts = experiment.prompt_as_written, experiment.expected_as_written, about_source, experiment.source or ""
        schema = _schema(authors)
        takes_schema = self.judge.settings.provider == "gemini"

        def parse(reply: str) -> Checklist:
            try:
                return schema.model_validate_json(reply).model_dump()
            except ValidationError:
                raise Unreadable("it does not fit the schema") from None

        text = authors.text("checklist", *texts)
        if not takes_schema:  # their wording leaves the format to it
            text += f"\nReply with one JSON object of this schema:\n{json.dumps(schema.model_json_schema())}"
        verdict = self.judge.ask(
            Query(
                parts=[*video, text],
                steps=Steps([], [], _compose),
                parse=parse if takes_schema else parse_checklist,
                sampling=Sampling(max_tokens=0),
                model=self.model or (PAPER_MODEL if takes_schema else None),
                json_schema=schema.model_json_schema(),
                reading=Reading(tries=1, reads_cut_off=True),
                is_verdict=False,
            )
        )
        if verdict.is_unreadable:
            return Written(remark="without a checklist, as the one written for them was unreadable")
        return _written(verdict)


def _written(verdict: Verdict[Checklist]) -> Written:
    if verdict.is_pending:
        return Written({next(iter(ASPECTS)): [verdict.text]})
    return Written(verdict.value) if verdict.value else Written(error=f"no checklist: {verdict.reason}")


def _schema(authors: Wording) -> type[BaseModel]:
    """Its title and description reach the model too."""
    lists: dict[str, Any] = {aspect: (list[str], Field(default_factory=list)) for aspect in ASPECTS}
    return create_model("ChecklistItem", __doc__=authors.text("checklist_schema"), **lists)


def parse_checklist(reply: str) -> Checklist:
    found = last_object(reply, "phenomenon_congruency").value
    checklist = {aspect: found.get(column_key(aspect), []) for aspect in ASPECTS}
    if not all(isinstance(items, list) for items in checklist.values()) or not any(checklist.values()):
        raise Unreadable("it holds no lists of statements")
    return {aspect: [str(item) for item in items] for aspect, items in checklist.items()}


def _compose(answers: list[Said]) -> str:
    return json.dumps({aspect: [answer.text] for aspect, answer in zip(ASPECTS, answers, strict=True)})
