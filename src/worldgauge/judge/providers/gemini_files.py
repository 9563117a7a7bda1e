"""Videos that are too large to send inline. Each is uploaded once for the questions about it, and then deleted."""

import hashlib
import io
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2
from google import genai
from google.genai import errors, types

from worldgauge.errors import ClipError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.failures import Transient

log = logging.getLogger(__name__)

LIFE_SECONDS = 40 * 3600  # the service keeps a file for 48 hours
MOST_IDLE = 8  # kept for the next question about them


@dataclass
class _Upload:
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    file: types.File | None = None
    expires: float = 0.0


class Uploads:
    def __init__(self, client: genai.Client, timeout_seconds: float) -> None:
        self._client, self._timeout_seconds = client, timeout_seconds
        self._uploads: OrderedDict[str, _Upload] = OrderedDict()  # the last used comes last
        self._lock = threading.Lock()

    @contextmanager
    def uri_of(self, blob: Blob) -> Iterator[str]:
        key = hashlib.sha256(blob.data).hexdigest()
        with self._lock:
            upload = self._uploads.setdefault(key, _Upload())
            upload.users += 1
        try:
            with upload.lock:
                if upload.file is None or upload.expires < time.time():
                    self._delete(upload.file)
                    upload.file = None
                    upload.file, upload.expires = self._upload(blob), time.time() + LIFE_SECONDS
            yield upload.file.uri or ""
        finally:
            with self._lock:
                upload.users -= 1
                self._uploads.move_to_end(key)
            self.delete_idle(keep=MOST_IDLE)

    def delete_idle(self, keep: int = 0) -> None:
        with self._lock:
            idle = [key for key, upload in self._uploads.items() if not upload.users]
            oldest = [self._uploads.pop(key) for key in idle[: max(0, len(idle) - keep)]]
        for upload in oldest:
            self._delete(upload.file)

    def _upload(self, blob: Blob) -> types.File:
        file = self._client.files.upload(file=io.BytesIO(blob.data), config={"mime_type": blob.mime})
        try:
            return self._once_processed(file)
        except Exception:
            self._delete(file)
            raise

    def _once_processed(self, file: types.File) -> types.File:
        deadline = time.monotonic() + self._timeout_seconds
        while file.state == types.FileState.PROCESSING:
            if time.monotonic() > deadline:
                raise Transient("an uploaded video is still being processed")
            time.sleep(1)
            file = self._client.files.get(name=file.name or "")
        if file.state != types.FileState.ACTIVE or not file.uri:
            raise ClipError(f"Gemini could not process the video: {file.error}")
        return file

    def _delete(self, file: types.File | None) -> None:
        if file is None or not file.name:
            return
        try:
            self._client.files.delete(name=file.name)
        except (errors.APIError, errors.UnknownApiResponseError, httpx2.HTTPError) as error:
            log.warning("Gemini did not delete %s (%s). It expires in 48 hours.", file.name, type(error).__name__)
