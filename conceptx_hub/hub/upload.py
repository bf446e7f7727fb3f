"""Bring one repo on the Hub up to date with its staged folder, in one commit or none."""

import hashlib
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile

from conceptx_hub import __version__
from conceptx_hub.hub.repos import Repo

# An old module or split left in these would be loaded. Any other file that the owner added stays.
_MIRRORED_FOLDERS = ("conceptx_hub/", "data/")


def _same_content(path: Path, remote: RepoFile) -> bool:
    size = path.stat().st_size
    if size != remote.size:
        return False
    digest = hashlib.sha256() if remote.lfs else hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    with path.open("rb") as file:
        hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest() == (remote.lfs.sha256 if remote.lfs else remote.blob_id)


def commit_folder(api: HfApi, repo: Repo, folder: Path) -> bool:
    """Commit what differs from an existing repo, and return whether anything did."""
    head = api.repo_info(repo.id, repo_type=repo.type).sha
    tree = api.list_repo_tree(repo.id, repo_type=repo.type, revision=head, recursive=True)
    remote = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
    staged = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    # The client skips unchanged files too, but only after it has sent the large ones through Xet.
    changes: list[CommitOperationAdd | CommitOperationDelete] = [
        CommitOperationAdd(name, path)
        for name, path in staged.items()
        if name not in remote or not _same_content(path, remote[name])
    ]
    changes += [
        CommitOperationDelete(name) for name in remote if name.startswith(_MIRRORED_FOLDERS) and name not in staged
    ]
    if not changes:
        return False
    message = f"Publish with conceptx {__version__}"
    return (
        api.create_commit(repo.id, changes, repo_type=repo.type, commit_message=message, parent_commit=head).oid != head
    )
