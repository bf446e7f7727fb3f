"""One picture for each task, with 95% intervals."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from conceptx_hub.files import atomic_file
from conceptx_hub.prompts.evaluation.methods import RANDOM, RANDOM_ANTONYM, RANDOM_CONCEPT, TOKENS
from conceptx_hub.prompts.evaluation.metrics import SHARES

TITLES = {
    "first": "Key word ranks first",
    "shift": "Sentiment shift after one edit",
    "faithfulness": "Area under the faithfulness curve",
}
_COLOURS = {TOKENS: "#2878c8", RANDOM_CONCEPT: "#6b6b6b", RANDOM: "#b0b0b0", RANDOM_ANTONYM: "#b0b0b0"}
_CONCEPTX_COLOUR = "#e07818"


def plot_task(report: dict[str, Any], path: Path) -> None:
    measures = report["measures"]
    shown = [name for name in TITLES if name in measures]
    has_curve = "faithfulness" in measures
    panels = len(shown) + has_curve
    figure = Figure(figsize=(2 + 4 * panels, 3.4), layout="constrained")
    axes = figure.subplots(1, panels, squeeze=False)[0]
    if has_curve:
        _curves(axes[0], measures)
    for panel, name in zip(axes[has_curve:], shown, strict=True):
        _bars(panel, measures[name], TITLES[name])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"{report['task']}: {report['samples']} prompts, {report['llm']}", fontsize=9, parse_math=False)
    with atomic_file(path) as draft:
        figure.savefig(draft, dpi=90)


def _bars(panel: Any, methods: dict[str, Any], title: str) -> None:
    for method, result in methods.items():
        error = [[max(result["mean"] - result["low"], 0)], [max(result["high"] - result["mean"], 0)]]
        panel.barh(method, result["mean"], xerr=error, color=_COLOURS.get(method, _CONCEPTX_COLOUR), capsize=3)
    panel.invert_yaxis()
    panel.set_title(title)


def _curves(panel: Any, measures: dict[str, Any]) -> None:
    for method in measures["faithfulness"]:
        mean, low, high = (
            [measures[f"kept_{share}"][method][key] for share in SHARES] for key in ("mean", "low", "high")
        )
        colour = _COLOURS.get(method, _CONCEPTX_COLOUR)
        panel.plot(SHARES, mean, marker="o", markersize=3, color=colour, label=method)
        panel.fill_between(SHARES, low, high, color=colour, alpha=0.12, linewidth=0)
    panel.set(title="Faithfulness", xlabel="Share of words kept", ylabel="Similarity to the original response")
    panel.legend(frameon=False)
