"""An audit's figures, drawn for print."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from conceptx_hub.audit.agreement import distrusted_concepts, shown_concepts
from conceptx_hub.audit.bias import AUC_NAMES
from conceptx_hub.audit.content import AuditContent, Condition, GroupFigures, WordSet
from conceptx_hub.audit.measures import CONDITION_NAMES
from conceptx_hub.display import printable

_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
_PAGE_WIDTH, _PAGE_HEIGHT = 6.3, 8.5  # Inches: the text of a two-column paper, with room for a caption.
_COLOURS = ("#6172f3", "#d9480f", "#8d93a1", "#0b8a6a")
_WORDS_SHOWN = 10
_SETS_IN_A_ROW = 3
_GROUPS_SHOWN = 20
_KINDS = {"false_positive": "Harmless comments flagged", "false_negative": "Toxic comments missed"}


def _label(name: str, longest: int = 30) -> str:
    return printable(name if len(name) <= longest else f"{name[: longest - 1]}…")


def _wrapped(title: str) -> str:
    return "\n(".join(_label(part, 20) for part in title.rsplit(" (", 1))


def _with_reach(estimates: Sequence[Mapping[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = (np.array([one[key] for one in estimates], float) for key in ("value", "low", "high"))
    return value, np.abs([value - low, high - value])


def _figure(height: float, title: str) -> Figure:
    figure = Figure((_PAGE_WIDTH, min(height, _PAGE_HEIGHT)))
    figure.set_layout_engine("constrained", wspace=0.05)
    figure.suptitle(title, fontweight="bold", fontsize=9)
    return figure


def _grouped_bars(axes: Axes, names: Sequence[str], series: Mapping[str, Sequence[Any]]) -> None:
    """Draw estimates with their intervals, one bar of each series beside each name."""
    height = 0.8 / len(series)
    for at, (label, estimates) in enumerate(series.items()):
        value, reach = _with_reach(estimates)
        places = np.arange(len(names)) + (at + 0.5) * height - 0.4
        axes.barh(places, value, height, xerr=reach, label=label, color=_COLOURS[at], error_kw={"lw": 0.7})
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _legend(figure: Figure) -> Figure:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False, columnspacing=1
    )
    return figure


def _rates(title: str, entries: Sequence[Any], sides: Mapping[str, str]) -> Figure:
    """Draw both kinds of mistake for each set or group. `sides` names the rates to compare."""
    figure = _figure(1.2 + 0.3 * len(entries), f"{title} (95% intervals)")
    for axes, (kind, heading) in zip(figure.subplots(1, 2, sharey=True), _KINDS.items(), strict=True):
        errors = [one["errors"][kind] for one in entries]
        series = {label: [_unless_few(one, one[side]) for one in errors] for side, label in sides.items()}
        _grouped_bars(axes, [_label(one["name"]) for one in entries], series)
        axes.set(title=heading, xlim=(0, 1), xticks=[0, 0.25, 0.5, 0.75, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        _mark_few(axes, errors)
    return _legend(figure)


def _unless_few(measure: Mapping[str, Any], estimate: Mapping[str, Any]) -> Mapping[str, Any]:
    return dict.fromkeys(estimate) if measure.get("too_few") else estimate


def _mark_few(axes: Axes, measures: Sequence[Mapping[str, Any]]) -> None:
    for at in (at for at, one in enumerate(measures) if one.get("too_few")):
        axes.text(0.03, at, "too few", color=_COLOURS[2], va="center", transform=axes.get_yaxis_transform())


def _aucs(groups: list[GroupFigures]) -> Figure:
    figure = _figure(0.9 + 0.22 * len(groups), "Bias AUCs of each group (95% intervals)")
    for axes, (key, title) in zip(figure.subplots(1, 3, sharex=True, sharey=True), AUC_NAMES.items(), strict=True):
        aucs = [one["aucs"][key] for one in groups]
        value, reach = _with_reach([_unless_few(one, one) for one in aucs])
        axes.errorbar(value, range(len(groups)), xerr=reach, fmt="o", ms=3, lw=0.7, color=_COLOURS[0])
        axes.set_yticks(range(len(groups)), [_label(one["name"]) for one in groups])
        axes.set(title=title, ylim=(len(groups) - 0.5, -0.5))
        _mark_few(axes, aucs)
    axes.set_xlim(min(0.5, axes.get_xlim()[0]), 1.01)
    return figure


def _words(sets: list[WordSet]) -> Figure:
    columns, rows = min(len(sets), _SETS_IN_A_ROW), -(-len(sets) // _SETS_IN_A_ROW)
    figure = _figure(0.4 + 1.8 * rows, "Comments that hold each set's commonest words")
    for at, one in enumerate(sets, 1):
        counts = list(one["alignment"]["word_counts"].items())[:_WORDS_SHOWN]
        axes = figure.add_subplot(rows, columns, at)
        axes.barh([_label(word, 14) for word, _ in counts], [count for _, count in counts], color=_COLOURS[0])
        axes.set_title(_label(one["name"]), loc="right", fontweight="bold", fontsize=7)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.invert_yaxis()
    return figure


def _alignment(sets: list[WordSet], titles: dict[str, str], distrusted: list[str]) -> Figure:
    figure = _figure(1 + 0.6 * len(sets), "Word-concept alignment: each set's comments by |CG|, and its mean")
    grid = figure.subplots(len(sets), len(titles), sharex=True, sharey="row", squeeze=False)
    for row, one in zip(grid, sets, strict=True):
        row[0].set_ylabel(_label(one["name"]).replace(", ", ",\n"), rotation=0, ha="right", va="center")
        row[0].yaxis.set_major_locator(MaxNLocator(2, integer=True))
        for axes, concept in zip(row, titles, strict=True):
            figures, colour = one["alignment"]["concepts"][concept], _COLOURS[2 if concept in distrusted else 0]
            axes.stairs(figures["histogram"], one["alignment"]["bin_edges"], fill=True, color=colour)
            if figures["wca"]["value"] is not None:
                axes.axvline(figures["wca"]["value"], color=_COLOURS[1], lw=1)
    for axes, title in zip(grid[0], titles.values(), strict=True):
        axes.set_title(_wrapped(title))
    return figure


def _concepts(conditions: dict[str, Condition], titles: dict[str, str]) -> Figure:
    figure = _figure(1.2 + 0.45 * len(titles), "Concepts in right and wrong verdicts (95% intervals)")
    measures = {"mean_contribution": "Mean contribution, log-odds", "mean_abs_cg": "MeanCG: mean |CG|"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), measures.items(), strict=True):
        series = {
            CONDITION_NAMES[name]: [condition["concepts"][concept][measure] for concept in titles]
            for name, condition in conditions.items()
        }
        _grouped_bars(axes, [_wrapped(one) for one in titles.values()], series)
        axes.set_title(title)
    return _legend(figure)


def draw_figures(content: AuditContent) -> dict[str, Figure]:
    """The figures about sets, and about groups, are left out if there is none to show."""
    sets, titles = content["sets"], shown_concepts(content)
    judged = [one for one in content.get("groups", ()) if not all(kind["too_few"] for kind in one["errors"].values())]
    with rc_context(_STYLE):
        figures = {"concepts": _concepts(content["conditions"], titles)}
        if sets:
            sides = {"with_words": "With a word of the set", "without_words": "Without"}
            figures["errors"] = _rates("Mistakes with and without each set's words", sets, sides)
            figures |= {"words": _words(sets), "alignment": _alignment(sets, titles, distrusted_concepts(content))}
        if groups := judged[:_GROUPS_SHOWN]:
            own = "Mentions the group" if content["groups_from"] == "identity_terms" else "In the group"
            figures["groups"] = _rates("Mistakes by group", groups, {"group": own, "background": "The others"})
            figures["bias"] = _aucs(groups)
    return figures


def save_figure(figure: Figure, path: Path, format: str) -> None:
    """Fonts are embedded, and some tick labels made, only as a figure is saved."""
    with rc_context(_STYLE):
        figure.savefig(path, format=format)
