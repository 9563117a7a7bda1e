"""Reads what a decoder printed: what the file's header states, and whom a failure is due to."""

import os
import re
import signal
from dataclasses import dataclass

from worldgauge.errors import MACHINE_ERRNOS
from worldgauge.media.clip import HDR_TRANSFERS

REPORT = re.compile(r"^(?:\[[^]]* @ [^]]*\] )*\[(error|fatal|warning)\] +(.*)", re.MULTILINE)
# Repeated timestamps; and a stream cut at an open GOP, which releases a picture from before the cut.
HARMLESS = ("monotonic", "mmco: unref short failure")
MACHINE_TROUBLE = re.compile(
    "|".join([*map(os.strerror, MACHINE_ERRNOS), r"out of memory|MemoryError|bad_alloc|malloc of size \d+ failed"]),
    re.IGNORECASE,
)
SHELL_SIGNAL_BASE = 128  # a wrapper script ends with this plus the signal that killed its child


@dataclass(frozen=True)
class Header:
    duration: float  # 0 if it states none
    rate: float  # likewise
    video_streams: int
    last_chapter_end: float
    is_rotated: bool
    is_hdr: bool


def read_header(messages: str, stream: int = 0) -> Header:
    clock = re.search(r"Duration: (\d+):(\d+):([\d.]+), start: (-?[\d.]+)", messages)
    duration = 0.0
    if clock and "Estimating duration" not in messages:
        # Some containers count the duration from zero, not from a late start.
        duration = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) - max(float(clock[4]), 0)
    about_input = messages.partition("[info] Stream mapping:")[0]
    videos = re.findall(r"^\[info\] +Stream #0:.*?: Video: (?!.*attached pic)(.*)", about_input, re.MULTILINE)
    video = videos[stream] if stream < len(videos) else ""
    rate = re.search(r"([\d.]+) fps", video)
    chapter_ends = re.findall(r"Chapter #0:\d+: start -?[\d.]+, end ([\d.]+)", about_input)
    return Header(
        duration=duration,
        rate=float(rate[1]) if rate else 0.0,
        video_streams=len(videos),
        last_chapter_end=max(map(float, chapter_ends), default=0.0),
        is_rotated=bool(re.search(r"rotation of -?[\d.]+ degrees", about_input)),
        is_hdr=any(transfer in video for transfer in HDR_TRANSFERS),
    )


def stream_changes(messages: str) -> bool:
    """Whether the frames' size, pixel format or colour properties changed on the way."""
    return "Reconfiguring filter graph" in messages


def complaint(messages: str) -> str:
    """The decoder's first report of damage, if any."""
    for level, text in REPORT.findall(messages):
        is_harmless = any(words in text for words in HARMLESS)
        if not is_harmless and (level != "warning" or "corrupt" in text.lower()):
            return text.strip().rstrip(".")
    return ""


def machine_trouble(messages: str, exit_code: int = 0) -> str:
    """What the machine did to a child process, if anything."""
    caught = re.search(r"Exiting normally, received signal (\d+)", messages)
    if caught or exit_code < 0 or SHELL_SIGNAL_BASE < exit_code < SHELL_SIGNAL_BASE + 32:
        number = int(caught[1]) if caught else abs(exit_code) % SHELL_SIGNAL_BASE
        hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
        return f"was killed by signal {number}{hint}"
    if "File ended prematurely" in messages:  # ffmpeg goes on to call a header that is cut short an I/O error
        return ""
    for line in messages.splitlines():
        quotes_the_file = "[info]" in line or "Error opening input file " in line
        if not quotes_the_file and (found := MACHINE_TROUBLE.search(line)):
            return f'reported "{found[0]}"'
    return ""
