"""What the config says about one generator, besides its folders."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from worldgauge.settings.names import GeneratorName
from worldgauge.settings.section import OneOrMore, PathText, Section

Text = Annotated[str, Field(min_length=1)]


class GeneratorSettings(Section):
    """Each benchmark adds one key: the generator's folder of videos for it."""

    names: Annotated[list[PathText], OneOrMore] = []
    """How a file's name holds its case, such as `"{id}_*"` or `"{prompt}"`; or a table of `file` and `id`."""
    label: Text | None = None
    """Any text, shown in tables, figures and the report in place of the name."""
    highlight: bool = False
    """Set its row off in tables."""
    group: Text | None = None
    """A heading in tables, over all rows that have it."""
    model: GeneratorName | None = None
    """Generators with one `model` share a row. `{seed}` or `{step}` in a folder sets this key and the next two."""
    seed: NonNegativeInt | None = None
    """Which of its model's seeds this is."""
    step: NonNegativeInt | None = None
    """Which of its model's checkpoints this is."""
    table_step: NonNegativeInt | None = None
    """The checkpoint that stands for its model in tables. Unset: the last."""
