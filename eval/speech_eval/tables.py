"""Reads a table with named columns, however a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import python_calamine

from .errors import EvaluationError

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".tsv", ".csv", ".txt", *WORKBOOK_SUFFIXES)
LARGEST_BYTES = 1 << 30
HEADER_WITHIN_ROWS = 30

Grid = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def required(self, column: str) -> str:
        if not self[column]:
            raise EvaluationError(f"{self.place}: the {column} is empty")
        return self[column]


class MissingColumns(EvaluationError):
    """No row of the file is the header looked for."""


def read_text(path: Path) -> str:
    if not path.is_file():
        raise EvaluationError(f"{path} is not a file")
    if path.stat().st_size > LARGEST_BYTES:
        raise EvaluationError(f"{path} is over the limit of 1 GiB for a table")
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    match = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if match is None:
        raise EvaluationError(f"{path} is not text; save it as UTF-8")
    return str(match)


def tidy(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(unicodedata.normalize("NFC", str(cell)).replace("\ufeff", "").split())


def _unquote(cell: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _split(path: Path, text: str, delimiter: str, **dialect: Any) -> Grid:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)
    line = 1
    try:
        for cells in reader:
            continued = [rest for cell in cells for rest in cell.split("\n")[1:]]
            if any(rest.count(delimiter) >= len(cells) - 1 > 0 for rest in continued):
                raise EvaluationError(f"{path}, line {line}: a quote is never closed")
            yield line, [tidy(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise EvaluationError(f"{path}, line {line}: {error}") from error


def _tab_separated(path: Path, text: str) -> Grid:
    """Spreadsheets quote cells by the rules, but in corpora a quote is only a character."""
    try:
        return iter(list(_split(path, text, "\t", strict=True)))
    except EvaluationError:
        rows = _split(path, text, "\t", quoting=csv.QUOTE_NONE)
        return ((line, [_unquote(cell) for cell in cells]) for line, cells in rows)


def _readings(path: Path) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text file split at each usual delimiter."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        text = read_text(path)
        yield _tab_separated(path, text)
        yield from (_split(path, text, delimiter) for delimiter in ",;|")
        return
    try:
        book = python_calamine.CalamineWorkbook.from_path(str(path))
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield enumerate(([tidy(cell) for cell in row] for row in rows), 1)
    except (python_calamine.CalamineError, OSError) as error:
        raise EvaluationError(f"{path} is not a readable workbook: {error}") from error


def _positions(header: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    names = [re.sub(r"[\W_]+", "", cell.lower()) for cell in header]
    found = {}
    for column, spellings in columns.items():
        if spelling := next((name for name in spellings if name in names), None):
            found[column] = names.index(spelling)
    return found


def _body(path: Path, grid: Grid, header: list[str], positions: dict[str, int]) -> Iterator[Row]:
    for line, cells in grid:
        if not any(cells) or cells == header:
            continue
        place = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise EvaluationError(f"{place}: more cells than the header has; quote the text")
        yield Row(place, {name: cells[at] for name, at in positions.items() if at < len(cells)})


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[Row]:
    """`columns` gives each column's accepted headings, best first, in lower-case letters only."""
    for grid in _readings(path):
        for line, header in grid:
            positions = _positions(header, columns)
            if all(column in positions for column in required):
                return list(_body(path, grid, header, positions))
            if line >= HEADER_WITHIN_ROWS:
                break
    raise MissingColumns(f"{path} has no header row with the columns: {', '.join(required)}")
