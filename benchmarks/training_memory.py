"""Measure a recipe's peak memory as its dataset grows tenfold: reading every row, then dealing the first batches.

The model is left out, since its memory does not depend on the rows. DATA is a Parquet file of Civil Comments.
"""

import argparse
import resource
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow import parquet

_RECIPE = (
    'concepts = ["insult"]\n[[dataset]]\npath = "rows.parquet"\noutputs = { toxicity = "toxicity", insult = "insult" }'
)


def peak(recipe: Path) -> None:
    from conceptx_hub.modelling.training.examples import Examples
    from conceptx_hub.modelling.training.mixture import load_mixture
    from conceptx_hub.modelling.training.recipe_file import read_recipe_file
    from conceptx_hub.modelling.training.recipes import DEFAULT_BASE, RECIPES
    from conceptx_hub.toxicity.networks.target import load_tokenizer

    start = time.process_time()
    training_set = load_mixture(*read_recipe_file(recipe))
    for _ in islice(Examples(training_set, load_tokenizer(DEFAULT_BASE), RECIPES["adapter"]).epoch(0), 200):
        pass
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"{len(training_set.train.weights):,} training rows: {megabytes} MB, {time.process_time() - start:.0f} s of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=1_800_000, help="DATA's rows are repeated to reach this many.")
    options = parser.parse_args()
    if options.data.suffix == ".toml":
        peak(options.data)
        return
    table = parquet.read_table(options.data).slice(0, options.rows // 10)
    for rows in (options.rows // 10, options.rows):
        with TemporaryDirectory() as folder:
            with parquet.ParquetWriter(Path(folder, "rows.parquet"), table.schema) as writer:
                for _ in range(round(rows / len(table))):
                    writer.write_table(table)
            Path(folder, "recipe.toml").write_text(_RECIPE)
            subprocess.run(
                [sys.executable, "-m", "benchmarks.training_memory", Path(folder, "recipe.toml")], check=True
            )


if __name__ == "__main__":
    main()
