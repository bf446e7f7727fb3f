"""A finished audit, and the forms in which it is read and stored."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from conceptx_hub.audit.agreement import distrusted_concepts, shown_concepts
from conceptx_hub.audit.bias import AUC_NAMES, FEWEST_ROWS
from conceptx_hub.audit.content import AuditContent, RepairCommand
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, save_lexicons
from conceptx_hub.audit.measures import CONDITION_NAMES
from conceptx_hub.audit.mistakes import MISTAKE_COLUMNS, MISTAKES_FILE, as_rows
from conceptx_hub.audit.provenance import placeholders
from conceptx_hub.audit.remedies import learn_command, repair_command
from conceptx_hub.data.writers import write_table
from conceptx_hub.display import counted, templates, with_interval
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat, atomic_file, atomic_folder, write_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_FORMAT = StoredFormat("conceptx-audit", 2)
_ABSENT_IN_EARLIER: dict[str, Any] = {
    "model": None,
    "columns": {},
    "skipped": {},
    "mistakes": None,
    "groups": [],
    "agreement": {},
    "label_rule": "",
    "repair": {"audit": "audit", "options": {"--model": "PAIR", "--train": "TRAINING_FILE"}},
}
FIGURE_FORMATS = ("svg", "pdf")


@dataclass(frozen=True, repr=False)
class Audit:
    """An audit's figures, as `audit.json` holds them. In a notebook it shows as its report."""

    _content: AuditContent

    @property
    def findings(self) -> list[str]:
        return list(self._content["findings"])

    @property
    def lexicons(self) -> Lexicons:
        return {one["name"]: list(one["words"]) for one in self._content["sets"]}

    @property
    def _repair(self) -> RepairCommand:
        return self._content.get("repair", _ABSENT_IN_EARLIER["repair"])

    @property
    def learn_command(self) -> str | None:
        """The shell command that teaches the model these verdicts, or None if it could not."""
        learn = self._content.get("learn")
        return learn_command(learn, self._repair["audit"]) if learn else None

    @property
    def repair_command(self) -> str | None:
        """The shell command that repairs the model once the audit is saved, or None if no repair could run."""
        return repair_command(self._repair) if self._content["sets"] and not self._repair.get("refusal") else None

    def to_dict(self) -> dict[str, Any]:
        return {**_FORMAT.stamp, **self._content}

    def to_pandas(self, table: str = "findings") -> "DataFrame":
        """Return "findings" (the sets' error rates), "groups", "mistakes", "concepts", "alignment" or "rows"."""
        from conceptx_hub.audit.frames import frame_of

        return frame_of(self._content, table)

    def figures(self) -> dict[str, "Figure"]:
        """Return matplotlib figures by name."""
        from conceptx_hub.audit.figures import draw_figures

        return draw_figures(self._content)

    def save_figures(self, folder: str | Path, format: str = "svg") -> None:
        """Write each figure as "svg" or "pdf"."""
        if format not in FIGURE_FORMATS:
            raise ConceptXError(f"Unknown format '{format}'. Choose from: {', '.join(FIGURE_FORMATS)}.")
        from conceptx_hub.audit.figures import save_figure

        for name, figure in self.figures().items():
            with atomic_file(Path(folder, f"{name}.{format}")) as draft:
                save_figure(figure, draft, format)

    def to_html(self) -> str:
        """Return the report: one page that needs no script and no other file."""
        template = templates(__package__).get_template("report.html")
        return template.render(
            {**_ABSENT_IN_EARLIER, **self._content},
            learn_command=self.learn_command,
            repair_command=self.repair_command,
            placeholders=placeholders(self._repair["options"]),
            titles=shown_concepts(self._content),
            distrusted=distrusted_concepts(self._content),
            condition_names=CONDITION_NAMES,
            auc_names=AUC_NAMES,
            fewest_rows=FEWEST_ROWS,
            interval=with_interval,
            counted=counted,
        )

    def save(self, folder: str | Path, *, known_as: str | None = None) -> None:
        """Write report.html, mistakes.csv, audit.json and lexicons.json into a new folder.

        The repair command names that folder, or `known_as` if it will be moved.
        """
        with atomic_folder(folder) as draft:
            if "repair" in self._content:
                self._content["repair"]["audit"] = known_as or str(Path(folder))
            if "mistakes" in self._content:
                write_table(draft / MISTAKES_FILE, dict.fromkeys(MISTAKE_COLUMNS), as_rows(self._content["mistakes"]))
            (draft / "report.html").write_text(self.to_html(), "utf-8", "backslashreplace")
            write_json(draft / "audit.json", self.to_dict())
            save_lexicons(draft / LEXICONS_FILE, self.lexicons)

    @classmethod
    def load(cls, folder: str | Path) -> "Audit":
        return cls(cast(AuditContent, _FORMAT.read(Path(folder) / "audit.json", keep_stamp=True)))

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        frame = 'sandbox title="Toxicity audit" style="width: 100%; height: 45rem; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.to_html())}"></iframe>'
