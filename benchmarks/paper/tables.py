"""Each kind of table and figure, with the paper's numbers beside ours."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paper import published
from benchmarks.paper.augmentation import FOLDS, Augmentation, Flags
from benchmarks.paper.results import Lines, Result
from benchmarks.paper.study import Study
from conceptx_hub.audit import Audit
from conceptx_hub.audit.measures import CONDITION_NAMES, condition_rows, mean_of
from conceptx_hub.modelling.evaluation.kinds import top_kind
from conceptx_hub.modelling.evaluation.metrics import estimate, macro_f1, rate

_COLUMNS = {"clear_cut": "Ours, clear-cut", "all_rows": "Ours, under 0.5"}
_CELLS = ("True negatives", "False positives", "False negatives", "True positives")
_EXAMPLES = 10

Cells = dict[str, Any]


def _rated(study: Study) -> np.ndarray:
    return np.isfinite(study.test.fractions(study.manifest.concepts)).all(1)


def _trained(study: Study) -> str:
    training = study.manifest.training
    return f"{training['base']}, trained on {training['data']['train_rows']:,} rows."


def _compared(study: Study, paper: Cells, ours: Callable[[str, np.ndarray], Cells], *, rated: bool = False) -> Result:
    """Set the paper's cells beside `ours(protocol, rows)`, under each protocol whose rows differ."""
    test = study.test
    protocols = {"clear_cut": test.clear_cut} | ({} if test.clear_cut.all() else {"all_rows": test.decided})
    lines: Lines = {}
    counts = []
    for protocol, rows in protocols.items():
        for name, cell in ours(protocol, rows).items():
            lines.setdefault(name, {"Paper": paper.get(name)})[_COLUMNS[protocol]] = cell
        labelled = f", {(rows & _rated(study)).sum():,} with every concept's label" if rated else ""
        counts.append(f"{_COLUMNS[protocol]}: {rows.sum():,} test rows, {test.toxic[rows].sum():,} toxic{labelled}.")
    return Result(lines, " ".join([_trained(study), *counts]))


def _matrix(truth: np.ndarray, flags: np.ndarray) -> Cells:
    counts = dict(zip(_CELLS, np.bincount(2 * truth + flags, minlength=4).tolist(), strict=True))
    return counts | {"Negatives flagged": rate(flags[~truth]), "Positives missed": rate(~flags[truth])}


def _published_matrix(name: str) -> Cells:
    truth, flags = np.repeat([[False, False, True, True], [False, True, False, True]], published.MATRICES[name], 1)
    return _matrix(truth, flags)


def _named(prefix: str, names: Sequence[str], values: Sequence[Any]) -> Cells:
    return {f"{prefix}: {name}": value for name, value in zip(names, values, strict=True)}


def splits(study: Study) -> Result:
    lines = {name: {"Paper": published.SPLITS[name], "Ours": len(rows)} for name, rows in study.splits.items()}
    return Result(lines, "Half of each split is toxic, and no rater found the other half toxic.")


def labels(study: Study) -> Result:
    train, lines = study.splits["train"], {}
    for name, positives in published.POSITIVES.items():
        values = train.toxic if name == "toxicity" else train.concepts[name]
        present = values[np.isfinite(values)] > 0
        lines[name] = {"Paper": positives, "Paper's share": positives / published.SPLITS["train"]}
        lines[name] |= {"Ours": int(present.sum()), "Of rows with that label": len(present), "Share": rate(present)}
    return Result(lines, f"{len(train):,} training rows. A concept is present if any rater chose it.")


def confusion(study: Study, name: str) -> Result:
    if name == "toxicity":
        truth, flags, known = study.test.toxic, study.scores.flagged, study.test.decided
    else:
        at = 1 + study.manifest.concepts.index(name)
        flags = study.scores.probabilities[:, at] >= study.manifest.thresholds[at]
        truth, known = study.test.concepts[name] > 0, _rated(study)

    def ours(_: str, rows: np.ndarray) -> Cells:
        return _matrix(truth[rows & known], flags[rows & known])

    return _compared(study, _published_matrix(name), ours, rated=name != "toxicity")


def models(study: Study) -> Result:
    names, logits = ("loss", "accuracy", "macro-F1"), study.scores.logits
    truth = np.column_stack([study.test.toxic, study.test.fractions(study.manifest.concepts) > 0])
    losses = np.logaddexp(0, logits) - truth * logits

    def ours(protocol: str, rows: np.ndarray) -> Cells:
        cells: Cells = {}
        for model, loss in {"target": losses[rows, 0], "concepts": losses[rows & _rated(study), 1:].mean(1)}.items():
            figures = study.quality[protocol][model]
            cells |= _named(model, names, (mean_of(loss), figures["accuracy"], figures["macro_f1"]))
        return cells

    paper = _named("target", names, published.MODELS["target"])
    return _compared(study, paper | _named("concepts", names, published.MODELS["concepts"]), ours, rated=True)


