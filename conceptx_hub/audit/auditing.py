"""Audit a classifier on labelled comments."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.audit.alignment import error_rates, excerpt, word_concept_alignment
from conceptx_hub.audit.conditions import mean_gradients
from conceptx_hub.audit.discovery import Blame, Embed, blame_by_scores, group_by_meaning
from conceptx_hub.audit.findings import findings, next_steps
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, all_words, find_words, load_lexicons, save_lexicons
from conceptx_hub.audit.llm_discovery import blame_by_llm, group_by_llm
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import source_name
from conceptx_hub.display import templates, with_interval
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder, read_versioned_json, write_json
from conceptx_hub.llm import LLM, load_llm
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.scores import Scores, score_texts

_FORMAT = "conceptx-audit"
_FORMAT_VERSION = 1
_EXAMPLE_MISTAKES = 3


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:12]


@dataclass(frozen=True, repr=False)
class Audit:
    """An audit's figures, as `audit.json` holds them."""

    _content: dict[str, Any]

    @property
    def findings(self) -> list[str]:
        return list(self._content["findings"])

    @property
    def lexicons(self) -> Lexicons:
        return {one["name"]: list(one["words"]) for one in self._content["sets"]}

    def to_dict(self) -> dict[str, Any]:
        return {"format": _FORMAT, "format_version": _FORMAT_VERSION, **self._content}

    def to_html(self) -> str:
        """Return the report: one page that needs no script and no other file."""
        return templates(__package__).get_template("report.html").render(self._content, interval=with_interval)

    def save(self, folder: str | Path) -> None:
        """Write report.html, audit.json and lexicons.json into a new folder."""
        with atomic_folder(folder) as draft:
            (draft / "report.html").write_text(self.to_html(), "utf-8")
            write_json(draft / "audit.json", self.to_dict())
            save_lexicons(draft / LEXICONS_FILE, self.lexicons)

    @classmethod
    def load(cls, folder: str | Path) -> "Audit":
        return cls(read_versioned_json(Path(folder) / "audit.json", _FORMAT, _FORMAT_VERSION))

    def __repr__(self) -> str:
        return "\n".join(self.findings)


@dataclass(frozen=True)
class _Sets:
    lexicons: Lexicons
    origin: str
    blame: Blame


def _mistakes(corpus: Corpus, scores: Scores) -> list[int]:
    return np.flatnonzero(corpus.decided & (corpus.toxic != scores.flagged)).tolist()


def _discover(corpus: Corpus, scores: Scores, embed: Embed | None, llm: LLM | str | None) -> _Sets:
    mistakes = _mistakes(corpus, scores)
    if llm is None:
        blame = blame_by_scores(corpus.texts, scores, mistakes)
        return _Sets(group_by_meaning(blame.words(), embed), "attributions", blame)
    model = load_llm(llm)
    blame = blame_by_llm(model, corpus.texts, scores.flagged, mistakes)
    return _Sets(group_by_llm(model, blame.words()), "llm", blame)


def _describe_sets(corpus: Corpus, scores: Scores, sets: _Sets, aligned: tuple[list[str], Scores]) -> list[dict]:
    vocabulary, own = all_words(sets.lexicons), sets.blame.self_selected()
    held, held_in_aligned = find_words(corpus.texts, vocabulary), find_words(aligned[0], vocabulary)
    # A mistake must not count against a word that it alone put in the set, or every set would look harmful.
    fairly_held = [words - own.get(row, set()) for row, words in enumerate(held)]
    mistakes, flagged, decided = _mistakes(corpus, scores), scores.flagged, corpus.decided
    gaps = np.abs(scores.toxicity - corpus.toxicity)
    described: list[dict[str, Any]] = []
    for name, words in sets.lexicons.items():
        members = set(words)
        holds = np.array([not members.isdisjoint(found) for found in fairly_held])
        behind = [row for row in mistakes if members & sets.blame.by_row.get(row, held[row])]
        worst = sorted(behind, key=lambda row: -gaps[row])[:_EXAMPLE_MISTAKES]
        described.append(
            {
                "name": name,
                "words": words,
                "mistakes": len(behind),
                "errors": error_rates(corpus.toxic[decided], flagged[decided], holds[decided]),
                "examples": [
                    excerpt(corpus.texts[row], scores, row) | {"flagged": bool(flagged[row])} for row in worst
                ],
                "alignment": word_concept_alignment(*aligned, [found & members for found in held_in_aligned]),
            }
        )
    return sorted(
        described, key=lambda one: (not any(kind["raised"] for kind in one["errors"].values()), -one["mistakes"])
    )


def _assemble(
    corpus: Corpus, scores: Scores, sets: _Sets, name: str, training: tuple[list[str], Scores] | None
) -> Audit:
    decided = corpus.decided
    if not decided.any():
        raise ConceptXError("Every label is exactly 0.5, which is neither toxic nor harmless.")
    conditions = mean_gradients(corpus, scores)
    described = _describe_sets(corpus, scores, sets, training or (corpus.texts, scores))
    return Audit(
        {
            "data": name,
            "rows": int(decided.sum()),
            "undecided_rows": int((~decided).sum()),
            "threshold": scores.manifest.thresholds[0],
            "concepts": scores.manifest.concepts,
            "findings": findings(conditions, described),
            "next_steps": next_steps(conditions, described),
            "conditions": conditions,
            "sets_from": sets.origin,
            "alignment_on": "training" if training else "audited",
            "sets": described,
            "mistake_fingerprints": [fingerprint(corpus.texts[row]) for row in _mistakes(corpus, scores)],
        }
    )


def audit_scores(corpus: Corpus, scores: Scores, *, name: str, embed: Embed | None = None) -> Audit:
    """Audit rows that are already scored."""
    return _assemble(corpus, scores, _discover(corpus, scores, embed, None), name, None)


def audit_classifier(
    data: str | Path,
    *,
    model: ToxicityExplainer | str | Path | None = None,
    split: str = "validation",
    column: str | None = None,
    label: str | None = None,
    toxic_values: ToxicValues = None,
    lexicons: str | Path | None = None,
    llm: LLM | str | None = None,
    train: str | Path | None = None,
    progress: bool = False,
) -> Audit:
    """Find the concepts and words behind a model's mistakes on a labelled file, folder or Hub dataset.

    `lexicons` names a file of sets to use as they are; `llm` finds sets the paper's way. Word-concept alignment is
    measured on the `train` data if given, and otherwise on the audited rows.
    """
    if lexicons and llm is not None:
        raise ConceptXError("Give lexicon sets, or an LLM to find them, not both.")
    given = load_lexicons(lexicons) if lexicons else None
    corpus = load_corpus(data, split, column=column, label=label, toxic_values=toxic_values)
    training_texts = (
        load_corpus(train, "train", column=column, label=label, toxic_values=toxic_values).texts if train else []
    )
    explainer = model if isinstance(model, ToxicityExplainer) else ToxicityExplainer.from_pretrained(model)
    scores = score_texts(explainer, corpus.texts, progress=progress)
    sets = _discover(corpus, scores, None, llm) if given is None else _Sets(given, "file", Blame({}))
    found = find_words(training_texts, all_words(sets.lexicons))
    holding = [text for text, words in zip(training_texts, found, strict=True) if words]
    training = (holding, score_texts(explainer, holding, progress=progress)) if holding else None
    return _assemble(corpus, scores, sets, source_name(data), training)
