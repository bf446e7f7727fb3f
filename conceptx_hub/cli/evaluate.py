"""`conceptx evaluate` and `conceptx behaviour`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.cli.options import AsJson, Column, Data, Hate, Label, Model, Split, ToxicValues
from conceptx_hub.errors import ConceptXError

Record = Annotated[
    str | None, typer.Option("--record", help="Keep the figures in the --model folder under this name, for its card.")
]


def _check_record(record: str | None, model: str | None) -> None:
    if record and not (model and Path(model).is_dir()):
        raise ConceptXError("--record writes into a model's folder, so --model must name one.")


def _show(report: dict[str, Any], *, as_json: bool, record: str | None, model: str | None) -> None:
    from conceptx_hub.cli.figures import print_report
    from conceptx_hub.modelling.evaluation.record import record_evaluation

    if record and model:
        record_evaluation(Path(model), record, report)
    if as_json:
        print(json.dumps(report))
    else:
        print_report(report)


def evaluate(
    data: Data,
    model: Model = None,
    split: Split = "test",
    column: Column = None,
    label: Label = None,
    toxic_values: ToxicValues = None,
    balanced: Annotated[
        int | None, typer.Option(min=2, help="Use a sample of this many clear-cut rows, half toxic, as the paper does.")
    ] = None,
    record: Record = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on labelled rows, or its word scores on a file with a `spans` column."""
    from conceptx_hub.data.labels import read_corpus
    from conceptx_hub.data.sources import open_source
    from conceptx_hub.modelling.evaluation.quality import evaluate_scores, evaluate_spans, read_spans
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.toxicity.scores import score_texts

    _check_record(record, model)
    table = open_source(data, split, column=column)
    table.text_column(column)
    explainer = ToxicityExplainer.from_pretrained(model)
    if table.find(["spans"]) and not label:
        report = evaluate_spans(explainer, *read_spans(table, column))
    else:
        corpus = read_corpus(table, column=column, label=label, toxic_values=toxic_values, concepts=explainer.concepts)
        if balanced:
            corpus = corpus.balanced(balanced, seed=0)
        if not len(corpus):
            raise ConceptXError("--balanced needs both toxic rows and rows whose label is 0.")
        report = evaluate_scores(score_texts(explainer, corpus.texts, progress=True), corpus)
    _show(report, as_json=as_json, record=record, model=model)


def behaviour(
    model: Model = None,
    hate: Hate = None,
    record: Record = None,
    as_json: AsJson = False,
) -> None:
    """Test a model on the cases that toxicity classifiers are known to get wrong."""
    from conceptx_hub.audit.behaviour import load_suite, suite_report
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.toxicity.scores import score_texts

    _check_record(record, model)
    suite = load_suite(hate)
    scores = score_texts(ToxicityExplainer.from_pretrained(model), suite.texts, progress=True)
    _show({"behaviour": suite_report(suite, scores.flagged)}, as_json=as_json, record=record, model=model)
