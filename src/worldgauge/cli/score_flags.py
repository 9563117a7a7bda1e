"""The flags of `worldgauge score`."""

import argparse
from pathlib import Path


def add_score_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="a video, an animation or a folder of frames")
    truth = parser.add_argument_group("against a ground truth, with MemoBench's metrics")
    truth.add_argument("--truth", type=Path, help="the video that it should have been")
    truth.add_argument("--exit", type=int, metavar="FRAME", help="at which the subject leaves the ground truth's view")
    truth.add_argument("--reenter", type=int, metavar="FRAME", help="at which it is back; default: thirds")
    truth.add_argument("--subject", default="", help="what to look for; adds the object revisit score")
    truth.add_argument("--metrics", default="", help="groups, such as pixel,identity; default: all that apply")
    truth.add_argument("--preset", choices=["official", "portable"], help="default: the config's, or else portable")
    result = parser.add_argument_group("against an expected result, with VideoScience's judge")
    result.add_argument("--prompt", default="", help="what the generator was asked for")
    result.add_argument("--expected", default="", help="what a correct video shows")
    parser.add_argument(
        "--configfile", type=Path, help="for the judge, which --expected needs, the backbones, plugins and the store"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
