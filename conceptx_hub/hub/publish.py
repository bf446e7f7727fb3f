"""Publish a release: check, stage everything, then upload one repo at a time."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi, SpaceHardware

from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.access import calling_hub, sign_in
from conceptx_hub.hub.repos import Release, Repo
from conceptx_hub.hub.stage import stage
from conceptx_hub.hub.upload import commit_folder, find_repo

SPACE_TOKEN_VARIABLE = "CONCEPTX_SPACE_TOKEN"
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
    """Return whether each repo is private, for those that exist and that this release writes or needs."""
    privacy = {}
    loaded = release.loaded_by_the_space if "space" in release.parts else []
    for part in dict.fromkeys([*(repo.part for repo in release.repos), *loaded]):
        with calling_hub(release.repo(part)):
            if info := find_repo(api, release.repo(part)):
                privacy[part] = bool(info.private)
    return privacy


def _space_needs_token(release: Release, privacy: dict[str, bool]) -> bool:
    """Refuse a Space that could not load its models, and say whether it needs a token to."""
    loaded = release.loaded_by_the_space
    if missing := [part for part in loaded if part not in privacy]:
        raise ConceptXError(
            f"The Space loads {release.repo(missing[0]).id}, which is not on the Hub. "
            f"Add {','.join(missing)} to --only."
        )
    needs_token = any(privacy[part] for part in loaded)
    if needs_token and not privacy["space"] and not os.environ.get(SPACE_TOKEN_VARIABLE):
        raise ConceptXError(
            f"The Space would be public, and its models are private. Add --private, or set {SPACE_TOKEN_VARIABLE} "
            "to a read token to let the public use them through the Space."
        )
    return needs_token


def _give_token(api: HfApi, space: Repo) -> None:
    if own := os.environ.get(SPACE_TOKEN_VARIABLE):
        api.add_space_secret(space.id, "HF_TOKEN", own)
    elif "HF_TOKEN" not in api.get_space_secrets(space.id):
        api.add_space_secret(space.id, "HF_TOKEN", str(api.token))
        logger.warning(
            "Your token is now the secret HF_TOKEN of %s, so that it can load its private models. "
            "To give it a read token instead, set %s and publish again.",
            space.id,
            SPACE_TOKEN_VARIABLE,
        )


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
    needs_token = "space" in release.parts and _space_needs_token(release, privacy)
    with TemporaryDirectory(prefix="conceptx-publish-") as staged:
        stage(release, Path(staged))
        for number, repo in enumerate(release.repos, 1):
            logger.info("Publishing %s (%d of %d)", repo.id, number, len(release.repos))
            with calling_hub(repo):
                if repo.part not in existing:
                    _create(api, repo, private, hardware)
                elif (
                    repo.type == "space" and hardware and api.get_space_runtime(repo.id).requested_hardware != hardware
                ):
                    api.request_space_hardware(repo.id, hardware)
                if repo.type == "space" and needs_token:
                    _give_token(api, repo)
                uploaded = commit_folder(api, repo, Path(staged) / repo.name)
            if uploaded and repo.part in _PAIR and not set(_PAIR) <= set(release.parts):
                logger.warning("%s is half of a pair. If its weights are new, publish the other half too.", repo.id)
            yield Outcome(repo, repo.address(api.endpoint), uploaded, privacy[repo.part])
