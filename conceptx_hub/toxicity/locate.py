"""Turn a model's name (none, one of ours, a folder or a Hub id) into a local folder."""

import hashlib
from contextlib import suppress
from pathlib import Path

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.installation import missing_library
from conceptx_hub.toxicity.manifest import (
    FORMAT,
    MANIFEST_FILE,
    MULTILINGUAL,
    PAIR_OF,
    SHIPPED,
    SMALL,
    Manifest,
    NotAPairError,
)

_COMMITS_TO_SEARCH = 50
_MODEL_FILES = (".onnx", ".safetensors", MANIFEST_FILE, "config.json", "tokenizer.json")


def _download_manifest(repo: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

    with loading(repo):
        try:
            return Path(hf_hub_download(repo, MANIFEST_FILE, revision=revision))
        except RemoteEntryNotFoundError as error:
            model_info(repo, revision=revision)  # Raises if it is the whole repo that is missing.
            raise NotAPairError(repo) from error
        except LocalEntryNotFoundError as error:
            # Offline, or a mirror whose 404 does not say what is missing: a classifier is then known by its config.
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code != 404:
                raise
            hf_hub_download(repo, "config.json", revision=revision)
            raise NotAPairError(repo) from error


def locate(model: str | Path | None, revision: str | None = None) -> Path:
    """Return the folder of a model, downloading it if it is on the Hub.

    "starter", "small" and "multilingual" are in the package, unless a folder has that name. None means
    "multilingual".
    """
    if model is None:
        return MULTILINGUAL
    if str(model) in (one.name for one in SHIPPED) and not Path(model).is_dir():
        if not (folder := SMALL.with_name(str(model))).is_dir():
            raise missing_library(f"the {model} pair")
        return folder
    if Path(model).is_file():
        raise ConceptXError(f"'{model}' is a file; name the model's folder.")
    if Path(model).is_dir() and str(model):
        return Path(model)
    from huggingface_hub import snapshot_download

    _download_manifest(str(model), revision)  # A small file first, so that a wrong repo is refused at once.
    with loading(model):
        return Path(snapshot_download(str(model), revision=revision))


def pair_folder(folder: Path) -> Path:
    """Return where a model's torch weights are: for a shipped export, in a folder beside it."""
    return PAIR_OF.get(folder, folder)


def weights_on(device: str | None, folder: Path) -> Path:
    """Return the folder that runs on a device. A shipped export runs on the CPU, and its pair on any other."""
    return folder if device in (None, "cpu") else pair_folder(folder)


def mismatch(manifest: Manifest) -> ConceptXError:
    return ConceptXError(
        f"This {manifest.storage['role']} model and '{manifest.storage['partner']}' do not belong together: "
        "they are not the two that were trained as a pair. Publish or download both again."
    )


def locate_partner(folder: Path, manifest: Manifest) -> Path:
    """Return the other half of a published pair: a staged folder beside this one, or its Hub repo."""
    from huggingface_hub import list_repo_commits

    def belongs(manifest_file: Path) -> bool:
        theirs, ours = FORMAT.read(manifest_file)["storage"], manifest.storage
        return bool(theirs.get("digests") == ours["digests"] and theirs["role"] != ours["role"])

    repo = manifest.storage["partner"]
    beside = folder.resolve().parent / repo.rpartition("/")[2]
    if (beside / MANIFEST_FILE).is_file():
        if belongs(beside / MANIFEST_FILE):
            return beside
        raise mismatch(manifest)
    if belongs(_download_manifest(repo, None)):
        return locate(repo)
    # An older revision of one half goes with an older revision of the other.
    with loading(repo):
        for commit in list_repo_commits(repo)[1:_COMMITS_TO_SEARCH]:
            with suppress(NotAPairError):
                if belongs(_download_manifest(repo, commit.commit_id)):
                    return locate(repo, commit.commit_id)
    raise mismatch(manifest)


def model_digest(folder: Path) -> str:
    """Return a hash of the files that decide a model's scores."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.name.endswith(_MODEL_FILES)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def public_name(model: str | Path) -> str:
    """Return a Hub id as it is, and a folder without the path that leads to it."""
    return Path(model).resolve().name if Path(model).is_dir() else str(model)
