"""Write the figures that `make models` records into docs/toxicity-results.md.

What stands between `<!-- figures:NAME -->` and `<!-- end -->` there is the macro NAME of figures.md.jinja.
"""

import operator
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from conceptx_hub.modelling.evaluation.record import recorded_evaluations
from conceptx_hub.service.scale import SHIPPED_FOR, Curve, Scale
from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "toxicity-results.md"
TEMPLATE = Path(__file__).with_name("figures.md.jinja")
MODELS = ("multilingual", "small", "starter")
_MARKED = re.compile(r"<!-- figures:(\w+) -->.*?<!-- end -->", re.DOTALL)


def recorded() -> dict[str, Any]:
    """Return each shipped model's reports and settings, and the default model's curve for TOXICITY."""
    return {
        "reports": {name: recorded_evaluations(locate(name)) for name in MODELS},
        "settings": {name: Manifest.load(locate(name)) for name in MODELS},
        "curve": Scale.load(SHIPPED_FOR["multilingual"]).curves["TOXICITY"],
    }


def toxicity_at(curve: Curve, score: float) -> float:
    """Return the `toxicity` at which a curve of Perspective's scale reaches a score."""
    return float(sigmoid((log_odds(score) - curve.bias) / curve.weights["toxicity"]))


def with_figures(page: str, figures: dict[str, Any]) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"shown": format, "toxicity_at": toxicity_at}
    environment.tests["containing"] = operator.contains
    macros = environment.from_string(TEMPLATE.read_text("utf-8")).make_module(figures)
    return _MARKED.sub(lambda part: f"<!-- figures:{part[1]} -->\n{getattr(macros, part[1])()}<!-- end -->", page)


if __name__ == "__main__":
    PAGE.write_text(with_figures(PAGE.read_text("utf-8"), recorded()), "utf-8", newline="\n")
