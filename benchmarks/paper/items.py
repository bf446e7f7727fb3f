"""The paper's tables and figures by its own numbers, and what makes each."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.paper import tables
from benchmarks.paper.results import Result


class Item(NamedTuple):
    caption: str
    source: str  # "civil_comments", "hatexplain" or "augmentation": what `make` is given first.
    make: Callable[..., Result]
    arguments: tuple[Any, ...] = ()


def _prompt(_: object, function: str) -> Result:
    return Result({}, f"This is a prompt. Ours is in {function}.")


def _set_figures(dataset: str, histograms: tuple[int, ...], clouds: tuple[int, ...]) -> dict[str, Item]:
    kinds = {"alignment": ("Histograms of word-concept alignment", histograms), "words": ("Commonest words", clouds)}
    where = " on HateXplain" if dataset == "hatexplain" else ""
    return {
        f"figure-{figure}": Item(f"{caption}, set {number}{where}", dataset, tables.set_figure, (number, kind))
        for kind, (caption, figures) in kinds.items()
        for number, figure in enumerate(figures, 1)
    }


_CIVIL, _HATE, _ADDED = "civil_comments", "hatexplain", "augmentation"
_ASKING, _WRITING = "conceptx_hub/audit/discovery.py", "conceptx_hub/adapting/repair/generation.py"
_MATRICES = {10: "identity_attack", 11: "insult", 12: "obscene", 13: "sexual_explicit", 14: "threat"}
_ITEMS = {
    "table-1": Item("Rows in each split", _CIVIL, tables.splits),
    "table-2": Item("Training rows with each label", _CIVIL, tables.labels),
    "table-3": Item("The target's right and wrong verdicts", _CIVIL, tables.confusion, ("toxicity",)),
    "table-4": Item("Loss, accuracy and F1 of both models", _CIVIL, tables.models),
    "table-5": Item("How well each concept is found", _CIVIL, tables.concepts),
    "table-6": Item("Mean CG and CAV in right and wrong verdicts", _CIVIL, tables.gradients, (("CG", "CAV"),)),
    "table-7": Item("The lexicon sets, and how many sentences hold them", _CIVIL, tables.lexicon_sets),
    "table-8": Item("F1 on Surge, without and with the added toxic sentences", _ADDED, tables.surge_f1),
    "table-9": Item("Verdicts on Surge, without and with those sentences", _ADDED, tables.surge_confusion),
    **{
        f"table-{number}": Item(f"Right and wrong calls for {name}", _CIVIL, tables.confusion, (name,))
        for number, name in _MATRICES.items()
    },
    "table-15": Item("A sample of the added sentences", _ADDED, tables.added_sentences),
    "table-16": Item("Five-fold F1, without and with the added sentences", _ADDED, tables.folds),
    "table-17": Item("Mean CG in right and wrong verdicts on HateXplain", _HATE, tables.gradients, (("CG",),)),
    "table-18": Item("The lexicon sets on HateXplain", _HATE, tables.lexicon_sets),
    "table-19": Item("The comments with the highest CG for each concept", _CIVIL, tables.highest_gradients),
    "figure-1": Item("Asking an LLM which words caused a mistake", _CIVIL, _prompt, (f"blame_by_llm, {_ASKING}",)),
    "figure-2": Item("Asking an LLM to group the words", _CIVIL, _prompt, (f"group_by_llm, {_ASKING}",)),
    "figure-3": Item("Asking an LLM for sentences to add", _CIVIL, _prompt, (f"generate, {_WRITING}",)),
    **_set_figures(_CIVIL, (4, 6, 7, 8, 9), (5, 10, 11, 12, 13)),
    **_set_figures(_HATE, (14, 15, 16), (17, 18, 19)),
}
ITEMS = dict(sorted(_ITEMS.items(), key=lambda pair: (pair[0].startswith("figure"), int(pair[0].split("-")[1])))) | {
    "section-5-linear": Item("The concept model against logistic regression", _CIVIL, tables.against_linear),
    "section-5-joint": Item("Independent against joint CG", _CIVIL, tables.against_joint),
}
