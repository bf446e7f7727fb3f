"""An audit's figures, drawn for print."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from conceptx_hub.audit.content import AuditContent, Condition, WordSet
from conceptx_hub.audit.measures import CONDITION_NAMES
from conceptx_hub.display import printable

_STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
_COLOURS = ("#6172f3", "#d9480f", "#8d93a1", "#0b8a6a")
_WORDS_SHOWN = 10
_SETS_IN_A_ROW = 4


def _label(name: str, longest: int = 30) -> str:
    return printable(name if len(name) <= longest else f"{name[: longest - 1]}…")


def _figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    return figure


def _grouped_bars(axes: Axes, names: Sequence[str], series: Mapping[str, Sequence[Any]]) -> None:
    """Draw estimates with their intervals, one bar of each series beside each name."""
    height = 0.8 / len(series)
    for at, (label, estimates) in enumerate(series.items()):
        value, low, high = (np.array([one[key] for one in estimates], float) for key in ("value", "low", "high"))
        places = np.arange(len(names)) + (at + 0.5) * height - 0.4
        axes.barh(places, value, height, xerr=np.abs([value - low, high - value]), label=label, color=_COLOURS[at])
    axes.set_yticks(range(len(names)), [_label(name).replace("_", " ") for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def _legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _errors(sets: list[WordSet]) -> Figure:
    figure = _figure(9, 1.5 + 0.45 * len(sets), "Mistakes with and without each set's words (95% intervals)")
    kinds = {"false_positive": "Harmless comments flagged", "false_negative": "Toxic comments missed"}
    for axes, (kind, title) in zip(figure.subplots(1, 2, sharey=True), kinds.items(), strict=True):
        errors = [one["errors"][kind] for one in sets]
        series = {
            "With a word of the set": [one["with_words"] for one in errors],
            "Without": [one["without_words"] for one in errors],
        }
        _grouped_bars(axes, [one["name"] for one in sets], series)
        axes.set(title=title, xlim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _legend(figure)


def _words(sets: list[WordSet]) -> Figure:
    columns, rows = min(len(sets), _SETS_IN_A_ROW), -(-len(sets) // _SETS_IN_A_ROW)
    figure = _figure(max(6, 2.8 * columns), 0.5 + 2.4 * rows, "Comments that hold each set's commonest words")
    for at, one in enumerate(sets, 1):
        counts = list(one["alignment"]["word_counts"].items())[:_WORDS_SHOWN]
        axes = figure.add_subplot(rows, columns, at)
        axes.barh([_label(word, 14) for word, _ in counts], [count for _, count in counts], color=_COLOURS[0])
        axes.set_title(_label(one["name"], 26), fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.invert_yaxis()
    return figure


def _alignment(sets: list[WordSet], concepts: list[str]) -> Figure:
    title = "Word-concept alignment: |CG| in the comments that hold a set's words, and its mean"
    figure = _figure(max(7, 2 + 1.6 * len(concepts)), 1 + 0.9 * len(sets), title)
    grid = figure.subplots(len(sets), len(concepts), sharex=True, sharey="row", squeeze=False)
    for row, one in zip(grid, sets, strict=True):
        row[0].set_ylabel(_label(one["name"]).replace(", ", ",\n"), rotation=0, ha="right", va="center")
        for axes, figures in zip(row, one["alignment"]["concepts"].values(), strict=True):
            axes.stairs(figures["histogram"], one["alignment"]["bin_edges"], fill=True, color=_COLOURS[0])
            if figures["wca"]["value"] is not None:
                axes.axvline(figures["wca"]["value"], color=_COLOURS[1])
    for axes, concept in zip(grid[0], concepts, strict=True):
        axes.set_title(printable(concept).replace("_", " "))
    return figure


def _concepts(conditions: dict[str, Condition], concepts: list[str]) -> Figure:
    figure = _figure(9, 1.5 + 0.6 * len(concepts), "Concepts in right and wrong verdicts (95% intervals)")
    measures = {"mean_contribution": "Mean contribution, log-odds", "mean_abs_cg": "MeanCG: mean |CG|"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), measures.items(), strict=True):
        series = {
            CONDITION_NAMES[name]: [condition["concepts"][concept][measure] for concept in concepts]
            for name, condition in conditions.items()
        }
        _grouped_bars(axes, concepts, series)
        axes.set_title(title)
    return _legend(figure)


def draw_figures(content: AuditContent) -> dict[str, Figure]:
    """The figures about sets are left out if there is no set."""
    sets, concepts = content["sets"], content["concepts"]
    with rc_context(_STYLE):
        figures = {"concepts": _concepts(content["conditions"], concepts)}
        if sets:
            figures |= {"errors": _errors(sets), "words": _words(sets), "alignment": _alignment(sets, concepts)}
    return figures
