"""Measure the language detector, and what sending each text to its own model costs English traffic.

python -m benchmarks.routing DATA
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.languages import calm_rows
from conceptx_hub import ToxicityExplainer
from conceptx_hub.hub.markdown import table
from conceptx_hub.toxicity.routing import Router
from conceptx_hub.toxicity.text.language import Language, language_of

_TIMED_ROWS = 300
_TIMED_SETS = ("civil_comments", "goemotions", "conda")
_ROUNDS = 3


def detected(name: str, rows: pd.DataFrame) -> list[object]:
    found = list(map(language_of, rows.text))
    codes = np.array([one.code or "" for one in found])
    shares = (codes == rows.lang, codes == "", codes == "en", [one.foreign for one in found])
    return [name, len(rows), *(f"{np.mean(share):.1%}" for share in shares)]


def speed_kept(router: Router, texts: list[str]) -> float:
    """Return the router's speed as a share of that of the English model with no language check at all."""

    def unchecked(texts: list[str]) -> object:
        english = Language("en", False)
        return [router.main.result_of(reading, language=english) for reading in router.main.scorer.read(texts)]

    def seconds(work) -> float:
        started = process_time()
        work(texts)
        return process_time() - started

    alone, routed = np.min([[seconds(unchecked), seconds(router.explain)] for _ in range(_ROUNDS)], 0)
    return alone / routed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    files = [path for path in sorted(data.glob("*/test.parquet")) if not path.parent.name.endswith("_labelled")]
    english = {path.parent.name: pd.read_parquet(path).assign(lang="en") for path in files}
    calm = calm_rows(data, "test").query("lang != 'en'")
    sets = {
        f"English, {len(english)} sets": pd.concat(english.values()),
        "Of those, game chat": english["conda"],
        "Other languages, rated comments": pd.concat(map(pd.read_parquet, data.glob("multilingual/*/test.parquet"))),
        "Other languages, calm": calm,
        "Of those, up to 25 characters": calm[calm.text.str.len() <= 25],
    }
    header = ["Test rows", "Rows", "Named rightly", "Unsure", "Sent to the English model", "Warned by an English model"]
    print(table(header, (detected(*one) for one in sets.items())))
    router = Router.beside(ToxicityExplainer.from_pretrained("small", threads=1), threads=1)
    for name in _TIMED_SETS:
        texts = [text for text in english[name].text.sample(_TIMED_ROWS, random_state=0) if text.strip()]
        print(f"Speed kept on {name}: {speed_kept(router, texts):.0%}")


if __name__ == "__main__":
    main()
