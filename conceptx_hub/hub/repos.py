"""The repos: their names, and what is asked of one publish."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from conceptx_hub.errors import ConceptXError
from conceptx_hub.source import Source

DEFAULT_PREFIX = "conceptx"
MODELS = ("concept", "target", "onnx")
MULTILINGUAL_MODEL = "multilingual"
PACKAGED = ("small", MULTILINGUAL_MODEL)  # Published as they ship.
DATASETS = ("genderbias", "sst2", "augmented")
# In the order of upload. A target finds its concept model in that repo's history, so with the concept model going
# first, the target's id loads at every moment of an update.
PARTS = (*MODELS, *PACKAGED, *DATASETS, "space")

_NAME = re.compile(r"(?!.*(--|\.\.))[A-Za-z0-9]([\w.-]{0,78}[A-Za-z0-9])?", re.ASCII)
# The Hub checks a card's licence only on its server, after the repo is created.
_LICENCES = """
afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0
cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0
cdla-sharing-1.0 creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gemma
gfdl gpl gpl-2.0 gpl-3.0 intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3
llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other pddl postgresql unknown
unlicense wtfpl zlib
"""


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
        return "model" if self.part in (*MODELS, *PACKAGED) else "dataset" if self.part in DATASETS else "space"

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
    code: Source = field(default_factory=Source)
    on_the_hub: Sequence[str] = ()  # The parts that its visitors can open there. A dry run does not look.

    def __post_init__(self) -> None:
        for option, name in (("--namespace", self.namespace), ("--prefix", self.prefix)):
            if not _NAME.fullmatch(name):
                raise ConceptXError(
                    f"{option} {name!r} is not a name that the Hub takes: "
                    "use up to 80 letters and digits, with single '-', '_' or '.' between them."
                )
        if unknown := [part for part in self.parts if part not in PARTS]:
            raise ConceptXError(f"Unknown repo {unknown[0]!r} in --only. Choose from: {', '.join(PARTS)}.")
        packaged = [part for part in self.parts if part in PACKAGED]
        if packaged and self.model is not None and self.parts != PARTS:
            raise ConceptXError(f"The {packaged[0]} repo goes with the starter pair, so publish it without --model.")

    def source_of(self, dataset: str) -> str | None:
        return {"sst2": self.sst2, "augmented": self.civil_comments}.get(dataset)

    def repo(self, part: str) -> Repo:
        return Repo(part, self.namespace, f"{self.prefix}-{part}")

    @property
    def family(self) -> list[str]:
        """The parts that belong together. The packaged models go with the starter alone."""
        return [part for part in PARTS if part not in PACKAGED or self.model is None]

    @property
    def linked(self) -> list[str]:
        """The parts that a card may link to, because they will be there."""
        return [part for part in self.family if part in (*self.parts, *self.on_the_hub)]

    @property
    def loaded_by_the_space(self) -> list[str]:
        return ["target", "concept", *(repo.part for repo in self.repos if repo.part == MULTILINGUAL_MODEL)]

    @property
    def repos(self) -> list[Repo]:
        """The chosen repos, in the order of upload."""
        return [self.repo(part) for part in self.family if part in self.parts]


def hub_licence(name: str) -> str:
    """Return a licence as the Hub spells it, so that `Apache 2.0` is `apache-2.0`."""
    spelled, known = "-".join(name.lower().split()), _LICENCES.split()
    if spelled in known:
        return spelled
    close = get_close_matches(spelled, known) or ["mit", "apache-2.0", "cc-by-4.0"]
    raise ConceptXError(f"--license {name!r} is not an id that the Hub takes. Try {', '.join(close)}, or other.")
