"""What an item gives, and the files that it is written to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from conceptx_hub.audit.figures import save_figure
from conceptx_hub.display import printable, with_interval
from conceptx_hub.files import atomic_file, write_json

Lines = dict[str, dict[str, Any]]  # Each line's cells, by column: counts, numbers, estimates or text.


@dataclass(frozen=True)
class Result:
    lines: Lines
    rows_used: str
    figure: Figure | None = None

    def markdown(self, title: str) -> str:
        columns = list(dict.fromkeys(column for cells in self.lines.values() for column in cells))
        body = [[name, *(cells.get(column) for column in columns)] for name, cells in self.lines.items()]
        table = [
            f"| {' | '.join(map(_cell, line))} |" for line in (["", *columns], ["---"] * (1 + len(columns)), *body)
        ]
        return "\n\n".join(filter(None, [f"## {title}", "\n".join(table if body else []), self.rows_used])) + "\n"

    def save(self, path: Path, title: str) -> None:
        """Write `path` with the suffixes .md and .json, and for a figure .pdf and .png."""
        write_json(path.with_suffix(".json"), {"title": title, "rows_used": self.rows_used, "lines": self.lines})
        with atomic_file(path.with_suffix(".md")) as draft:
            draft.write_text(self.markdown(title), "utf-8")
        if self.figure:
            for format in ("pdf", "png"):
                with atomic_file(path.with_suffix(f".{format}")) as draft, rc_context({"savefig.dpi": 200}):
                    save_figure(self.figure, draft, format)


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return with_interval(value)
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.4g}"
    return printable(" ".join((value or "").split())).replace("|", "\\|").replace("<", "&lt;")
