"""Build the slim package from the full one's files, less the weights that only torch can run."""

import re
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

HERE = Path(__file__).resolve().parent
ROOT = HERE if (HERE / "conceptx_hub").is_dir() else HERE.parent  # An sdist holds its own copy.
PACKAGE = ROOT / "conceptx_hub"
TORCH_WEIGHTS = [PACKAGE / "toxicity" / name for name in ("starter", "small_pair", "multilingual_pair")]


class Version(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        (metadata["version"],) = re.findall(r'__version__ = "(.+)"', (PACKAGE / "__init__.py").read_text("utf-8"))


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("The slim package is a copy, so it cannot be editable. Install it without -e.")
        # hatchling itself leaves caches out of a folder that it is given.
        beside_weights = [*PACKAGE.iterdir(), *(PACKAGE / "toxicity").iterdir()]
        for path in beside_weights:
            if path not in (*TORCH_WEIGHTS, PACKAGE / "toxicity") and not path.name.startswith((".", "__pycache__")):
                build_data["force_include"][str(path)] = path.relative_to(ROOT).as_posix()
