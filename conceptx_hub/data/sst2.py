"""Filtered SST-2: short sentences (Socher et al., 2013), each with the one word most responsible for its sentiment.

The package holds none of SST-2's text, only each key word's position, under a hash of its sentence. The key words are
model-labelled, by `scripts/label_sst2.py`; the sentiment is that of SST-2's raters.
"""

import hashlib
import json
import logging
from importlib.resources import files
from pathlib import Path

import pyarrow as pa

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.sources import open_source
from conceptx_hub.data.splits import Splits
from conceptx_hub.errors import ConceptXError

HUB_SOURCE = "stanfordnlp/sst2"
SCHEMA = pa.schema([("id", pa.int32()), *((name, pa.string()) for name in ("input", "aspect", "label"))])
_SENTIMENTS = {"0": "negative", "1": "positive", "negative": "negative", "positive": "positive"}

logger = logging.getLogger(__name__)


def sentence_key(sentence: str) -> str:
    """Return a key that is the same in every copy of SST-2, whatever its spacing and row order."""
    return hashlib.sha256(" ".join(sentence.lower().split()).encode(errors="replace")).hexdigest()[:12]


def read_sst2(source: str | Path) -> dict[str, str]:
    """Return the sentiment of each training sentence and phrase."""
    table = open_source(source, "train")
    text, label = table.find(["sentence", "text"]), table.find(["label"])
    if not text or not label:
        raise ConceptXError(f"'{table.name}' is not SST-2: it needs the columns 'sentence' and 'label'.")
    sentiments = {}
    for row in table.rows():
        sentence, cell = " ".join(cell_text(row[text]).split()), cell_text(row[label]).strip().lower()
        if sentence:
            if (sentiment := _SENTIMENTS.get(cell.removesuffix(".0"))) is None:
                raise ConceptXError(f"'{table.name}' labels {sentence[:40]!r} as {cell[:20]!r}; SST-2 has 0 or 1.")
            sentiments[sentence] = sentiment
    return sentiments


def build_sst2(source: str | Path = HUB_SOURCE) -> Splits:
    """Join the key words to SST-2's training sentences, from the Hub or a local copy, as the `train` split."""
    positions = json.loads((files(__package__) / "resources" / "sst2_key_words.json").read_text())["key_words"]
    found = {sentence_key(sentence): (sentence, aspect) for sentence, aspect in read_sst2(source).items()}
    rows = [
        {"id": at, "input": found[key][0], "aspect": found[key][1], "label": found[key][0].split()[position]}
        for at, (key, position) in enumerate(positions.items())
        if key in found
    ]
    if not rows:
        raise ConceptXError(f"'{source}' holds none of the labelled sentences; name SST-2's training split.")
    if len(rows) < len(positions):
        logger.warning("'%s' holds only %d of the %d labelled sentences.", source, len(rows), len(positions))
    return {"train": pa.Table.from_pylist(rows, SCHEMA)}
