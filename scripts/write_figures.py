"""Write the figures that `make models` records into docs/toxicity-results.md.

What stands between `<!-- figures:NAME -->` and `<!-- end -->` there is the macro NAME of figures.md.jinja.
"""

import json
import math
import operator
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "toxicity-results.md"
TEMPLATE = Path(__file__).with_name("figures.md.jinja")
SHIPPED = ROOT / "conceptx_hub" / "toxicity"
SCALE = ROOT / "conceptx_hub" / "service" / "perspective" / "scale_multilingual.json"
MODELS = ("multilingual", "small", "starter")
_MARKED = re.compile(r"<!-- figures:(\w+) -->.*?<!-- end -->", re.DOTALL)


def _read(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def recorded() -> dict[str, Any]:
    """Return each shipped model's reports and settings, and the default model's curve for TOXICITY."""
    return {
        "reports": {name: _read(SHIPPED / name / "evaluation.json")["reports"] for name in MODELS},
        "settings": {name: _read(SHIPPED / name / "conceptx.json") for name in MODELS},
        "curve": _read(SCALE)["curves"]["TOXICITY"],
    }


def toxicity_at(curve: dict[str, Any], score: float) -> float:
    """Return the `toxicity` at which a curve of Perspective's scale reaches a score."""
    log_odds = (math.log(score / (1 - score)) - curve["bias"]) / curve["weights"]["toxicity"]
    return 1 / (1 + math.exp(-log_odds))


def with_figures(page: str, figures: dict[str, Any]) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"shown": format, "toxicity_at": toxicity_at}
    environment.tests["containing"] = operator.contains
    macros = environment.from_string(TEMPLATE.read_text("utf-8")).make_module(figures)
    return _MARKED.sub(lambda part: f"<!-- figures:{part[1]} -->\n{getattr(macros, part[1])()}<!-- end -->", page)


if __name__ == "__main__":
    PAGE.write_text(with_figures(PAGE.read_text("utf-8"), recorded()), "utf-8", newline="\n")