def concepts(study: Study) -> Result:
    names = ("precision", "recall", "f1")

    def ours(protocol: str, _: np.ndarray) -> Cells:
        by_concept = study.quality[protocol]["concepts"]["by_concept"]
        return {f"{concept}: {name}": by_concept[concept][name] for concept in published.CONCEPTS for name in names}

    paper = {
        key: cell for name, values in published.CONCEPTS.items() for key, cell in _named(name, names, values).items()
    }
    return _compared(study, paper, ours, rated=True)


def against_linear(study: Study) -> Result:
    scores, truth = study.scores, study.test.fractions(study.manifest.concepts) > 0
    right = (scores.probabilities[:, 1:] >= study.manifest.thresholds[1:]) == truth
    lead = right.mean(1) - ((scores.probe_probabilities >= study.manifest.probes.thresholds) == truth).mean(1)

    def ours(protocol: str, rows: np.ndarray) -> Cells:
        figures = study.quality[protocol]
        cells = {f"{model}: {name}": figures[model][name] for name in ("accuracy", "macro_f1") for model in paper}
        return cells | {"Lead in accuracy": mean_of(lead[rows & _rated(study)])}

    paper = published.CONCEPT_ACCURACY
    cells = {f"{model}: accuracy": value for model, value in paper.items()}
    cells["Lead in accuracy"] = paper["concepts"] - paper["logistic_regression"]
    return _compared(study, cells, ours, rated=True)


def against_joint(study: Study) -> Result:
    rows = study.test.toxic & _rated(study)
    shares, lines = study.test.fractions(study.manifest.concepts)[rows], {}
    for mode, values in {"independent": study.scores.gradients[rows], "joint": study.joint[rows]}.items():
        lines[mode] = {
            "Top CG is the raters' first concept": top_kind(values, shares),
            "Mean |CG|": mean_of(np.abs(values).mean(1)),
            "Share of CGs below 0": mean_of((values < 0).mean(1)),
        }
    used = f"{rows.sum():,} toxic test rows with every concept's label. The paper gives no number."
    return Result(lines, f"{_trained(study)} {used} Concepts weigh the same, so chance is 1 in {shares.shape[1]}.")


def gradients(study: Study, methods: Sequence[str]) -> Result:
    """The paper defines a mean of sizes, but prints signs that fit the gradient of the labelled class."""
    conditions, names = condition_rows(study.test, study.scores.flagged), study.manifest.concepts
    toward_label = np.where(study.test.toxic, 1, -1)[:, None]
    signed = {"CG": study.scores.gradients * toward_label, "CAV": study.scores.cav * toward_label}
    measures = {method: signed[method] for method in methods} | {"|CG|": np.abs(signed["CG"])}
    titles = list(CONDITION_NAMES.values())

    def ours(_: str, rows: np.ndarray) -> Cells:
        chosen = [rows & conditions[condition] for condition in CONDITION_NAMES]
        cells = _named("Rows", titles, [int(some.sum()) for some in chosen])
        for measure, values in measures.items():
            for at, name in enumerate(names):
                cells |= _named(f"{measure}, {name}", titles, [mean_of(values[some, at]) for some in chosen])
        return cells

    paper: Cells = {}
    for method in methods:
        for name in names:
            paper |= _named(f"{method}, {name}", titles, published.GRADIENTS[method][name])
    result = _compared(study, paper, ours)
    return Result(result.lines, f"{result.rows_used} Signs point toward each row's labelled class.")


def highest_gradients(study: Study) -> Result:
    rows = np.flatnonzero(study.test.toxic & _rated(study))
    lines: Lines = {}
    examples: Lines = {}
    for at, name in enumerate(study.manifest.concepts):
        values, present = study.scores.gradients[:, at], study.test.concepts[name] > 0
        top = rows[np.argsort(-values[rows])[:_EXAMPLES]]
        lines[name] = {"Has the concept": rate(present[top]), "Of all toxic rows": rate(present[rows])}
        for rank, row in enumerate(top, 1):
            cells = {"Has the concept": "yes" if present[row] else "no", "CG": float(values[row])}
            examples[f"{name} {rank}"] = cells | {"Comment": study.test.texts[row]}
    used = f"The {_EXAMPLES} highest CGs for each concept, of {len(rows):,} toxic test rows. The paper gives no number."
    return Result(lines | examples, f"{_trained(study)} {used}")


