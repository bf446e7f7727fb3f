"""Show what each false-alarm rate would catch, as a table and as a plot."""

import numpy as np
from rich.table import Table

from conceptx_hub.adapting.false_alarms import ScoredRows, fewest_harmless_rows
from conceptx_hub.display import templates, with_interval

_USUAL_RATES = (0.005, 0.01, 0.02, 0.05, 0.1)


def _rates(accepted: float) -> list[float]:
    return sorted({*_USUAL_RATES, accepted})


def choices_table(rows: ScoredRows, accepted: float) -> Table:
    """Lay out the usual rates and the accepted one, above the model's own thresholds."""
    table = Table("accepted", "threshold", "false alarms (95% interval)", "caught (95% interval)", box=None)
    choices = [(f"{100 * rate:g}%", rate, rows.choice_for(rate)) for rate in _rates(accepted)]
    for name, rate, choice in [*choices, ("uncalibrated", 1.0, rows.choice_at(0))]:
        if choice is None:
            too_few = (~rows.toxic).sum() < fewest_harmless_rows(rate)
            table.add_row(name, "", "too few rows" if too_few else "terms and threats flag more")
        else:
            figures = (with_interval(figure, ".1%") for figure in (choice.false_alarms, choice.caught))
            chosen = rate == accepted
            table.add_row(name + " (chosen)" * chosen, f"{choice.thresholds[0]:.4f}", *figures, style="bold" * chosen)
    return table


def choices_plot(rows: ScoredRows, accepted: float) -> str:
    """Return an SVG picture of the share caught against false alarms, with the table's choices marked."""
    choices = {rate: choice for rate in _rates(accepted) if (choice := rows.choice_for(rate))}
    reach = max(choice.false_alarms["high"] or 0 for choice in choices.values())
    step = next(step for step in (0.02, 0.05, 0.1, 0.2) if reach <= 8 * step)
    ticks = np.arange(np.ceil(reach / step) + 1) * step
    curve = [rows.choice_at(strictness) for strictness in np.linspace(8, -8, 400)]
    shown = [choice for choice in curve if (choice.false_alarms["value"] or 0) <= ticks[-1]]
    counts = {"harmless": (~rows.toxic).sum(), "toxic": rows.toxic.sum()}
    template = templates(__package__).get_template("false_alarms.svg")
    return template.render(counts, choices=choices, accepted=accepted, curve=shown, ticks=ticks.tolist())
