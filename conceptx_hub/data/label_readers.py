"""Collect a column's labels, check them against the user's rule, and name a remedy where they do not fit."""

import logging
import math
import shlex
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conceptx_hub.data.label_rule import NOT_BLANK, NOTHING, LabelRule, distinct
from conceptx_hub.data.label_values import (
    is_among,
    is_missing,
    items_of,
    join_values,
    label_or_none,
    meaning_of,
    parse_label,
    rating_of,
    ratings_in,
    seemingly_unrated,
    written,
)
from conceptx_hub.data.tables import Table
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError

_VALUES_TO_LIST = 12
_MOST_CODES = 3  # Surveys have a few negative codes, such as -1 and -99, for kinds of missing answer.


class LabelReader:
    """Reads the toxicity labels, each spelling once. None stands for a row that is skipped."""

    def __init__(self, table: Table, column: str, labels: Sequence[str | None]) -> None:
        self.table, self.column, self.labels = table, column, labels
        self.counts = Counter(label for label in labels if label is not None)

    def read(self, given: LabelRule) -> tuple[NDArray[np.float64], str]:
        """Return each row's label, NaN for none, and the rule that was used as a sentence."""
        counts = self.counts
        rule, read = self._fitting_rule(given), {}
        for label in counts:
            with suppress(ValueError):
                read[label] = rule.read(label)
        if unknown := [label for label in counts if label not in read]:
            raise ConceptXError(
                f"'{self.table.name}', data row {self.labels.index(unknown[0]) + 1}: "
                f"{unknown[0][:40]!r} in column '{self.column}' is not a label. The column holds {_listed(counts)}. "
                + _remedy(rule, counts, unknown)
            )
        self._check_doubtful(rule, read)
        self.table.note(sentence := rule.sentence(read))
        return np.array([math.nan if label is None else read[label] for label in self.labels]), sentence

    def _fitting_rule(self, rule: LabelRule) -> LabelRule:
        """Drop toxic values that are all absent, as one command may read files with different labels."""
        toxic, counts = rule.toxic, self.counts
        labels = [one for label in counts for one in (label, *(items_of(label) or ()))] if toxic else []
        held = {*map(meaning_of, labels), *map(rating_of, labels)}
        absent = [value for meaning, value in toxic.items() if meaning not in held and meaning != meaning_of(NOTHING)]
        if absent:
            self.table.note(f"No row has the label {' or '.join(map(repr, absent))}.", logging.WARNING)
        if len(absent) < len(toxic) or not toxic:
            return rule
        if any(label_or_none(value) == 0 for value in absent):  # The usual meanings would be the very opposite.
            raise self._refusal(f"Name those that mean toxic, or give --toxic-values {NOTHING}.")
        return replace(rule, toxic={})

    def _check_doubtful(self, rule: LabelRule, read: dict[str, float]) -> None:
        """Speak up wherever rows would be harmless, or lost, without the user having meant it."""
        rated = [label for label, value in read.items() if label and not math.isnan(value)]
        doubted = [label for label in seemingly_unrated(rated) if read[label] == 0 or rule.cutoff is not None]
        if rule.cutoff is not None:
            if doubted:
                raise self._refusal(f"{_leave_out(doubted)} If not, use --toxic-values in place of --cutoff.")
            negative = distinct(one for one in rated if not read[one] and one.startswith("-"))
            if 0 < len(negative) <= _MOST_CODES:
                self.table.note(f"Negative ratings count as harmless. {_leave_out(negative)}", logging.WARNING)
            self._check_cutoff(rule.cutoff, {label: read[label] for label in rated})
        elif doubted:
            listed = _listed(Counter({label: self.counts[label] for label in doubted}))
            self.table.note(f"Counted as harmless: {listed}. {_leave_out(doubted)}", logging.WARNING)
        if rated and math.isnan(read.get("", 0)) and all(read[label] == 1 for label in rated):
            advice = f"If an empty cell means harmless, add --unrated {NOT_BLANK}."
            self.table.note(f"Every label is toxic or empty. {advice}", logging.WARNING)

    def _check_cutoff(self, cutoff: float, read: dict[str, float]) -> None:
        """Refuse a cut-off that was meant for another scale."""
        sides, ratings = set(read.values()), {rating for label in read for rating in ratings_in(label) or ()}
        if sides == {0}:
            remedy = f"Give a lower --cutoff or, if none is toxic, --toxic-values {NOTHING} in its place."
            raise self._refusal(f"No rating reaches {cutoff:g}. {remedy}")
        if sides == {1} and cutoff <= 1 < max(ratings, default=0):
            raise self._refusal(f"Every rating reaches {cutoff:g}. Give a higher --cutoff.")

    def _refusal(self, remedy: str) -> ConceptXError:
        return ConceptXError(f"'{self.table.name}': the column '{self.column}' holds {_listed(self.counts)}. {remedy}")


