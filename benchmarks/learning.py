"""Measure what `conceptx learn` gains on platforms that a model has not seen, and what it loses elsewhere.

    python -m benchmarks.learning DATA --plot docs/images/learning.png

Each size is drawn several times from a platform's pool, and judged on that platform's other rows. Code reviews have
no splits, so 2,000 of them are the pool. Where `learn` refuses, the model stays as it was, and counts so.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.learning.lesson import learn_verdicts
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.modelling.evaluation.metrics import auc, f1
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.rules import flagged
from conceptx_hub.toxicity.scoring.batches import Backend, Signals, run_sorted

SIZES = (50, 100, 200, 400, 1000, 2000)
POOL, MOST_TEST_ROWS = 2000, 1400
Figures = dict[str, float]


class Remembering:
    """A back end that runs no text twice."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.known = backend, {}
        self.tokenizer, self.pad_id, self.batch_tokens = backend.tokenizer, backend.pad_id, 8192
        self.cheap_padding = 0

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        for ids, mask in batches:
            keys = [tuple(row[: used.sum()].tolist()) for row, used in zip(ids, mask, strict=True)]
            new = [key for key in keys if key not in self.known]
            self.known |= {new[at]: signals for at, signals in run_sorted(self.backend, new)}
            logits, gradients, scores, first = zip(*map(self.known.get, keys), strict=True)
            scores = [np.pad(one, ((0, 0), (0, ids.shape[1] - one.shape[1]))) for one in scores]
            yield Signals(*map(np.stack, (logits, gradients, scores, first)))


def rows_of(source: Path, split: str, most: int = MOST_TEST_ROWS, **choice: str) -> Corpus:
    corpus = load_corpus(source, split, **choice).scorable()
    return corpus.select(corpus.decided).sample(most, 0)


def platforms(data: Path) -> dict[str, tuple[Corpus, Corpus]]:
    """Return each platform's pool and test rows."""
    reviews = load_corpus(data / "toxicr" / "test.parquet", "test")
    order, hate = np.random.default_rng(0).permutation(len(reviews)), data / "hatexplain"
    return {
        "Code reviews": (reviews.select(order[:POOL]), reviews.select(order[POOL:])),
        "Gab and Twitter": (rows_of(hate, "train", POOL), rows_of(hate, "test")),
    }


def measure(toxic: np.ndarray, probabilities: np.ndarray, manifest: Manifest) -> Figures:
    flags, once = flagged(probabilities, manifest), np.ones((1, len(toxic)))
    return {
        "AUC": auc(toxic, probabilities[:, 0])(once)[0],
        "F1": f1(toxic, flags)(once)[0],
        "false alarms": flags[~toxic].mean(),
        "caught": flags[toxic].mean(),
    }


