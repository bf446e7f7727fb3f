"""The TOML file that says which datasets to train on, and how."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.ratings import KINDS
from conceptx_hub.modelling.training.recipes import DEFAULT_BASE, Count, Settings, Share
from conceptx_hub.modelling.training.rows import VALIDATION_ROWS
from conceptx_hub.toxicity.manifest import SWEARING

VERDICT = "toxicity"
_MOST_LINES = 255
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")

Weight = Annotated[float, Field(ge=0, le=1000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Feed(_Section):
    """Where one output's labels come from. With `values`, a cell that is not listed is unknown."""

    column: str | None = None
    values: dict[str, Share] | None = None
    always: Share | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.column is None) == (self.always is None):
            raise ValueError("give a column, or a number from 0 to 1")
        return self


def _spelled_out(feed: object) -> object:
    if isinstance(feed, str):
        return {"column": feed}
    return {"always": feed} if isinstance(feed, int | float) else feed


class Dataset(_Section):
    path: str
    outputs: dict[str, Annotated[Feed, BeforeValidator(_spelled_out)]] = {}
    rating: str | None = None
    own_line: bool = False
    text: str | None = None
    weight: Weight = 1.0
    harmless_weight: Weight | None = None
    false_alarm_weight: Weight | None = None
    sentence: re.Pattern[str] | None = None
    longest: Count | None = None
    sets_scale: bool = False
    sets_threshold: bool = False
    validates: bool = True
    taught: bool = True
    distilled_weight: Weight | None = None
    foreign: bool = False
    frames: str | None = None
    frames_per_row: Count = 1
    name: str | None = None
    credit: str | None = None
    licence: str | None = None
    url: str | None = None

    @property
    def gives_validation(self) -> bool:
        """Only labels on the model's own scale can choose its thresholds."""
        return self.validates and not self.own_line and bool(self.outputs or self.rating)

    @model_validator(mode="after")
    def _has_one_kind_of_text_and_label(self) -> Self:
        if self.rating and self.outputs:
            raise ValueError("give `rating` or `outputs`, not both")
        if self.sentence and self.frames:
            raise ValueError("give `sentence` or `frames`, not both")
        return self


class RecipeFile(_Section):
    format_version: Literal[1] = 1
    base: str = DEFAULT_BASE
    concepts: Annotated[list[str], Field(min_length=1)]
    toxic_concepts: list[str] = []
    flagging_concepts: list[str] = []
    swearing: Literal["allow", "flag"] = "flag"
    validation_rows: Count = VALIDATION_ROWS
    ratings: str | None = None
    rated_weight: Weight = 1.0
    held_out: list[str] = []
    settings: Settings = Settings()
    dataset: Annotated[list[Dataset], Field(min_length=1)]

    @property
    def outputs(self) -> list[str]:
        return [VERDICT, *self.concepts]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError(f"concepts must differ from each other and from '{VERDICT}'")
        fed = {name for dataset in self.dataset for name in dataset.outputs}
        named = {*self.toxic_concepts, *self.flagging_concepts, *self.settings.concept_thresholds}
        if unknown := (fed - {VERDICT} | named) - set(self.concepts):
            raise ValueError(f"'{min(unknown)}' is not among the concepts: {', '.join(self.concepts)}")
        if self.swearing == "allow" and SWEARING not in self.concepts:
            raise ValueError(f"to allow swearing, '{SWEARING}' must be among the concepts")
        if sum(dataset.own_line for dataset in self.dataset) > _MOST_LINES:
            raise ValueError(f"at most {_MOST_LINES} datasets may have `own_line`")
        if self.ratings or any(dataset.rating for dataset in self.dataset):
            fed |= {VERDICT, *KINDS.values()}
        if unfed := set(self.outputs) - fed:
            raise ValueError(f"no dataset feeds '{min(unfed)}'")
        return self


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConceptXError(f"Cannot read the recipe '{path}' as TOML in UTF-8: {error}") from error


def _extended(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    """Let a recipe change its parent's keys and settings, and add to its datasets."""
    merged = parent | child
    if isinstance(parent.get("settings"), dict) and isinstance(child.get("settings"), dict):
        merged["settings"] = parent["settings"] | child["settings"]
    if isinstance(parent.get("dataset"), list) and isinstance(child.get("dataset"), list):
        merged["dataset"] = child["dataset"] + parent["dataset"]  # Its own first, as an error numbers them.
    return merged


def read_recipe_file(path: Path) -> tuple[RecipeFile, list[Path]]:
    """Return a recipe, with the folders that its paths may start from."""
    content, chain = _read_toml(path), [path]
    while extends := content.pop("extends", None):
        parent = chain[-1].parent / str(extends)
        if parent.resolve() in map(Path.resolve, chain):
            raise ConceptXError(f"'{parent.name}' extends itself, directly or through another recipe.")
        content = _extended(_read_toml(parent), content)
        chain.append(parent)
    folders = [one.parent for one in chain]
    try:
        return RecipeFile.model_validate(content), folders
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
        message = "unknown key" if problem["type"] in _UNKNOWN_KEY else problem["msg"]
        raise ConceptXError(f"'{path.name}'{place and ', '}{place}: {message.removeprefix('Value error, ')}.") from None