def lexicon_sets(study: Study) -> Result:
    audit, dataset = study.audit.to_dict(), study.folder.name
    found = len(audit["mistake_fingerprints"]), sum(len(one["words"]) for one in audit["sets"]), len(audit["sets"])
    steps = zip(("Mistakes", "Words", "Groups"), published.DISCOVERY.get(dataset, [None] * 3), found, strict=True)
    lines: Lines = {name: {"Paper": paper, "Ours": ours} for name, paper, ours in steps}
    for number, (paper, one) in enumerate(zip(published.SET_SENTENCES[dataset], audit["sets"], strict=False), 1):
        alarms = one["errors"]["false_positive"]
        lines[f"Set {number}: sentences"] = {
            "Paper": paper,
            "Ours": sum(map(bool, study.words_held(number))),
            "Words": one["name"],
            "False alarms with them": alarms["with_words"],
            "Without": alarms["without_words"],
            "Raised, apart from the mistakes that chose them": "yes" if alarms["raised"] else "no",
        }
    used = f"The sets are from the mistakes on {len(study.test):,} test rows, and their sentences are training rows."
    return Result(lines, f"{_trained(study)} {used}")


def set_figure(study: Study, number: int, kind: str) -> Result:
    """Draw one set as the audit does. `kind` is "alignment", or "words", whose bars stand in for a word cloud."""
    audit, held = study.audit.to_dict(), study.words_held(number)
    if not (holding := sum(map(bool, held))):
        return Result({}, f"The mistakes gave no set {number} whose words are in a training row.")
    one = audit["sets"][number - 1]
    if kind == "words":
        counts = Counter(word for words in held for word in sorted(words)).most_common()
        alignment = one["alignment"] | {"word_counts": dict(counts), "rows": holding}
        lines = {word: {"Training rows": count} for word, count in counts[:_EXAMPLES]}
    else:
        alignment = study.alignment(number)
        lines = {name: {"WCA": figures["wca"]} for name, figures in alignment["concepts"].items()}
    # The audit greys a concept that does not follow the raters' share, which the paper's concepts never learn.
    content: Any = audit | {"sets": [one | {"alignment": alignment}], "agreement": {}}
    used = f"{alignment['rows']:,} of the {holding:,} training rows that hold a word of set {number} ({one['name']})."
    return Result(lines, f"{_trained(study)} {used} The paper gives no number.", Audit(content).figures()[kind])


def _f1_cells(toxic: np.ndarray, flags: Flags) -> Cells:
    """With [rows, models] verdicts, F1 is the models' mean."""
    before, after = (
        macro_f1(np.broadcast_to(toxic[:, None], verdicts.shape), verdicts)
        for verdicts in (flags[arm].reshape(len(toxic), -1) for arm in ("before", "after"))
    )
    statistics = {"before": before, "after": after, "change": lambda weights: after(weights) - before(weights)}
    return {name: estimate(statistic, len(toxic)) for name, statistic in statistics.items()}


def _f1_lines(paper: dict[str, float], columns: dict[str, Cells]) -> Lines:
    paper = paper | {"change": paper["after"] - paper["before"]}
    return {
        f"Macro-F1 {name}": {"Paper": value} | {column: cells[name] for column, cells in columns.items()}
        for name, value in paper.items()
    }


def _augmented(run: Augmentation, base: str) -> str:
    rows = f"{len(run.train):,} rows, before and after adding {len(run.sentences):,} toxic sentences"
    return f"{Path(base).name}, one seed. {rows}; {len(run.surge):,} Surge rows."


def surge_f1(run: Augmentation) -> Result:
    lines = _f1_lines(published.SURGE_F1, {"Ours": _f1_cells(run.surge.toxic, run.on_surge())})
    return Result(lines, _augmented(run, run.study.base))


def surge_confusion(run: Augmentation) -> Result:
    lines = {
        f"{name}, {arm}": {"Paper": _published_matrix(arm)[name], "Ours": cell}
        for arm, flags in run.on_surge().items()
        for name, cell in _matrix(run.surge.toxic, flags).items()
    }
    return Result(lines, _augmented(run, run.study.base))


def folds(run: Augmentation) -> Result:
    held, surge = run.cross_validated()
    columns = {
        "Ours, held-out folds": _f1_cells(run.train.toxic, held),
        "Ours, Surge": _f1_cells(run.surge.toxic, surge),
    }
    note = f"The rows are in {FOLDS} folds. The paper does not say which rows it judged them on."
    return Result(_f1_lines(published.FOLDS_F1, columns), f"{_augmented(run, run.fold_base)} {note}")


def added_sentences(run: Augmentation) -> Result:
    shown = np.random.default_rng(0).permutation(len(run.sentences))[:_EXAMPLES]
    lines = {str(at + 1): {"Source": run.sentences[at].source, "Text": run.sentences[at].text} for at in sorted(shown)}
    sources = ", ".join(f"{count:,} {name}" for name, count in Counter(one.source for one in run.sentences).items())
    return Result(lines, f"A sample of {len(run.sentences):,} sentences: {sources}.")