class Bench:
    def __init__(self, data: Path, model: str) -> None:
        scorer = ToxicityExplainer.from_pretrained(model).scorer
        self.scorer = replace(scorer, backend=Remembering(scorer.backend))
        self.elsewhere = {
            "news": rows_of(data / "civil_comments", "test"),
            "social media": rows_of(data / "surge" / "toxicity_en.csv", "test"),
            "Wikipedia": rows_of(data / "wikipedia", "test", 1000),
            "game chat": rows_of(data / "conda", "test"),
            "other languages": rows_of(data / "multilingual" / "jigsaw" / "test.parquet", "test"),
        }

    def probabilities(self, corpus: Corpus, manifest: Manifest | None = None) -> np.ndarray:
        scorer = replace(self.scorer, manifest=manifest or self.scorer.manifest)
        return np.array([reading.probabilities for reading in scorer.read(corpus.texts)])

    def everywhere(self, test: Corpus, manifest: Manifest | None = None) -> Figures:
        ruling = manifest or self.scorer.manifest
        others = {
            f"AUC, {name}": measure(rows.toxic, self.probabilities(rows, manifest), ruling)["AUC"]
            for name, rows in self.elsewhere.items()
        }
        return measure(test.toxic, self.probabilities(test, manifest), ruling) | others

    def learned(self, rows: Corpus) -> Manifest | None:
        try:
            return learn_verdicts(rows, self.scorer, None, lambda _: None, lambda *_: None).manifest
        except ConceptXError:
            return None

    def with_threshold(self, rows: Corpus, *, swearing: bool) -> Manifest:
        """The baseline: the threshold with the best F1 on these rows, and with `swearing`, the better rule for that."""
        own, found = self.scorer.manifest, self.probabilities(rows)
        choices = [
            replace(own, thresholds=[threshold, *own.thresholds[1:]], allows_swearing=allows)
            for threshold in np.linspace(0.98, 0.02, 49)
            for allows in {own.allows_swearing, own.allows_swearing and not swearing}
        ]
        once = np.ones((1, len(rows)))
        return max(choices, key=lambda one: f1(rows.toxic, flagged(found, one))(once)[0])

    def trial(self, rows: Corpus, test: Corpus, before: Figures) -> Figures:
        manifest = self.learned(rows)
        figures = {"written": float(manifest is not None)} | (self.everywhere(test, manifest) if manifest else before)
        unlearned = self.probabilities(test)
        for name, swearing in (("threshold", False), ("threshold and swearing", True)):
            moved = measure(test.toxic, unlearned, self.with_threshold(rows, swearing=swearing))
            figures |= {f"F1, {name}": moved["F1"], f"false alarms, {name}": moved["false alarms"]}
        return figures

    def skewed(self, pool: Corpus) -> dict[str, Corpus]:
        """Return the samples that a forum gathers when it takes no random one."""
        flags = flagged(self.probabilities(pool), self.scorer.manifest)
        wrong, right = pool.select(flags != pool.toxic), pool.select(flags == pool.toxic)
        return {
            "60 overturned alone": wrong.sample(60, 0),
            "300 overturned alone": wrong.sample(300, 0),
            "60 overturned, 340 upheld": wrong.sample(60, 0) + right.sample(340, 0),
            "200 overturned, 200 upheld": wrong.sample(200, 0) + right.sample(200, 0),
            "Flagged rows alone": pool.select(flags).sample(400, 0),
            "200 toxic, 200 harmless": pool.balanced(400, 0),
        }


def show(name: str, trials: list[Figures]) -> None:
    columns = {key: [trial[key] for trial in trials] for key in trials[0]}
    spread = {key: f" ({min(values):.3f} to {max(values):.3f})" * (len(values) > 1) for key, values in columns.items()}
    print(f"{name}: " + "; ".join(f"{key} {np.mean(one):.3f}{spread[key]}" for key, one in columns.items()), flush=True)


def plot(curves: dict[str, dict[int, list[Figures]]], befores: dict[str, Figures], path: Path) -> None:
    figure = Figure((7.5, 5), layout="constrained", facecolor="white")
    lines = {"AUC": "learn", "F1": "learn", "F1, threshold and swearing": "threshold and swearing rule"}
    lines |= {"F1, threshold": "threshold alone"}
    for column, (name, curve) in zip(figure.subplots(2, len(curves), sharex=True).T, curves.items(), strict=True):
        for axes, shown in zip(column, ("AUC", "F1"), strict=True):
            for key in (key for key in lines if key.startswith(shown)):
                values = [[trial[key] for trial in trials] for trials in curve.values()]
                axes.plot(list(curve), list(map(np.mean, values)), marker="o", markersize=3, label=lines[key])
                axes.fill_between(list(curve), list(map(min, values)), list(map(max, values)), alpha=0.15)
            before = "before, or any threshold" if shown == "AUC" else "before"
            axes.axhline(befores[name][shown], color="grey", linestyle="--", label=before)
            axes.set(xscale="log", ylabel=shown)
            axes.set_xticks(list(curve), [f"{size:,}" for size in curve], minor=False)
            axes.minorticks_off()
            axes.legend(fontsize=7, frameon=False)
        column[0].set_title(name)
        column[1].set_xlabel("Rows learned from")
    figure.savefig(path, dpi=110)


def main(data: Path, model: str, draws: int, picture: Path | None) -> None:
    bench, curves, befores = Bench(data, model), {}, {}
    for name, (pool, test) in platforms(data).items():
        befores[name], curves[name] = bench.everywhere(test), {}
        show(f"{name}, {len(test):,} test rows, before", [befores[name]])
        for size in SIZES:
            curves[name][size] = [
                bench.trial(pool.sample(size, seed), test, befores[name]) for seed in range(draws if size < POOL else 1)
            ]
            show(f"{size:,} random rows", curves[name][size])
        for title, rows in bench.skewed(pool).items():
            show(title, [bench.trial(rows, test, befores[name])])
    if picture:
        plot(curves, befores, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="multilingual")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    main(arguments.data, arguments.model, arguments.draws, arguments.plot)
