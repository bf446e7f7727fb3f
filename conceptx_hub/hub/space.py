"""Stage the Space: the files of `space/` beside a copy of the package."""

import shutil
from pathlib import Path

from huggingface_hub import RepoCard

from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.repos import DATASETS, MODELS, Release
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.manifest import SMALL, SMALL_PAIR, STARTER

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL = Path(__file__).parent / "space_files"  # The build copies the checkout's space/ here.
SPACE_FILES = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "space"

# The model is named in a file, not in the Space's settings, so that one commit changes all and a copy works as it is.
_PREAMBLE = """\
# Written by `conceptx publish` for the pair {digest}. A new pair changes this line, and so restarts the Space.
import os
from pathlib import Path

_staged = Path(__file__).resolve().parent.parent / "{name}"  # Only there after a dry run.
os.environ.setdefault("CONCEPTX_MODEL", str(_staged) if _staged.is_dir() else "{id}")

"""


def stage_space(release: Release, pair_folder: Path, folder: Path) -> None:
    """Write the new folder `folder`. It holds no weights: the Space loads the release's target and concept models."""
    target = release.repo("target")
    preamble = _PREAMBLE.format(digest=model_digest(pair_folder), name=target.name, id=target.id)

    left_out = shutil.ignore_patterns(".*", "__pycache__", STARTER.name, SMALL.name, SMALL_PAIR.name, _IN_WHEEL.name)
    shutil.copytree(_PACKAGE, folder / _PACKAGE.name, ignore=left_out, copy_function=shutil.copyfile)
    shutil.copyfile(SPACE_FILES / "requirements.txt", folder / "requirements.txt")
    (folder / "app.py").write_text(preamble + (SPACE_FILES / "app.py").read_text("utf-8"), "utf-8", newline="\n")

    card = RepoCard((SPACE_FILES / "README.md").read_text("utf-8"))
    card.data["models"] = [release.repo(part).id for part in MODELS]
    card.data["datasets"] = [release.repo(part).id for part in DATASETS]
    (folder / "README.md").write_text(f"{card.content}\n{Cards(release).links('space')}", "utf-8", newline="\n")
