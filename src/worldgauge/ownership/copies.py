"""How commands write into a folder of the user's, where no rule declares the files."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from worldgauge.io.outputs import replacing
from worldgauge.ownership.records import OwnFiles, content_of, making, refuse

MAKER = "command"


def require_own(own: OwnFiles, paths: Iterable[Path], remedy: str) -> None:
    paths = list(paths)
    refuse([*own.foreign(paths), *own.edited(paths)], remedy, "that worldgauge did not make, or that were edited since")


@contextmanager
def overwriting(folder: Path, paths: list[Path], remedy: str) -> Iterator[None]:
    own = OwnFiles(folder)
    require_own(own, paths, remedy)
    own.take_over()
    with making(folder, MAKER, paths):
        yield


def copy_in(own: OwnFiles, originals: Mapping[Path, Path], remedy: str) -> None:
    """`originals` are by the paths of their copies. Copies all or, if any would cost the user a file, none."""
    differing = [
        copy for copy, original in originals.items() if not copy.is_file() or content_of(copy) != content_of(original)
    ]
    require_own(own, differing, remedy)
    own.take_over()
    with making(own.folder, MAKER, originals):
        for copy in differing:
            with replacing(copy) as scratch:
                shutil.copyfile(originals[copy], scratch)
