"""Has the judge write a checklist for each prompt: the statements that a correct video would show.

Under the paper's protocol it is written from the experiment's source, which is a YouTube video or a web page.
"""

import json
import threading
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError, create_model

from worldgauge.benchmarks.videoscience.data import CHECKLIST_ASPECTS, Checklist, Experiment
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.rows import column_key
from worldgauge.io.store import Store
from worldgauge.judge.parsing import Unreadable, last_object
from worldgauge.judge.prompts import Prompts, Wording
from worldgauge.judge.query import Link, Query, ReplyRules, Sampling, Step, StepAnswer, Steps, Verdict

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_MODEL = "gemini-flash-latest"
_VIDEO_HOSTS = ("youtube.com", "youtu.be")
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class WrittenChecklist:
    checklist: Checklist | None = None
    error: str = ""  # leaves the video unscored
    remark: str = ""  # completes "N video(s) are judged ..."
    deviation: str = ""  # likewise


@dataclass
class ChecklistWriter:
    judge: "Judge"
    prompts: Prompts
    model: str | None  # None is the judge's own, or the paper's on Gemini
    store: Store
    _fetching: threading.Lock = field(default_factory=threading.Lock)

    def write(self, experiment: Experiment) -> WrittenChecklist:
        authors = self.prompts.authors_for("checklist")
        if authors:
            return self._write_as_authors(authors, experiment)
        texts = {"prompt": experiment.prompt, "expected_phenomenon": experiment.expected}
        items = [self.prompts.text("checklist_item", aspect=aspect, **texts) for aspect in CHECKLIST_ASPECTS.values()]
        steps = Steps([], [Step(item) for item in items], _compose_checklist)
        parts = self.prompts.parts("checklist", **texts)
        query = Query(parts, steps, parse_checklist, Sampling(8192), self.model, is_verdict=False)
        return _from_verdict(self.judge.ask(query))

    def _write_as_authors(self, authors: Wording, experiment: Experiment) -> WrittenChecklist:
        """Where the source is no address, or its page is gone, the authors judge without a checklist."""
        source = experiment.source
        if source is None:
            written = self._ask_as_authors(authors, experiment, "")
            return replace(written, deviation="with a checklist written without a source, as no table has a `Source`")
        if not source.startswith("http"):
            return WrittenChecklist(remark="without a checklist, as their `Source` is no address")
        if any(host in source for host in _VIDEO_HOSTS):
            return self._from_video(authors, experiment, Link(source))
        page = self._page(source)
        if page == "":
            return WrittenChecklist(remark="without a checklist, as the page of their `Source` is gone")
        return self._ask_as_authors(authors, experiment, authors.text("source_page", page or ""))

    def _page(self, url: str) -> str | None:
        """It is fetched once and stored, so that all generators get one checklist. A plan fetches nothing."""
        with self._fetching:  # or two runs of a prompt could each see another version of its page
            page: str | None = self.store.get("pages", digest(url))
            if page is None and not self.judge.is_planning:
                page = _fetch_text(url)
                self.store.put("pages", digest(url), page)
        return page

    def _from_video(self, authors: Wording, experiment: Experiment, video: Link) -> WrittenChecklist:
        from worldgauge.judge.budget import CapReached  # it imports Pillow, and the Snakefile imports this file

        if self.judge.settings.provider == "gemini":
            try:
                return self._ask_as_authors(authors, experiment, authors.text("source_video"), video)
            except CapReached:
                raise
            except UserError:
                pass  # If the video is not the cause, the next request fails in the same way.
        written = self._ask_as_authors(authors, experiment, "")
        return replace(written, deviation="with a checklist whose writer could not open its YouTube source")

    def _ask_as_authors(
        self, authors: Wording, experiment: Experiment, about_source: str, *video: Link
    ) -> WrittenChecklist:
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
                steps=Steps([], [], _compose_checklist),
                parse=parse if takes_schema else parse_checklist,
                sampling=Sampling(max_tokens=0),
                model=self.model or (PAPER_MODEL if takes_schema else None),
                json_schema=schema.model_json_schema(),
                reply_rules=ReplyRules(tries=1, reads_cut_off=True),
                is_verdict=False,
            )
        )
        if verdict.is_unreadable:
            return WrittenChecklist(remark="without a checklist, as the one written for them was unreadable")
        return _from_verdict(verdict)


def parse_checklist(reply: str) -> Checklist:
    found = last_object(reply, "phenomenon_congruency").value
    checklist = {aspect: found.get(column_key(aspect), []) for aspect in CHECKLIST_ASPECTS}
    if not all(isinstance(items, list) for items in checklist.values()) or not any(checklist.values()):
        raise Unreadable("it holds no lists of statements")
    return {aspect: [str(item) for item in items] for aspect, items in checklist.items()}


def _from_verdict(verdict: Verdict[Checklist]) -> WrittenChecklist:
    if verdict.is_pending:  # while planning, a stand-in lets the rating's request be counted
        return WrittenChecklist({next(iter(CHECKLIST_ASPECTS)): [verdict.text]})
    if not verdict.value:
        return WrittenChecklist(error=f"no checklist: {verdict.reason}")
    return WrittenChecklist(verdict.value)


def _schema(authors: Wording) -> type[BaseModel]:
    """Its title and description reach the model too."""
    lists: dict[str, Any] = {aspect: (list[str], Field(default_factory=list)) for aspect in CHECKLIST_ASPECTS}
    return create_model("ChecklistItem", __doc__=authors.text("checklist_schema"), **lists)


def _compose_checklist(answers: list[StepAnswer]) -> str:
    return json.dumps({aspect: [answer.text] for aspect, answer in zip(CHECKLIST_ASPECTS, answers, strict=True)})


def _fetch_text(url: str) -> str:
    """A page's visible text, a line for each phrase; empty if the page is gone."""
    import requests
    from bs4 import BeautifulSoup

    try:
        response = requests.get(url, timeout=_TIMEOUT_SECONDS)
        if response.status_code >= 500 or response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            response.raise_for_status()
    except requests.RequestException as error:
        raise UserError(
            f"The checklist's source, {url}, cannot be reached ({type(error).__name__}). Run again, or supply this "
            "checklist in videoscience.checklists."
        ) from None
    if not response.ok:
        return ""
    # The library leaves out scripts and styles. Two spaces end a phrase too.
    lines = BeautifulSoup(response.text, "html.parser").get_text().replace("  ", "\n").splitlines()
    return "\n".join(line.strip() for line in lines if line.strip())
