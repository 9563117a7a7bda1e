"""How large a table, a document or a config may be. Each limit is checked before the memory that it guards is taken."""

from worldgauge.errors import UserError

TABLE_MB = 64  # of a workbook, also when it is unpacked
DOCUMENT_MB = 1024  # judge results carry whole replies
CONFIG_MB = 1
LINES = 1_100_000  # blank ones too. Excel may save all 1,048,576 rows of a sheet
ROWS = 200_000
HEADER_SEARCH_ROWS = 50
COLUMNS = 1_000
CELLS = 5_000_000  # empty ones too
ROW_CHARACTERS = 1_000_000
NAME_CHARACTERS = 1_000  # of an id, a number or a column's name
WORKBOOK_ELEMENTS = 2_000_000  # of its XML; a cell takes two
DOCUMENT_VALUES = 1_500_000  # keys too
CONFIG_VALUES = 100_000  # with aliases expanded
DEPTH = 64


def require_at_most(limit: int, count: int, things: str, where: object) -> None:
    if count > limit:
        raise UserError(f"{where}: more than the limit of {limit:,} {things}.")


def too_deep(where: object) -> UserError:
    return UserError(f"{where}: nested deeper than the limit of {DEPTH} levels.")
