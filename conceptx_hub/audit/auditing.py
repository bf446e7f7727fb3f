"""Audit a classifier on labelled comments."""

import hashlib
import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from conceptx_hub.audit.agreement import distrusted_concepts, measure_agreement, with_concept_labels
from conceptx_hub.audit.bias import describe_groups
from conceptx_hub.audit.content import AuditContent, WordSet
from conceptx_hub.audit.discovery import Blame, Sets, blame_by_scores, discover, mistaken_rows
from conceptx_hub.audit.findings import findings, next_steps, unread_languages
from conceptx_hub.audit.groups import Grouping, read_groups
from conceptx_hub.audit.lexicons import all_words, find_words, load_lexicons
from conceptx_hub.audit.measures import error_rates, excerpt, mean_gradients, row_scores, word_concept_alignment
from conceptx_hub.audit.mistakes import describe_mistakes
from conceptx_hub.audit.provenance import Request, describe_model
from conceptx_hub.audit.remedies import offer_learning, offer_repair
from conceptx_hub.audit.report import Audit
from conceptx_hub.audit.samples import BRING_A_SAMPLE, one_sided, usable_rows
from conceptx_hub.checks import ROWS_TO_LEARN, text_problem
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import PAPER_CONCEPTS, read_corpus
from conceptx_hub.data.sources import any_table, read_texts, source_name
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import LLM
from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.modelling.fitting.lookup import pair_for
from conceptx_hub.toxicity.corpus_scores import Scores, score_texts
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.policy import chosen_policy

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame

logger = logging.getLogger(__name__)

_EXAMPLE_MISTAKES = 3


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:12]


def _describe_sets(
    corpus: Corpus, scores: Scores, sets: Sets, aligned: tuple[list[str], Scores]
) -> tuple[list[WordSet], dict[int, set[str]]]:
    """Return each set's figures, and the words that tie each mistake to a set."""
    vocabulary, own = all_words(sets.lexicons), sets.blame.self_selected()
    held, held_in_aligned = find_words(corpus.texts, vocabulary), find_words(aligned[0], vocabulary)
    # A mistake must not count against a word that it alone put in the set, or every set would look harmful.
    fairly_held = [words - own.get(row, set()) for row, words in enumerate(held)]
    ties = {row: sets.blame.by_row.get(row, held[row]) for row in mistaken_rows(corpus, scores)}
    flagged, decided, gaps = scores.flagged, corpus.decided, np.abs(scores.toxicity - corpus.toxicity)
    described: list[WordSet] = []
    for name, words in sets.lexicons.items():
        members = set(words)
        holds = (np.array([not members.isdisjoint(found) for found in each])[decided] for each in (held, fairly_held))
        behind = [row for row, found in ties.items() if members & found]
        worst = sorted(behind, key=lambda row: -gaps[row])[:_EXAMPLE_MISTAKES]
        described.append(
            {
                "name": name,
                "words": words,
                "mistakes": len(behind),
                "errors": error_rates(corpus.toxic[decided], flagged[decided], *holds),
                "examples": [
                    excerpt(corpus.texts[row], scores, row) | {"flagged": bool(flagged[row])} for row in worst
                ],
                "alignment": word_concept_alignment(*aligned, [found & members for found in held_in_aligned]),
            }
        )
    described.sort(key=lambda one: (not any(kind["raised"] for kind in one["errors"].values()), -one["mistakes"]))
    return described, ties


def _assemble(
    corpus: Corpus,
    scores: Scores,
    sets: Sets,
    grouping: Grouping,
    name: str,
    training: tuple[list[str], Scores] | None,
    request: Request,
) -> Audit:
    (decided, _), manifest = usable_rows(corpus), scores.manifest
    described, ties = _describe_sets(corpus, scores, sets, training or (corpus.texts, scores))
    content: AuditContent = {
        "data": name,
        "rows": len(decided),
        "undecided_rows": len(corpus) - len(decided),
        "columns": decided.origin.columns,
        "label_rule": decided.origin.rule,
        "skipped": decided.origin.skipped,
        "model": describe_model(manifest, request),
        "threshold": manifest.thresholds[0],
        "concepts": manifest.concepts,
        "agreement": measure_agreement(corpus, scores),
        "findings": [],
        "next_steps": [],
        "learn": offer_learning(decided, manifest, request) if ties else None,
        "repair": offer_repair(decided, manifest, request),
        "conditions": mean_gradients(corpus, scores),
        "sets_from": sets.origin,
        "alignment_on": "training" if training else "audited",
        "sets": described,
        "groups_from": grouping.origin,
        "groups": describe_groups(corpus, scores.toxicity, scores.flagged, grouping.groups),
        "mistake_fingerprints": [fingerprint(corpus.texts[row]) for row in ties],
    }
    distrusted = distrusted_concepts(content)
    blame = Blame(blame_by_scores(corpus.texts, scores, ties).by_row | sets.blame.by_row)
    content["mistakes"] = describe_mistakes(corpus, scores, blame, sets.lexicons, ties, distrusted)
    content["scores"] = row_scores(corpus, scores)
    content["findings"] = findings(content, manifest.unnamed_concepts + distrusted)
    # Fewer rows can look one-sided by chance, and are offered nothing anyway.
    if len(decided) >= ROWS_TO_LEARN[0] and (picked := one_sided(decided.toxic, scores.flagged[corpus.decided])):
        content["findings"].insert(0, f"{picked} If so, the rates below will not hold for your traffic.")
        if not request.other_rows:
            content["learn"], content["repair"]["refusal"] = None, BRING_A_SAMPLE
    if manifest.learned and (seen := manifest.learned.was_fitted_on(corpus.texts).sum()):
        content["findings"].insert(0, f"The model has learned from {seen:,} of these comments, which flatters it.")
    content["next_steps"] = next_steps(content)
    if unread := unread_languages(corpus.texts, manifest):
        content["findings"].insert(0, unread.finding)
        content["next_steps"].insert(0, unread.step)
    return Audit(content)


