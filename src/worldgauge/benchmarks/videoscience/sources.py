"""The web page that the authors' checklist for an experiment is written from."""

import requests
from bs4 import BeautifulSoup

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store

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
