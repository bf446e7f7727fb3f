"""Fit the scale on which the service answers Perspective's clients, on human labels alone, and report on it.

python scripts/fit_perspective_scale.py CIVIL_COMMENTS WIKIPEDIA [--recorded FILE] [--model M --output FILE]
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import source_name
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.service.scale import SEVERE, SHIPPED_FOR, SOURCES, Curve, Scale, outputs_of
from conceptx_hub.toxicity.gradients import log_odds
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.scoring.batches import chunks

CUT_OFFS = (0.5, 0.7, 0.8, 0.9)
CIVIL_ROWS = 8500
WIKIPEDIA_ROWS = {True: 1000, False: 1500}  # Severe, and merely toxic.
TEST_ROWS = 2500
LONGEST = 1000  # Characters. Longer Wikipedia comments would double the time.
FEWEST_POSITIVES = 30
MOST_WEIGHT = 15  # Of a positive row. With more, a rare kind's attribute would be high for any other abuse.

Outputs = list[dict[str, float]]
Figures = dict[str, Any]


def read(explainer: ToxicityExplainer, corpus: Corpus) -> Outputs:
    return [outputs_of(result) for texts in chunks(corpus.texts, len) for result in explainer.explain(texts)]


def fit_curve(outputs: Outputs, inputs: list[str], labels: np.ndarray) -> Curve:
    """Logistic regression with no negative weight. The classes weigh the same, unless one is rare."""
    rated = np.isfinite(labels)
    positive = labels[rated] >= 0.5
    if min(positive.sum(), (~positive).sum()) < FEWEST_POSITIVES:
        raise ConceptXError(f"A curve on {', '.join(inputs)} needs {FEWEST_POSITIVES} rows of each label.")
    features = np.array([[1, *(log_odds(row[name]) for name in inputs)] for row in outputs])[rated]
    row_weights = np.where(positive, min(MOST_WEIGHT, (~positive).sum() / positive.sum()), 1) / (~positive).sum()

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ coefficients
        value = row_weights @ (np.logaddexp(0, logits) - positive * logits)
        return value, features.T @ (row_weights * (expit(logits) - positive))

    bounds = [(None, None), *[(0, None)] * len(inputs)]
    bias, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    return Curve(bias, {name: weight for name, weight in zip(inputs, weights, strict=True) if weight})


def wikipedia_split(source: str, split: str) -> Corpus:
    corpus = load_corpus(source, split, concepts=["severe_toxic"])
    return corpus.select([len(text) <= LONGEST for text in corpus.texts])


def fit(explainer: ToxicityExplainer, civil_source: str, wikipedia_source: str) -> Scale:
    concepts = [name for name in SOURCES.values() if name in explainer.concepts]
    train, validation = (load_corpus(civil_source, split, concepts=concepts) for split in ("train", "validation"))
    civil = (train + validation).sample(CIVIL_ROWS, seed=0)
    outputs, labels = read(explainer, civil), civil.concepts | {"toxicity": civil.toxicity}
    curves = {
        name: fit_curve(outputs, [source], labels[source]) for name, source in SOURCES.items() if source in labels
    }
    # Civil Comments rates severity too, but in none of these rows does it reach half of the raters.
    pool = wikipedia_split(wikipedia_source, "train")
    pool = pool.select(pool.toxic)
    severe, others = (
        pool.select(pool.concepts["severe_toxic"] == kind).sample(rows, seed=0) for kind, rows in WIKIPEDIA_ROWS.items()
    )
    wikipedia = severe + others
    curves[SEVERE] = fit_curve(read(explainer, wikipedia), ["toxicity", *concepts], wikipedia.concepts["severe_toxic"])
    rows = {source_name(civil_source): len(civil), source_name(wikipedia_source): len(wikipedia)}
    return Scale(curves, explainer.scorer.manifest.fingerprint, {"rows": rows})


def column(rows: Outputs, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)), sep="\n")


def report_curves(scale: Scale) -> None:
    rows = []
    for attribute, curve in scale.curves.items():
        if attribute != SEVERE:
            [(source, weight)] = curve.weights.items()
            needed = [f"{expit((log_odds(cut) - curve.bias) / weight):.2f}" for cut in CUT_OFFS]
            rows.append([attribute, f"`{source}`", *needed])
    print_table(["Attribute", "Follows", *(f"Reaches {cut} at" for cut in CUT_OFFS)], rows)


def report_held_out(explainer: ToxicityExplainer, scale: Scale, civil_source: str, wikipedia_source: str) -> Figures:
    wikipedia = wikipedia_split(wikipedia_source, "test").sample(TEST_ROWS, seed=0)
    civil = load_corpus(civil_source, "test").sample(TEST_ROWS, seed=0)
    on_wikipedia, on_civil = ([scale.scores(row) for row in read(explainer, corpus)] for corpus in (wikipedia, civil))
    severe = wikipedia.concepts["severe_toxic"] == 1
    groups = [
        ("TOXICITY", "Civil Comments: toxic to most raters", on_civil, civil.toxic),
        ("TOXICITY", "Civil Comments: toxic to none", on_civil, civil.toxicity == 0),
        (SEVERE, "Wikipedia: severe", on_wikipedia, severe),
        (SEVERE, "Wikipedia: toxic, but not severe", on_wikipedia, wikipedia.toxic & ~severe),
        (SEVERE, "Wikipedia: not toxic", on_wikipedia, ~wikipedia.toxic),
    ]
    rows = [
        [
            name,
            f"{kind} ({chosen.sum():,})",
            *(f"{np.mean(column(scores, name)[chosen] >= cut):.0%}" for cut in CUT_OFFS),
        ]
        for name, kind, scores, chosen in groups
    ]
    print_table(["Attribute", "Test comments", *(f"Reach {cut}" for cut in CUT_OFFS)], rows)
    ours, baseline = (
        roc_auc_score(severe[wikipedia.toxic], column(on_wikipedia, name)[wikipedia.toxic])
        for name in (SEVERE, "TOXICITY")
    )
    print(f"\nAUC for severe among Wikipedia's toxic test comments: {ours:.2f}, against {baseline:.2f} for TOXICITY.")
    flagged = column(on_civil, "TOXICITY") >= 0.8
    return {"toxic_at_0.8": flagged[civil.toxic].mean(), "harmless_at_0.8": flagged[civil.toxicity == 0].mean()}


def report_agreement(explainer: ToxicityExplainer, scale: Scale, source: str) -> Figures:
    recorded = load_corpus(source, "test", label="toxicity", concepts=[name.lower() for name in scale.attributes])
    outputs = read(explainer, recorded)
    scaled, rows, agreed = [scale.scores(row) for row in outputs], [], {}
    for name in scale.attributes:
        theirs = recorded.toxicity if name == "TOXICITY" else recorded.concepts[name.lower()]
        ways = column(scaled, name), column(outputs, SOURCES.get(name, "toxicity")), np.zeros(len(theirs))
        agreed[name] = {str(cut): [np.mean((ours >= cut) == (theirs >= cut)) for ours in ways] for cut in CUT_OFFS}
        rows.append([name, *(" / ".join(f"{100 * share:.0f}" for share in shares) for shares in agreed[name].values())])
    print(f"\nPercent of {len(recorded):,} texts on Perspective's side of a cut-off: ours / unscaled / never flagging")
    print_table(["Attribute", *map(str, CUT_OFFS)], rows)
    ours, theirs = column(scaled, "TOXICITY") >= 0.8, recorded.toxicity >= 0.8
    print(f"\nTOXICITY reaches 0.8 in {theirs.sum():,} texts for Perspective, {ours.sum():,} for us, ", end="")
    print(f"and {(ours & theirs).sum():,} for both.")
    return {"rows": len(recorded), "agreed": agreed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("civil_comments", help="a folder or Hub dataset with train, validation and test splits")
    parser.add_argument("wikipedia", help="a folder or Hub dataset with train and test splits, and `severe_toxic`")
    parser.add_argument("--recorded", help="a file of texts with Perspective's scores; only compared, never fitted")
    parser.add_argument("--model", default="small")
    parser.add_argument("--output", type=Path, help="default, for `small` or `multilingual`: its scale in the package")
    options = parser.parse_args()
    if options.model not in SHIPPED_FOR and not options.output:
        parser.error("another --model needs an --output, for `conceptx api --scale`")
    explainer = ToxicityExplainer.from_pretrained(options.model)
    scale = fit(explainer, options.civil_comments, options.wikipedia)
    scale.save(options.output or SHIPPED_FOR[options.model])
    report_curves(scale)
    figures = report_held_out(explainer, scale, options.civil_comments, options.wikipedia)
    if options.recorded:
        figures |= report_agreement(explainer, scale, options.recorded)
        if not options.output:
            record_evaluation(locate(options.model), "perspective", {"perspective": figures})


if __name__ == "__main__":
    try:
        main()
    except ConceptXError as error:
        sys.exit(f"Error: {error}")
