"""What a user says that labels mean, and the same in a sentence."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from statistics import fmean

from conceptx_hub.data.label_values import (
    Meaning,
    ToxicValues,
    is_among,
    is_missing,
    items_of,
    meaning_of,
    parse_label,
    rating_of,
    split_values,
)
from conceptx_hub.display import in_a_list
from conceptx_hub.errors import ConceptXError

NOTHING = "none-of-them"  # As the toxic value: no label of this file is toxic.
NOT_BLANK = "not-blank"  # Among the unrated values: an empty cell is a verdict, and means harmless.
_VALUES_TO_NAME = 8


@dataclass(frozen=True)
class LabelRule:
    """With no `toxic` values and no `cutoff`, labels have their usual meanings."""

    toxic: Mapping[Meaning, str] = field(default_factory=dict)
    cutoff: float | None = None
    unrated: Mapping[Meaning, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, toxic_values: ToxicValues = None, cutoff: float | None = None, unrated: ToxicValues = None
    ) -> "LabelRule":
        toxic, left_out = ({meaning_of(one): one for one in split_values(given)} for given in (toxic_values, unrated))
        if cutoff is not None and not (isinstance(cutoff, Real) and math.isfinite(cutoff)):
            raise ConceptXError(f"--cutoff is the lowest rating that is toxic, so it must be a number, not {cutoff!r}.")
        if toxic and cutoff is not None:
            raise ConceptXError("Give --cutoff for ratings, or --toxic-values to name labels, not both.")
        if both := [value for meaning, value in toxic.items() if meaning in left_out]:
            raise ConceptXError(f"{both[0]!r} cannot be in both --toxic-values and --unrated.")
        return cls(toxic, cutoff, left_out)

    @property
    def blank_is_harmless(self) -> bool:
        return meaning_of(NOT_BLANK) in self.unrated

    def read(self, label: str) -> float:
        """Return a label as a fraction from 0 to 1, or NaN for none. Raises ValueError if the rule does not say."""
        if not label and self.blank_is_harmless:
            return 0.0
        items = items_of(label)
        if any(is_among(one, self.toxic) for one in (label, *(items or ()))):
            return 1.0
        parts = [label] if items is None else items
        rated = [one for one in parts if not is_among(one, self.unrated) and not is_missing(one)]
        if is_among(label, self.unrated) or (not rated and (parts or self.cutoff is not None)):
            return math.nan
        if self.toxic:
            return 0.0
        if self.cutoff is not None:
            return float(round(fmean(_rating(one, self.cutoff) for one in rated), 12) >= self.cutoff)
        if len(parts) != 1:  # Raters' votes, classes and tags all look alike.
            raise ValueError(label)
        return parse_label(rated[0])

    def sentence(self, read: Mapping[str, float]) -> str:
        """Say how a column was read, given what each of its labels became."""
        lists = any(items_of(label) is not None for label in read)
        toxic, harmless = ([label for label, value in read.items() if value == side] for side in (1, 0))
        unrated = [label for label, value in read.items() if math.isnan(value)]
        if self.cutoff is not None:
            clauses = [f"a {'mean ' * lists}rating of {self.cutoff:g} or more is toxic"]
        elif any(0 < value < 1 for value in read.values()):
            clauses = ["a label above 0.5 is toxic"]
        elif self.toxic and lists:
            named = in_a_list(map(_shown, self.toxic.values()), "or")
            clauses = [f"a list that holds {named} is toxic", "any other list is harmless"]
        else:
            clauses = [_are(toxic, "toxic") or "no label is toxic", _are([one for one in harmless if one], "harmless")]
        clauses += [_are([""] * ("" in harmless), "harmless"), _are(unrated, "unrated")]
        text = "; ".join(filter(None, clauses))
        return f"{text[0].upper()}{text[1:]}."


def _rating(label: str, cutoff: float) -> float:
    if isinstance(number := rating_of(label), float):
        return number
    if not 0 < cutoff <= 1:  # "Yes" is 1, which is low on any longer scale.
        raise ValueError(label)
    return parse_label(label)


def _shown(label: str) -> str:
    short = label[:30] + "…" * (len(label) > 30)
    return "an empty cell" if not label else short if isinstance(meaning_of(label), float) else f"“{short}”"


def distinct(labels: Iterable[str]) -> list[str]:
    """Return the first spelling of each label."""
    first: dict[Meaning | None, str] = {}
    for label in labels:
        first.setdefault(meaning_of(label) if label else None, label)
    return list(first.values())


def _are(labels: Sequence[str], what: str) -> str:
    if not (found := distinct(labels)):
        return ""
    more = [f"{len(found) - _VALUES_TO_NAME:,} more"] * (len(found) > _VALUES_TO_NAME)
    return f"{in_a_list([*map(_shown, found[:_VALUES_TO_NAME]), *more])} {'are' if found[1:] else 'is'} {what}"