def _listed(counts: Counter[str]) -> str:
    labels = distinct(label for label, _ in counts.most_common() if not is_missing(label))
    rows: Counter[float | str] = Counter()
    for label, count in counts.items():
        rows[meaning_of(label)] += count
    shown = (f"{label[:30]!r} ({counted(rows[meaning_of(label)])})" for label in labels[:_VALUES_TO_LIST])
    return (", ".join(shown) or "no label") + " and more" * (len(labels) > _VALUES_TO_LIST)


def _typed(labels: Iterable[str]) -> str:
    # The message is one line, and labels are compared without their spaces.
    return shlex.quote(join_values(" ".join(label.split()) for label in distinct(labels)))


def _leave_out(labels: list[str]) -> str:
    return (
        f"If {'these mean' if labels[1:] else f'{labels[0][:30]!r} means'} no verdict, add --unrated {_typed(labels)}."
    )


def _remedy(rule: LabelRule, counts: Counter[str], unknown: list[str]) -> str:
    present = [label for label in counts if not is_missing(label) and not is_among(label, rule.unrated)]
    words = [label for label in unknown if items_of(label) is None and isinstance(rating_of(label), str)]
    rare = 2 * sum(map(counts.__getitem__, words)) < sum(map(counts.__getitem__, present))
    few = len(words) <= _VALUES_TO_LIST and all(len(word) <= 30 and word.isprintable() for word in words)
    strays = distinct([*(one for one in seemingly_unrated(present) if len(one) <= 30), *words * (rare and few)])
    left_out = set(map(meaning_of, strays))
    rest = [label for label in present if meaning_of(label) not in left_out]
    first = f"{_leave_out(strays)} " if strays else ""
    name = "name the labels that mean toxic with --toxic-values" + " in place of --cutoff" * (rule.cutoff is not None)
    if left_out.issuperset(map(meaning_of, unknown)):
        return f"{first}If not, {name}."
    if rule.cutoff is None and all(ratings_in(label) is not None for label in rest):
        mean = " (a list counts as its mean)" * any(items_of(label) for label in rest)
        return f"{first}Give the lowest rating that is toxic with --cutoff{mean}, or {name}."
    if any(items_of(label) is not None for label in rest):
        return f"{first}N{name[1:]}: a list is toxic if it holds one."
    marks = f" If an empty cell means harmless, add --unrated {NOT_BLANK}." * ("" in counts and len(rest) == 1)
    return f"{first}N{name[1:]}, or give --toxic-values {NOTHING}.{marks}"


class ConceptReader:
    """Collects a concept's labels, at 8 bytes a row, as every column of a table may be tried for one."""

    def __init__(self, table: Table, column: str, rule: LabelRule) -> None:
        self.table, self.column, self._unrated = table, column, rule.unrated
        self._labels = array("d")
        self.first_unknown: tuple[int, str] | None = None

    def add(self, cell: Any) -> None:
        try:
            self._labels.append(parse_label(cell))
        except ValueError:
            self._labels.append(math.nan)
            if not self.first_unknown and meaning_of(cell) not in self._unrated:
                self.first_unknown = (len(self._labels), written(cell))

    def values(self) -> NDArray[np.float64]:
        """Return the label of each cell that was added, NaN for none."""
        if self.first_unknown:
            number, cell = self.first_unknown
            raise ConceptXError(
                f"'{self.table.name}', data row {number}: {cell[:40]!r} in column '{self.column}' is not a label. "
                "A concept takes 0 and 1, fractions, or true and false. Name a value that means no verdict with "
                "--unrated, or rename the column to leave it out."
            )
        return np.array(self._labels)
