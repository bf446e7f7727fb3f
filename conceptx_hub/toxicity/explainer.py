"""Score comments for toxicity, and say which concepts and words drive each verdict."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import overload

from conceptx_hub.checks import check_range
from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import require_for_pair
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity import views  # noqa: F401 (they register themselves)
from conceptx_hub.toxicity.gradients import METHODS, independent_gradients, sensitivities
from conceptx_hub.toxicity.locate import locate, public_name
from conceptx_hub.toxicity.manifest import PAIR_OF, Manifest
from conceptx_hub.toxicity.phrases import phrases_of
from conceptx_hub.toxicity.policy import Policy, chosen_policy, model_for
from conceptx_hub.toxicity.reasons import self_harm_reason, unread, write_reason
from conceptx_hub.toxicity.results import ConceptScore, Span, Term, ToxicityResult, WordScore
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer
from conceptx_hub.toxicity.self_harm import aimed_at_the_author, find_self_harm
from conceptx_hub.toxicity.skipping import authors_own
from conceptx_hub.toxicity.terms import Terms, read_without, strongest_term
from conceptx_hub.toxicity.text.language import Language, is_unread, language_of
from conceptx_hub.toxicity.text.markup import skipped_in
from conceptx_hub.toxicity.verdicts import action_for, contributions_in, flagged, flags_self_harm, named_concepts
from conceptx_hub.toxicity.what_if import with_what_if


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ConceptXError(f"Unknown method '{method}'. Choose from: {', '.join(METHODS)}.")


def _scorer(folder: Path, device: str | None, threads: int | None) -> Scorer:
    manifest = Manifest.load(folder)
    if threads is not None:
        check_range("threads", threads, 1, 4096)
    if manifest.storage["layout"] == "onnx":
        from conceptx_hub.toxicity.scoring.onnx_backend import OnnxBackend

        if device not in (None, "cpu"):
            raise ConceptXError(f"An ONNX export runs on the CPU, not on '{device}'.")
        return Scorer(OnnxBackend(folder, manifest, threads), manifest)
    require_for_pair(folder)
    from conceptx_hub.toxicity.networks.pair import Pair

    return Pair.load(folder, as_it_is=True).scorer(device)


class ToxicityExplainer:
    """A toxicity classifier with Concept Gradients. Make one with `from_pretrained`.

    >>> result = ToxicityExplainer.from_pretrained().explain("You are an idiot.")
    >>> result.toxic, result.concepts["insult"].present
    (True, True)
    """

    def __init__(self, scorer: Scorer, policy: Policy | None = None, name: str = "unnamed") -> None:
        self.policy, self.name = policy, name
        self.scorer = replace(scorer, manifest=policy.applied_to(scorer.manifest)) if policy else scorer
        self.fingerprint = scorer.manifest.fingerprint
        terms = (policy.allow, policy.block) if policy else ([], [])
        self._terms = Terms(*terms, english=english_only(scorer.manifest))

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path | None = None,
        *,
        revision: str | None = None,
        device: str | None = None,
        threads: int | None = None,
        threshold: float | None = None,
        policy: str | Path | None = None,
    ) -> "ToxicityExplainer":
        """Load "multilingual" (the default), "small", "starter", or a pair or ONNX export from a folder or the Hub.

        A pair uses a GPU if it can, and a `device` other than the CPU runs the pair of a shipped export. `threads` caps
        the cores that an export uses. `policy` names a policy file, which by default runs its own model.
        `threshold` replaces the verdict's threshold, and without a policy it is the only rule.
        """
        rules = chosen_policy(policy, threshold)
        model = model_for(rules, model)
        folder = locate(model, revision)
        runs = folder if device in (None, "cpu") else PAIR_OF.get(folder, folder)
        return cls(_scorer(runs, device, threads), rules, public_name(model or folder))

    @property
    def decided_by(self) -> dict[str, str | None]:
        """The `model` and any `policy`, each as NAME@FINGERPRINT."""
        policy = self.policy and f"{self.policy.name}@{self.policy.fingerprint}"
        return {"model": f"{self.name}@{self.fingerprint}", "policy": policy}

    @property
    def concepts(self) -> list[str]:
        """The names of the concepts that the pair was trained on."""
        return list(self.scorer.manifest.concepts)

    @property
    def threshold(self) -> float:
        """The `toxicity` from which a text counts as `toxic`. A flagging concept or a blocked term needs less."""
        return self.scorer.manifest.thresholds[0]

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, texts: str, *, method: str = ..., progress: bool = ..., what_if: bool = ...
    ) -> ToxicityResult: ...
    @overload
    def explain(
        self, texts: Iterable[str], *, method: str = ..., progress: bool = ..., what_if: bool = ...
    ) -> list[ToxicityResult]: ...
    def explain(
        self, texts: str | Iterable[str], *, method: str = "independent", progress: bool = False, what_if: bool = False
    ) -> ToxicityResult | list[ToxicityResult]:
        """Explain one text, or several in order. `method` is "independent", "joint" or "cav".

        `what_if` scores each text again without the words of each kind that its reason names.
        """
        check_method(method)
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            return self.explain([texts], method=method, what_if=what_if)[0]
        texts = list(texts)
        with progress_bar(label="Scoring", total=len(texts), show=progress, unit=" texts") as bar:
            results = [self.result_of(reading, method) for reading in self.scorer.read(texts, bar.update)]
        return with_what_if(results, self.explain) if what_if else results

    def result_of(
        self, reading: Reading, method: str = "independent", language: Language | None = None
    ) -> ToxicityResult:
        """Turn one of the scorer's readings into a verdict with its concepts, words and reason."""
        result = self._whole_result(reading, method, language)
        if self.policy and self.policy.skip and (skipped := skipped_in(reading.text, self.policy.skip)):
            result = authors_own(
                result, skipped, lambda texts: [self._whole_result(one, method) for one in self.scorer.read(texts)]
            )
        return replace(result, action=action_for(result.toxicity, result.toxic, result.warnings, self.scorer.manifest))

    def _whole_result(self, reading: Reading, method: str, known: Language | None = None) -> ToxicityResult:
        language = known or language_of(reading.text)
        if not (message := find_self_harm(reading.text)):
            return self._result_without([], reading, method, language)
        # The kinds of abuse are those of the rest of the text. The toxicity stays that of all of it.
        whole = self._result_without([], reading, method, language)
        rest = self._result_without(aimed_at_the_author(reading.text, message), reading, method, language)
        toxic = whole.toxic or flags_self_harm(self.scorer.manifest)
        rest = rest if toxic else replace(rest, toxic=False, main_concept=None)
        quoted = rest.quoted if rest.toxic else {}
        return replace(
            rest,
            toxicity=whole.toxicity,
            toxic=toxic,
            words=whole.words,
            reason=self_harm_reason(rest, message, flagged=toxic),
            warnings=[*rest.warnings, "self_harm"],
            quoted=quoted | {None: [*quoted.get(None, []), *message]},
        )

    def _result_without(self, cut: list[Span], reading: Reading, method: str, language: Language) -> ToxicityResult:
        manifest, text = self.scorer.manifest, reading.text
        reading, toxic, term = self._judge(reading, cut, language)
        concepts, words = _concept_scores(reading, manifest, method), _word_scores(reading, manifest)
        toxicity = float(reading.probabilities[0])
        named = named_concepts(toxicity, concepts, manifest)
        foreign = unread(manifest.languages) if is_unread(text, language, manifest.languages) else ""
        explained = toxic or (named and not foreign and not term)
        quoted = phrases_of(text, words, list(named) or [None]) if explained else {}
        reason = write_reason(text, quoted, sure=all(named.values()), flagged=toxic, term=term, foreign=foreign)
        if term and term.blocked:
            quoted[None] = [*quoted.get(None, []), Span(term.start, term.end)]
        return ToxicityResult(
            text,
            toxicity=toxicity,
            toxic=toxic or bool(term and term.blocked),
            concepts=concepts,
            words=words,
            main_concept=next(iter(named), None) if toxic else None,
            reason=reason,
            warnings=["language"] if foreign else [],
            deciding_term=term,
            rater_shares=manifest.rater_shares,
            quoted=quoted,
            language=language.code,
            fingerprint=self.fingerprint,
        )

    def _judge(self, reading: Reading, cut: list[Span], language: Language) -> tuple[Reading, bool, Term | None]:
        """Return the reading that counts, the model's verdict on it, and the term that decides, if one does."""
        manifest = self.scorer.manifest
        terms = self._terms.find(reading.text, real_accents=language.foreign and language.code in manifest.languages)
        toxic = bool(flagged(reading.probabilities, manifest))
        deciding = next((term for term in terms if term.blocked), None)
        allowed = [term for term in terms if not term.blocked]
        if allowed or cut:
            most_toxic = strongest_term(reading, allowed) if toxic and not cut else None
            reading = read_without(self.scorer, reading, [*allowed, *cut])
            toxic = bool(flagged(reading.probabilities, manifest))
            deciding = deciding or (None if toxic else most_toxic)
        return reading, toxic, deciding


def _concept_scores(reading: Reading, manifest: Manifest, method: str) -> dict[str, ConceptScore]:
    gradient = independent = independent_gradients(reading.gradients[0], reading.gradients[1:])
    if method != "independent":
        gradient = sensitivities(method, reading.gradients, manifest.probes.weights)
    contribution = contributions_in(manifest, reading.logits, independent)
    probabilities = reading.probabilities[1:].tolist()
    present = map(operator.ge, probabilities, manifest.thresholds[1:])
    scores = map(ConceptScore, probabilities, present, gradient.tolist(), contribution.tolist())
    return dict(zip(manifest.concepts, scores, strict=True))


def _word_scores(reading: Reading, manifest: Manifest) -> list[WordScore]:
    text, (verdict, *by_concept) = reading.text, reading.word_scores.T.tolist()
    words = [
        WordScore(text[start:end], start, end, score, {})
        for (start, end), score in zip(reading.spans, verdict, strict=True)
    ]
    for name, scores in zip(manifest.concepts, by_concept, strict=True):  # Quicker than a dict(zip()) for each word.
        for word, score in zip(words, scores, strict=True):
            word.concepts[name] = score
    return words
