"""An unfinished run's state."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file
from conceptx_hub.package_digest import package_digest

logger = logging.getLogger(__name__)


def checkpoint_folder(output: Path) -> Path:
    """Return where an unfinished run keeps its state: beside its output."""
    output = output.resolve()
    return output.with_name(f"{output.name}.checkpoints")


@dataclass(frozen=True)
class Checkpoint:
    """A safetensors file. `run` is a digest of the run's data and settings."""

    path: Path
    run: str

    def save(self, tensors: dict[str, Tensor], step: int, losses: list[float]) -> None:
        notes = {"release": package_digest(), "run": self.run, "step": str(step), "losses": json.dumps(losses)}
        with atomic_file(self.path) as draft:
            save_file(tensors, draft, notes)

    def load(self) -> tuple[dict[str, Tensor], int, list[float]]:
        if not self.path.exists():
            return {}, 0, []
        try:
            with safe_open(self.path, "pt") as stored:
                notes = stored.metadata() or {}
        except SafetensorError as error:
            raise ConceptXError(f"The checkpoint '{self.path}' is damaged. Delete it to start afresh.") from error
        if notes.get("release") != package_digest():
            logger.warning("Starting again, since the unfinished run had another release.")
            return {}, 0, []
        if notes.get("run") != self.run:
            raise ConceptXError(
                f"'{self.path.parent}' holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or delete the folder."
            )
        return load_file(self.path), int(notes["step"]), json.loads(notes["losses"])
