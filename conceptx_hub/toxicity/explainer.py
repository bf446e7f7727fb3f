"""Score comments for toxicity, and say which concepts and words drive each verdict."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import overload

from conceptx_hub.checks import check_range
from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import require_for_pair
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity import views  # noqa: F401 (they register themselves)
from conceptx_hub.toxicity.blame import Blame, find_blame
from conceptx_hub.toxicity.gradients import METHODS
from conceptx_hub.toxicity.judge import Judge, Judgement
from conceptx_hub.toxicity.locate import locate, public_name, weights_on
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import Policy, chosen_policy, model_for
from conceptx_hub.toxicity.reasons import write_reason
from conceptx_hub.toxicity.results import Span, ToxicityResult, WordScore
from conceptx_hub.toxicity.scoring.batches import chunks
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer
from conceptx_hub.toxicity.what_if import with_what_if

Progress = bool | Callable[[int], object]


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
        self._model = f"{name}@{self.fingerprint}"
        self.judge = Judge(self.scorer, policy)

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
        return cls(_scorer(weights_on(device, folder), device, threads), rules, public_name(model or folder))

    @property
    def decided_by(self) -> dict[str, str | None]:
        """The `model` and any `policy`, each as NAME@FINGERPRINT."""
        policy = f"{self.policy.name}@{self.policy.fingerprint}" if self.policy else None
        return {"model": self._model, "policy": policy}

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
        self, texts: str, *, method: str = ..., progress: Progress = ..., what_if: bool = ...
    ) -> ToxicityResult: ...
    @overload
    def explain(
        self, texts: Iterable[str], *, method: str = ..., progress: Progress = ..., what_if: bool = ...
    ) -> list[ToxicityResult]: ...
    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str = "independent",
        progress: Progress = False,
        what_if: bool = False,
    ) -> ToxicityResult | list[ToxicityResult]:
        """Explain one text, or several in order. `method` is "independent", "joint" or "cav".

        `what_if` scores each text again without the words of each kind that its reason names, and without them all.
        `progress` shows a bar, or is a function that is called with 1 as each text is scored.
        """
        check_method(method)
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            return self.explain([texts], method=method, what_if=what_if)[0]
        texts = list(texts)
        if progress and not callable(progress):
            with progress_bar(label="Scoring", total=len(texts), unit=" texts") as bar:
                return self.explain(texts, method=method, progress=bar.update, what_if=what_if)
        judgements = self.judge.judgements(texts, progress if callable(progress) else None)
        judged = chunks(judgements, lambda one: len(one.reading.text))
        results = [result for chunk in judged for result in self.results_of(chunk, method)]
        return with_what_if(results, self.judge) if what_if else results

    def results_of(self, judgements: Sequence[Judgement], method: str = "independent") -> list[ToxicityResult]:
        """Give verdicts their concepts, words and reasons. The flagged texts are scored again, all together."""
        return list(map(self._result, judgements, find_blame(self.scorer, judgements, method)))

    def _result(self, judgement: Judgement, blame: Blame) -> ToxicityResult:
        manifest, quoted = self.scorer.manifest, blame.quoted
        reason = write_reason(judgement, blame, manifest.languages)
        for name, part in judgement.skipped_abuse.items():
            [its_blame] = find_blame(self.scorer, [part])
            reason += f" {write_reason(part, its_blame, manifest.languages, name)}"
        if others := [*(Span(term.start, term.end) for term in judgement.blocked), *judgement.self_harm]:
            quoted = quoted | {None: [*quoted.get(None, []), *others]}
        return ToxicityResult(
            judgement.reading.text,
            toxicity=judgement.toxicity,
            toxic=judgement.toxic,
            concepts=blame.concepts,
            words=_word_scores(judgement.reading, manifest),
            main_concept=next(iter(blame.named), None) if judgement.abusive else None,
            reason=reason,
            warnings=judgement.warnings,
            deciding_term=judgement.blocked[0] if judgement.blocked else judgement.clearing_term,
            rater_shares=manifest.rater_shares,
            quoted=quoted,
            language=judgement.language,
            action=judgement.action(manifest),
            model=self._model,
        )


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
