"""Stage the Space: the files of `space/` beside a copy of the package."""

import shutil
from pathlib import Path

from huggingface_hub import RepoCard

from conceptx_hub import source
from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.repos import DATASETS, MODELS, MULTILINGUAL_MODEL, Release
from conceptx_hub.licences import LICENCE_TEXTS, licence_of
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.manifest import MULTILINGUAL, PAIR_OF, SHIPPED, Manifest

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL = Path(__file__).parent / "space_files"  # The build copies the checkout's space/ here.
SPACE_FILES = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "space"

# The model is named in a file, not in the Space's settings, so that one commit changes all and a copy works as it is.
_PREAMBLE = """\
# Written by `conceptx publish` for the models {digests}. A new one changes this line, and so restarts the Space.
import os
from pathlib import Path

for _variable, _id in {repos}.items():
    _staged = Path(__file__).resolve().parent.parent / _id.partition("/")[2]  # Only there after a dry run.
    os.environ.setdefault(_variable, str(_staged) if _staged.is_dir() else _id)

"""


def stage_space(release: Release, pair_folder: Path, folder: Path) -> None:
    """Write the new folder `folder`. It holds no weights: the Space loads the release's models."""
    repos, folders = {"CONCEPTX_MODEL": release.repo("target").id}, [pair_folder]
    if MULTILINGUAL_MODEL in release.loaded_by_the_space:
        repos["CONCEPTX_MULTILINGUAL"] = release.repo(MULTILINGUAL_MODEL).id
        folders.append(MULTILINGUAL)
    preamble = _PREAMBLE.format(digests=", ".join(map(model_digest, folders)), repos=repos)
    if release.code.url:
        preamble += f"os.environ.setdefault({source.VARIABLE!r}, {release.code.url!r})\n\n"

    weights = (one.name for one in (*SHIPPED, *PAIR_OF.values()))
    left_out = shutil.ignore_patterns(".*", "__pycache__", *weights, _IN_WHEEL.name)
    shutil.copytree(_PACKAGE, folder / _PACKAGE.name, ignore=left_out, copy_function=shutil.copyfile)
    shutil.copytree(LICENCE_TEXTS, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copyfile(SPACE_FILES / "requirements.txt", folder / "requirements.txt")
    (folder / "app.py").write_text(preamble + (SPACE_FILES / "app.py").read_text("utf-8"), "utf-8", newline="\n")

    card = RepoCard((SPACE_FILES / "README.md").read_text("utf-8"))
    models = dict.fromkeys([*(part for part in MODELS if part in release.linked), *release.loaded_by_the_space])
    card.data["models"] = [release.repo(part).id for part in models]
    card.data["datasets"] = [release.repo(part).id for part in DATASETS if part in release.linked]
    # Whoever hosts a model passes on its limits of use.
    forced = (licence_of(Manifest.load(one).training) for one in folders)
    card.data["license"] = next(filter(None, forced), card.data["license"])
    (folder / "README.md").write_text(f"{card.content}\n{Cards(release).links('space')}", "utf-8", newline="\n")
