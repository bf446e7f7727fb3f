"""`conceptx evaluate` and `conceptx behaviour`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.cli.options import AsJson, Data, Hate, LabelOptions, Model, Split, print_json
from conceptx_hub.errors import ConceptXError

Record = Annotated[
    str | None, typer.Option("--record", help="Keep the figures in the --model folder under this name, for its card.")
]


def _check_record(record: str | None, model: str | None) -> None:
    if record and not (model and Path(model).is_dir()):
        raise ConceptXError("--record writes into a model's folder, so --model must name one.")


def _show(report: dict[str, Any], *, as_json: bool, record: str | None, model: str | None) -> None:
    from conceptx_hub.cli.figures import print_table
    from conceptx_hub.modelling.evaluation.record import record_evaluation
    from conceptx_hub.modelling.evaluation.tables import report_tables

    if record and model:
        record_evaluation(Path(model), record, report)
    if as_json:
        print_json(report)
    else:
        for table in report_tables(report):
            print_table(*table)


def evaluate(
    data: Data,
    labels: LabelOptions,
    model: Model = None,
    split: Split = "test",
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
    from conceptx_hub.toxicity.corpus_scores import score_texts
    from conceptx_hub.toxicity.explainer import ToxicityExplainer

    _check_record(record, model)
    table = open_source(data, split, column=labels.column)
    table.text_column(labels.column)
    explainer = ToxicityExplainer.from_pretrained(model)
    if table.find(["spans"]) and not labels.label:
        report = evaluate_spans(explainer, *read_spans(table, labels.column))
    else:
        corpus = read_corpus(table, **vars(labels), concepts=explainer.concepts)
        if balanced:
            corpus = corpus.balanced(balanced, seed=0)
        if not len(corpus):
            raise ConceptXError("--balanced needs both toxic rows and rows whose label is 0.")
        report = evaluate_scores(score_texts(explainer.scorer, corpus.texts, progress=True), corpus)
    _show(report, as_json=as_json, record=record, model=model)


def behaviour(
    model: Model = None,
    hate: Hate = None,
    record: Record = None,
    as_json: AsJson = False,
) -> None:
    """Test a model on the cases that toxicity classifiers are known to get wrong."""
    from conceptx_hub.audit.behaviour import load_suite, suite_report
    from conceptx_hub.toxicity.corpus_scores import score_texts
    from conceptx_hub.toxicity.explainer import ToxicityExplainer

    _check_record(record, model)
    suite = load_suite(hate)
    scores = score_texts(ToxicityExplainer.from_pretrained(model).scorer, suite.texts, progress=True)
    _show({"behaviour": suite_report(suite, scores.flagged)}, as_json=as_json, record=record, model=model)
