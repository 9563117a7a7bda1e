"""Confirms that a judge answers and receives the media. Gateways have dropped videos and answered anyway."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.judge.keys import endpoint
from worldgauge.judge.query import Frames, Request, Video
from worldgauge.judge.sender import Sender
from worldgauge.judge.showing import USUAL_SIDE
from worldgauge.judge.sight import Sight, count_of
from worldgauge.media.encode import write_video
from worldgauge.media.probe import probe
from worldgauge.scoring.provenance import plain_model_name
from worldgauge.settings.root import MediaSettings

QUESTION = "One flat colour is shown, and then another. Name the two colours, in order, and say nothing else."
COLOURS = {"green": (0, 170, 0), "yellow": (255, 235, 0)}
LEAST_MEDIA_TOKENS = 8
VALID_SECONDS = 24 * 3600


def confirm_media(sender: Sender, store: Store, sight: Sight, like: Request, answering: str = "") -> None:
    """Passes if the judge names the colours, or else if the media raise the count of input tokens.

    It uses the model and sampling of the first real request, so rejected parameters show up here too. A pass
    holds for the model that answered it; `answering` is the one that a real reply has named.
    """
    judge = sender.judge

    def key(model: str) -> str:
        return digest(["judge", endpoint(judge), like.model, judge.sends_video, judge.extra_body, model])

    # A batch names its model only once all of it is paid for, so no earlier pass will do.
    if not judge.uses_batches and time.time() - (store.get("probes", key(answering)) or 0) < VALID_SECONDS:
        return
    like = replace(like, system="", purpose="probe", json_schema=None)
    video = next((part for part in like.parts if isinstance(part, Video)), None)
    with tempfile.TemporaryDirectory() as scratch:
        frames = [np.full((224, 224, 3), colour, np.uint8) for colour in COLOURS.values() for _ in range(8)]
        write_video(path := Path(scratch, "colours.mp4"), frames, fps=8)
        clip = probe(str(path), MediaSettings(), Store(Path(scratch)))
        shown = replace(video, clip=clip) if video else Frames(clip, (0, 15), judge.max_side or USUAL_SIDE)
        request = replace(like, parts=[shown, QUESTION])
        seeing = sender.send(request)
    if not all(name in seeing.text.casefold() for name in COLOURS):
        captions = shown.captions if isinstance(shown, Frames) else []
        blind = sender.send(replace(like, parts=[*captions, QUESTION]))
        if (seeing.input_tokens or 0) - (blind.input_tokens or 0) < LEAST_MEDIA_TOKENS:
            raise UserError(
                f"The judge does not seem to receive {'video' if judge.sends_video else 'images'}: asked to name two "
                f"colours it said {seeing.text[:80]!r}, and it counted {seeing.input_tokens} input tokens with them "
                f"and {blind.input_tokens} without. Check that the model and any gateway take this kind of media "
                "(judge.media). If you are sure that they do, set judge.probe: false."
            )
    if count := count_of(request, plain_model_name(seeing.model), seeing.input_tokens):
        sight.trusts(key(seeing.model), count)
    for model in {"", seeing.model}:
        store.put("probes", key(model), time.time())
