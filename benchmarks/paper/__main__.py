"""Repeat the tables and figures of Garg, Varshney and Singh, "Concept-Based Interpretability for Toxicity Detection".

    python -m benchmarks.paper DATA --output FOLDER [ITEM ...]

Each item trains and scores only what it needs, prints the paper's numbers beside ours with 95% intervals, and writes
them to FOLDER/results. The same command resumes. FOLDER keeps its rows and models, so use a new one for other rows
or another --base. Some results quote offensive comments.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.paper.augmentation import Augmentation
from benchmarks.paper.items import ITEMS
from benchmarks.paper.rows import PAPER_ROWS, civil_comments, hatexplain
from benchmarks.paper.study import Study
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.recipes import DEFAULT_BASE


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    listing = "\n".join(f"  {name:18}{item.caption}" for name, item in ITEMS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks.paper",
        description=__doc__,
        epilog=f"items:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of datasets; see docs/remaking.md")
    parser.add_argument("items", nargs="*", default=[], metavar="ITEM", help="default: all")
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--base", default=DEFAULT_BASE, help="the encoder to train (default: %(default)s)")
    parser.add_argument("--fold-base", help="another encoder for table-16, which trains ten models")
    parser.add_argument(
        "--aligned-rows", type=int, default=200, help="the most rows in a histogram (default: %(default)s)"
    )
    parser.add_argument("--hatexplain-rows", type=int, default=PAPER_ROWS["train"], help="train on at most this many")
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.items if name not in ITEMS]:
        parser.error(f"there is no item {unknown[0]!r}; --help lists them")
    if min(options.aligned_rows, options.hatexplain_rows) < 1:
        parser.error("a number of rows must be at least 1")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(arguments)
    output, base = options.output, options.base
    datasets = {
        "civil_comments": civil_comments,
        "hatexplain": partial(hatexplain, training_rows=options.hatexplain_rows),
    }
    studies = {
        name: Study(options.data, output / name, parts, base, options.aligned_rows) for name, parts in datasets.items()
    }
    added = Augmentation(studies["civil_comments"], output / "augmentation", options.fold_base or base)
    for name in options.items or ITEMS:
        item = ITEMS[name]
        result = item.make(studies.get(item.source, added), *item.arguments)
        title = f"{name}: {item.caption}"
        result.save(output / "results" / name, title)
        print(result.markdown(title), flush=True)


if __name__ == "__main__":
    # torch's CPU library keeps a kernel for each shape of batch, which over hours of training adds gigabytes.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")
    try:
        main()
    except ConceptXError as error:
        raise SystemExit(f"Error: {error}") from None