def audit_scores(
    corpus: Corpus,
    scores: Scores,
    *,
    name: str,
    table: Table,
    request: Request,
    embed: Embed | None = None,
    group: str | Sequence[str] | None = None,
) -> Audit:
    """Audit the rows that were read from `table`, and are already scored. `group` names its columns of groups."""
    grouping = read_groups(table, corpus, group)
    corpus = with_concept_labels(table, corpus, scores.manifest.concepts, request.unrated)
    sets = discover(corpus, scores, embed=embed)
    return _assemble(corpus, scores, sets, grouping, name, None, request)


def _name(source: object) -> str | None:
    return str(source) if isinstance(source, str | PathLike) else None


def audit_classifier(
    data: "str | Path | DataFrame | Dataset",
    *,
    model: ToxicityExplainer | str | Path | None = None,
    split: str = "validation",
    column: str | None = None,
    label: str | None = None,
    toxic_values: ToxicValues = None,
    cutoff: float | None = None,
    unrated: ToxicValues = None,
    group: str | Sequence[str] | None = None,
    lexicons: str | Path | None = None,
    llm: LLM | str | None = None,
    train: "str | Path | DataFrame | Dataset | None" = None,
    threshold: float | None = None,
    toxic_label: str | None = None,
    extra: "str | Path | DataFrame | Dataset | None" = None,
    progress: bool = False,
) -> Audit:
    """Find the concepts and words behind a model's mistakes on labelled comments.

    `model` may name a plain transformers classifier, whose class `toxic_label` is then audited. Its concepts are
    fitted on the audited texts and those of `extra`. `lexicons` names a file of sets to use as they are; `llm` finds
    sets the paper's way. Word-concept alignment is measured on the `train` data if given, or else on the audited rows.
    `group` names the columns of groups to compare; the default is identity columns, or else identity terms.
    """
    if lexicons and llm is not None:
        raise ConceptXError("Give lexicon sets, or an LLM to find them, not both.")
    policy, given = chosen_policy(None, threshold), load_lexicons(lexicons) if lexicons else None
    table = any_table(data, split, column)
    corpus = read_corpus(
        table, column=column, label=label, toxic_values=toxic_values, cutoff=cutoff, unrated=unrated
    ).scorable()
    grouping = read_groups(table, corpus, group)
    training_texts, extra_texts = (
        [] if source is None else read_texts(any_table(source, "train", column), column) for source in (train, extra)
    )
    if isinstance(model, ToxicityExplainer):
        folder, explainer = None, ToxicityExplainer(model.scorer, policy) if policy else model
    else:
        corpus = with_concept_labels(table, corpus, PAPER_CONCEPTS, unrated)
        folder = pair_for(model, lambda: corpus.texts + extra_texts, toxic_label, labelled=corpus, progress=progress)
        explainer = ToxicityExplainer.from_pretrained(folder, threshold=threshold)
    if extra_texts and "fitted" not in explainer.scorer.manifest.training:
        logger.warning("The extra texts are not used: this model has its concepts already.")
    corpus = with_concept_labels(table, corpus, explainer.scorer.manifest.concepts, unrated)
    scores = score_texts(explainer.scorer, corpus.texts, policy=explainer.policy, progress=progress)
    sets = discover(corpus, scores, llm=llm) if given is None else Sets(given, "file", Blame({}))
    found = find_words(training_texts, all_words(sets.lexicons))
    holding = [text for text, words in zip(training_texts, found, strict=True) if words and not text_problem(text)]
    training = (holding, score_texts(explainer.scorer, holding, progress=progress)) if holding else None
    source = _name(data if train is None else train)
    # Of a folder or a Hub dataset, the commands that follow read the train split.
    has_splits = source is not None and not Path(source).is_file()
    other_rows = (has_splits and split != "train") or (train is not None and source != _name(data))
    request = Request(
        _name(model), folder, source, column, label, toxic_values, cutoff, unrated, other_rows, explainer.policy
    )
    return _assemble(corpus, scores, sets, grouping, source_name(_name(data) or table.name), training, request)
