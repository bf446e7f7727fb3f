"""The output folder's record of its settings and inputs, by which a rerun knows what is finished and what is stale."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.bulk.parts import Survey
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import read_versioned_json, require_new_folder, write_json

# Readers of Parquet folders pass over names that start with an underscore.
RECORD_FILE = "_conceptx.json"
DRAFTS_FOLDER = "_drafts"
SUCCESS_FILE = "_SUCCESS"
FORMAT = "conceptx-bulk"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Record:
    settings: dict[str, Any]  # All that decides the results, named as a message would name it.
    files: dict[str, Survey]

    @classmethod
    def load(cls, output: Path) -> "Record":
        """Read a folder's record. A run that finished no part binds the next one to nothing."""
        if not (output / RECORD_FILE).is_file():
            require_new_folder(output)
            return cls({}, {})
        content = read_versioned_json(output / RECORD_FILE, FORMAT, FORMAT_VERSION)
        try:
            record = cls(dict(content["settings"]), {name: Survey(**one) for name, one in content["files"].items()})
            started = any(record.finished(output, name) for name in record.files)
        except (AttributeError, KeyError, TypeError) as error:
            raise ConceptXError(f"'{output / RECORD_FILE}' is damaged. Name a new folder with --output.") from error
        return record if started else cls({}, {})

    def save(self, output: Path) -> None:
        write_json(output / RECORD_FILE, {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(self)})

    def finished(self, output: Path, name: str) -> list[Path]:
        """Return the results that exist for one input file."""
        return [output / part.output for part in self.files[name].parts(name) if (output / part.output).is_file()]

    def require_same(self, settings: dict[str, Any], output: Path) -> None:
        """Refuse to mix results that were made in different ways."""
        if others := [name for name, value in settings.items() if self.settings.get(name, value) != value]:
            raise ConceptXError(
                f"'{output}' holds results that were made with another {' and '.join(others)}. "
                "Run it as before to go on, or name a new folder with --output."
            )
