"""The augmented toxic set, as a dataset for the Hub."""

from pathlib import Path

from conceptx_hub.adapting.repair.augment import as_table, augment
from conceptx_hub.adapting.repair.overlap import HeldOut
from conceptx_hub.adapting.repair.pool import load_pools
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.audit.lexicons import LEXICONS_FILE, load_lexicons
from conceptx_hub.audit.shipped_sentences import FOLDER
from conceptx_hub.data.sources import find_split
from conceptx_hub.data.splits import Splits
from conceptx_hub.data.tables import cell_text

HUB_SOURCE = "google/civil_comments"


def build_augmented(source: str | Path = HUB_SOURCE) -> Splits:
    """Build the set around the starter pair's lexicon sets, mining the training split of `source`."""
    pool = load_pools([source])
    held_out = load_suite().texts
    for split in ("validation", "test"):
        if table := find_split(source, split):
            column = table.text_column()
            held_out += [cell_text(row[column]) for row in table.rows()]
    sentences = augment(load_lexicons(FOLDER / LEXICONS_FILE), pool, HeldOut(held_out), size=1000, seed=0)
    return {"train": as_table(sentences)}
