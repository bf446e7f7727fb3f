"""Tell a quoted text of several lines from rows that two stray quote marks have joined."""

import re
from collections.abc import Iterable

from conceptx_hub.data.cells import is_number
from conceptx_hub.data.formats.grid import Line
from conceptx_hub.errors import ConceptXError

_LINE_END = re.compile(r"\r\n?|\n")
_LINE_ENDS = re.compile(r"[\r\n]+")
_THOUSANDS = re.compile(r"[^\d,]\d{1,3},\d{3}\b")
_ENOUGH_PROOFS = 10  # By chance, about one real text of several lines in 200 looks like rows.


def _looks_like_rows(line: Line, separator: str) -> tuple[bool, bool]:
    """Tell whether each line could be a row, were the quote marks only text, and whether numbers leave no doubt."""
    parts = [part.split(separator) for part in _LINE_ENDS.split(separator.join(line.cells))]
    # A text may hold separators of its own, so the cells that follow it are counted from the end.
    text = next((at for at, cell in enumerate(line.cells) if _LINE_ENDS.search(cell)), 0)
    around = [*range(text), *range(text + 1 - len(line.cells), 0)]

    def stands_apart(cells: list[str], at: int) -> bool:
        """A space or a line's end follows the commas of a sentence, and not those between cells."""
        return len(cells) > max(at + 1, -at) and bool(cells[at + (at >= 0)][:1].strip())

    numbers = [at for at in around if is_number(line.cells[at])]
    if any(all(stands_apart(cells, at) and is_number(cells[at]) for cells in parts) for at in numbers):
        # Amounts such as "1,000" line up as a column of numbers does.
        return True, sum(bool(cells[0]) for cells in parts) > 2 and not _THOUSANDS.search(line.raw)
    if any(len(cells) < len(line.cells) for cells in parts):
        return False, False
    # A blank cell proves nothing, but the first line must have its own: "Hi Sam," only ends in a comma.
    blank_or_numbers = (
        is_number(cells[at]) or (row and not cells[at]) for row, cells in enumerate(parts) for at in numbers
    )
    apart = (separator == "\t" or stands_apart(cells, at) for cells in parts for at in around)
    return all(blank_or_numbers if numbers else apart), False


def _refusal(name: str, line: Line) -> ConceptXError:
    return ConceptXError(
        f"'{name}', lines {line.first} to {line.last}: a quote mark joins these lines into one row, but each may be a "
        'row of its own. If they are, put each text in quotes and write the mark as ""; if not, save the file as .xlsx '
        "or .jsonl."
    )


def check_quotes(name: str, lines: Iterable[Line], separator: str | None) -> list[str]:
    """Refuse lines that stray marks may have joined, unless the rest of the file shows that a program quoted it.

    Return a note if a doubt remains. A file of one column has no `separator`, so there any lines may be rows.
    """
    proofs, by_hand, doubt = 0, False, None
    for line in lines:
        quoted = line.raw.rstrip("\r\n") != (separator or "").join(line.cells)
        # A program would have put these marks in quotes.
        by_hand |= not quoted and ('"' in line.raw or (not separator and "," in line.raw))
        # It doubles a mark inside quotes, and Excel ends a text's lines otherwise than its rows.
        proven = quoted and ('""' in line.raw or len(set(_LINE_END.findall(line.raw))) > 1)
        if line.last > line.first and (separator or not proven):
            doubtful, certain = _looks_like_rows(line, separator) if separator else (True, False)
            if certain:
                raise _refusal(name, line)
            if doubtful and not doubt:
                doubt = line
                continue
            proven = not doubtful
        proofs += proven if separator else quoted
    if doubt and (by_hand or proofs < (_ENOUGH_PROOFS if separator else 1)):
        raise _refusal(name, doubt)
    return [f"Quote marks join lines {doubt.first} to {doubt.last}; check that they are one text."] if doubt else []
