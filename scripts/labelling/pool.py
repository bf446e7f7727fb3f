"""The real training comments that may be labelled, each with its set and the verdict of that set's raters."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from conceptx_hub.modelling.training.ratings import text_key

LABELS = Path(__file__).parents[2] / "recipes" / "model_labels"
_LONGEST = 450  # Characters. Short rows teach most for what they cost to read.


class Source(NamedTuple):
    column: str | None  # The raters' verdict, where it is about abuse of any kind.
    share: float  # Of a round's rows, beside the other sets of its table.
    one_kind: bool = False  # The raters judged only hate or sexism, so a 0 may be rude.


ENGLISH = {
    "civil_comments": Source("toxicity", 4),
    "civil_comments/extra_toxicity_only.parquet": Source("toxicity", 1.5),
    "civil_comments_clear": Source("toxicity", 5),
    "more/civil_comments_binary": Source("toxic", 1),
    "wikipedia": Source("toxic", 3),
    "goemotions": Source(None, 4),
    "conda": Source("toxic", 1.5),
    "convabuse": Source("abusive", 0.5),
    "dynahate": Source("hate", 3, one_kind=True),
    "measuring_hate": Source("hate", 4, one_kind=True),
    "edos": Source("sexist", 3, one_kind=True),
    "hatemoji": Source("hate", 0.5, one_kind=True),
    "more/davidson": Source(None, 1.5),
    "more/toxichat": Source("offensive", 2.5),
    "more/fox_news": Source("hate", 1, one_kind=True),
    "more/gab_hate": Source("hate_or_vulgar", 3, one_kind=True),
    "more/stormfront": Source("hate", 1, one_kind=True),
    "more/implicit_hate": Source("hate", 2, one_kind=True),
    "more/paradetox": Source(None, 2),
    "more/identity_neutral": Source(None, 0.5),
    "more/health": Source(None, 0.3),
}
OTHER_LANGUAGES = {
    "multilingual/textdetox": Source("toxic", 15),
    "multilingual/germeval": Source("offensive", 2.5),
    "multilingual/gahd": Source("hateful", 1.5, one_kind=True),
    "multilingual/mlma": Source("toxic", 4.5),
    "multilingual/told_br": Source("toxic", 2.5),
    "multilingual/poleval": Source("harmful", 2),
    "multilingual/offenseval_tr": Source("offensive", 3),
    "multilingual/cold": Source("offensive", 1.5),
    "multilingual/beep": Source("toxic", 1),
    "more/kmhas": Source("hate_or_profanity", 1.5),
    "more/tupy": Source("aggressive", 1.5),
    "more/uli": Source("explicit_or_aggressive", 2.5),
    "more/roman_urdu": Source("offensive", 2),
}


def read_pool(data: Path, sources: dict[str, Source]) -> pd.DataFrame:
    """Return the columns key, text, lang, source, people and one_kind, from the training files alone."""
    tables = []
    for name, source in sources.items():
        rows = pd.read_parquet(data / name if name.endswith(".parquet") else data / name / "train.parquet")
        people = rows[source.column].astype(float) if source.column else float("nan")
        columns = {"text": rows.text, "lang": rows.get("lang", "en"), "source": name, "people": people}
        tables.append(pd.DataFrame(columns | {"one_kind": source.one_kind}))
    pool = pd.concat(tables, ignore_index=True)
    pool = pool[pool.text.str.strip().str.len().between(2, _LONGEST)]
    return pool.assign(key=pool.text.map(text_key)).drop_duplicates("key")
