"""Publish a release: check, stage everything, then upload one repo at a time."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi, SpaceHardware
from huggingface_hub.errors import RepositoryNotFoundError

from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.access import MAKE_A_SPACE_TOKEN, calling_hub, sign_in, space_token
from conceptx_hub.hub.repos import Release, Repo
from conceptx_hub.hub.stage import stage
from conceptx_hub.hub.upload import commit_folder

_SECRET = "HF_TOKEN"
_PAIR = ("target", "concept")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    repo: Repo
    address: str
    uploaded: bool
    private: bool


def space_hardware(name: str | None) -> SpaceHardware | None:
    names = [hardware.value for hardware in SpaceHardware]
    if name is not None and name not in names:
        raise ConceptXError(f"Unknown hardware {name!r}. Choose from: {', '.join(names)}.")
    return SpaceHardware(name) if name else None


def _existing_privacy(api: HfApi, release: Release) -> dict[str, bool]:
    """Return whether each repo is private, for those of the release's family that exist."""
    privacy = {}
    for repo in map(release.repo, release.family):
        with calling_hub(repo), suppress(RepositoryNotFoundError):
            privacy[repo.part] = bool(api.repo_info(repo.id, repo_type=repo.type).private)
    return privacy


def _token_for_space(api: HfApi, release: Release, privacy: dict[str, bool], *, may_keep: bool) -> str | None:
    """Refuse a Space that could not load its models, and return the read token to give it, if it needs one."""
    loaded, space = release.loaded_by_the_space, release.repo("space")
    if missing := [part for part in loaded if part not in privacy]:
        raise ConceptXError(
            f"The Space loads {release.repo(missing[0]).id}, which is not on the Hub. "
            f"Add {','.join(missing)} to --only."
        )
    if not any(privacy[part] for part in loaded):
        return None
    if token := space_token():
        return token
    if not privacy["space"]:
        raise ConceptXError(
            "The Space would be public, and its models are private, so it needs a token to load them. "
            f"{MAKE_A_SPACE_TOKEN} The public can then use them through the Space, unless you add --private."
        )
    with calling_hub(space):
        if may_keep and _SECRET in api.get_space_secrets(space.id):
            return None
    raise ConceptXError(f"The Space needs a token of its own to load its private models. {MAKE_A_SPACE_TOKEN}")


def _create(api: HfApi, repo: Repo, private: bool, hardware: SpaceHardware | None) -> None:
    is_space = repo.type == "space"
    api.create_repo(
        repo.id,
        repo_type=repo.type,
        private=private,
        exist_ok=True,
        space_sdk="gradio" if is_space else None,
        space_hardware=(hardware or SpaceHardware.ZERO_A10G) if is_space else None,
    )


def publish(release: Release, *, private: bool = False, hardware: SpaceHardware | None = None) -> Iterator[Outcome]:
    """Yield each repo as it is done. One that exists keeps its visibility, and its hardware unless that is named."""
    api = sign_in(release.namespace)
    existing = _existing_privacy(api, release)
    if private and (public := [repo for repo in release.repos if existing.get(repo.part) is False]):
        raise ConceptXError(
            f"{public[0].id} exists and is public. Make it private in its settings, or choose another --prefix."
        )
    privacy = dict.fromkeys(release.parts, private) | existing
    token = _token_for_space(api, release, privacy, may_keep=not private) if "space" in release.parts else None
    with TemporaryDirectory(prefix="conceptx-publish-") as staged:
        all_private = all(privacy[repo.part] for repo in release.repos)
        visible = [part for part, is_private in existing.items() if all_private or not is_private]
        stage(replace(release, on_the_hub=visible), Path(staged))
        for number, repo in enumerate(release.repos, 1):
            logger.info("Publishing %s (%d of %d)", repo.id, number, len(release.repos))
            with calling_hub(repo):
                if repo.part not in existing:
                    _create(api, repo, private, hardware)
                elif (
                    repo.type == "space" and hardware and api.get_space_runtime(repo.id).requested_hardware != hardware
                ):
                    api.request_space_hardware(repo.id, hardware)
                if repo.type == "space" and token:
                    api.add_space_secret(repo.id, _SECRET, token)
                uploaded = commit_folder(api, repo, Path(staged) / repo.name)
            if uploaded and repo.part in _PAIR and not set(_PAIR) <= set(release.parts):
                logger.warning("%s is half of a pair. If its weights are new, publish the other half too.", repo.id)
            yield Outcome(repo, repo.address(api.endpoint), uploaded, privacy[repo.part])
