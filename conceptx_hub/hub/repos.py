"""The repos: their names, and what is asked of one publish."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from conceptx_hub.errors import ConceptXError

DEFAULT_PREFIX = "conceptx"
MODELS = ("concept", "target", "onnx")
SMALL_MODEL = "small"
DATASETS = ("genderbias", "sst2", "augmented")
# In the order of upload. A target finds its concept model in that repo's history, so with the concept model going
# first, the target's id loads at every moment of an update.
PARTS = (*MODELS, SMALL_MODEL, *DATASETS, "space")

_NAME = re.compile(r"(?!.*(--|\.\.))[A-Za-z0-9]([\w.-]{0,78}[A-Za-z0-9])?", re.ASCII)


@dataclass(frozen=True)
class Repo:
    part: str
    namespace: str
    name: str

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def type(self) -> str:
        return "model" if self.part in (*MODELS, SMALL_MODEL) else "dataset" if self.part in DATASETS else "space"

    def address(self, site: str = "https://huggingface.co") -> str:
        return f"{site}/{self.id}" if self.type == "model" else f"{site}/{self.type}s/{self.id}"


@dataclass(frozen=True)
class Release:
    """What to publish, and under which names. None means the starter pair, or the Hub's copy of public data."""

    namespace: str
    prefix: str = DEFAULT_PREFIX
    parts: Sequence[str] = PARTS
    model: str | None = None
    license: str | None = None
    sst2: str | None = None
    civil_comments: str | None = None

    def __post_init__(self) -> None:
        for option, name in (("--namespace", self.namespace), ("--prefix", self.prefix)):
            if not _NAME.fullmatch(name):
                raise ConceptXError(
                    f"{option} {name!r} is not a name that the Hub takes: "
                    "use up to 80 letters and digits, with single '-', '_' or '.' between them."
                )
        if unknown := [part for part in self.parts if part not in PARTS]:
            raise ConceptXError(f"Unknown repo {unknown[0]!r} in --only. Choose from: {', '.join(PARTS)}.")
        if SMALL_MODEL in self.parts and self.model is not None and self.parts != PARTS:
            raise ConceptXError("The small repo goes with the starter pair, so publish it without --model.")

    def repo(self, part: str) -> Repo:
        return Repo(part, self.namespace, f"{self.prefix}-{part}")

    @property
    def family(self) -> list[str]:
        """The parts that link to each other. The small model is distilled from the starter, and goes with it alone."""
        return [part for part in PARTS if part != SMALL_MODEL or self.model is None]

    @property
    def repos(self) -> list[Repo]:
        """The chosen repos, in the order of upload."""
        return [self.repo(part) for part in self.family if part in self.parts]
