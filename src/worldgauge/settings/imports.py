from typing import Annotated

from worldgauge.settings.names import GeneratorName
from worldgauge.settings.section import CommaSeparated, PathText, Section


class Import(Section):
    benchmark: str
    """Whose results these are."""
    path: PathText
    """A result file, or a folder of them."""
    generator: GeneratorName | None = None
    """The name to list them under. If that generator is also computed, they fill in the metrics that it lacks.
    Unset: `model`, or each model of a leaderboard, or the file's name."""
    model: str | None = None
    """The one to take from a file that holds several."""
    metrics: Annotated[list[str], CommaSeparated] = []
    """Take only these metric ids or groups. Empty: all."""
