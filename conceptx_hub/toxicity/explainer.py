"""Score comments for toxicity, and say which concepts and words drive each verdict."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar, overload

from conceptx_hub.errors import ConceptXError
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.gradients import METHODS, contributions, independent_gradients, sensitivities
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.reading import Reading, read_texts
from conceptx_hub.toxicity.results import ConceptScore, ToxicityResult, WordScore
from conceptx_hub.toxicity.signals import Backend

MAX_CHARACTERS = 100_000
_CHUNK_TEXTS = 1024
_CHUNK_CHARACTERS = 400_000

Item = TypeVar("Item")


def text_problem(text: object, limit: int = MAX_CHARACTERS) -> str | None:
    """Say why a text cannot be scored, if it cannot."""
    if not isinstance(text, str):
        return f"is {type(text).__name__}, not text"
    if len(text) > limit:
        return f"has {len(text):,} characters, over the limit of {limit:,}"
    if not text.strip():
        return "is blank"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "is not valid Unicode"
    return None


def check_texts(texts: list[str], limit: int = MAX_CHARACTERS) -> None:
    """Refuse the first text that cannot be scored, before any model runs."""
    for number, text in enumerate(texts, 1):
        if problem := text_problem(text, limit):
            raise ConceptXError(f"{'The text' if len(texts) == 1 else f'Text {number}'} {problem}.")


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ConceptXError(f"Unknown method '{method}'. Choose from: {', '.join(METHODS)}.")


def chunks(items: Iterable[Item], characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Cut a stream into lists that are large enough to sort into full batches, and small enough to bound memory."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += characters(item)
        if len(chunk) == _CHUNK_TEXTS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class ToxicityExplainer:
    """A toxicity classifier with Concept Gradients. Make one with `from_pretrained`.

    >>> result = ToxicityExplainer.from_pretrained().explain("You are an idiot.")
    >>> result.toxic, result.concepts["insult"].present
    (True, True)
    """

    def __init__(self, backend: Backend, manifest: Manifest) -> None:
        self._backend = backend
        self._manifest = manifest

    @classmethod
    def from_pretrained(
        cls, model: str | Path | None = None, *, revision: str | None = None, device: str | None = None
    ) -> "ToxicityExplainer":
        """Load the starter pair, or a pair or ONNX export from a folder or the Hub. A pair uses CUDA if it can."""
        folder = locate(model, revision)
        manifest = Manifest.load(folder)
        if manifest.storage["layout"] == "onnx":
            from conceptx_hub.toxicity.onnx_backend import OnnxBackend

            if device not in (None, "cpu"):
                raise ConceptXError(f"An ONNX export runs on the CPU, not on '{device}'.")
            return cls(OnnxBackend(folder, manifest), manifest)
        from conceptx_hub.toxicity.pair import Pair
        from conceptx_hub.toxicity.torch_backend import TorchBackend

        return cls(TorchBackend(Pair.load(folder).networks, device), manifest)

    @property
    def concepts(self) -> list[str]:
        """The names of the concepts that the pair was trained on."""
        return list(self._manifest.concepts)

    @property
    def threshold(self) -> float:
        """The `toxicity` from which a text counts as `toxic`."""
        return self._manifest.thresholds[0]

    @overload
    def explain(self, texts: str, *, method: str = ..., progress: bool = ...) -> ToxicityResult: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, texts: Iterable[str], *, method: str = ..., progress: bool = ...) -> list[ToxicityResult]: ...
    def explain(
        self, texts: str | Iterable[str], *, method: str = "independent", progress: bool = False
    ) -> ToxicityResult | list[ToxicityResult]:
        """Explain one text, or several in order. `method` is "independent", "joint" or "cav"."""
        check_method(method)
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            return self.explain([texts], method=method)[0]
        texts = list(texts)
        with progress_bar(label="Scoring", total=len(texts), show=progress, unit=" texts") as bar:
            return [self._result(reading, method) for reading in self._read(texts, bar.update)]

    def _read(self, texts: list[str], advance: Callable[[int], object]) -> Iterator[Reading]:
        check_texts(texts)
        for chunk in chunks(texts, len):
            yield from read_texts(self._backend, chunk, self._manifest.window, advance)

    def _result(self, reading: Reading, method: str) -> ToxicityResult:
        manifest, text = self._manifest, reading.text
        gradient = independent = independent_gradients(reading.gradients[0], reading.gradients[1:])
        if method != "independent":
            gradient = sensitivities(method, reading.gradients, manifest.probes.weights)
        contribution = contributions(reading.logits, independent, manifest.benign_logits, manifest.benign_gradients)
        toxicity, *probabilities = reading.probabilities.tolist()
        toxic, *present = (reading.probabilities >= manifest.thresholds).tolist()
        scores = map(ConceptScore, probabilities, present, gradient.tolist(), contribution.tolist())
        words = [
            WordScore(text[start:end], start, end, score, dict(zip(manifest.concepts, by_concept, strict=True)))
            for (start, end), (score, *by_concept) in zip(reading.spans, reading.word_scores.tolist(), strict=True)
        ]
        return ToxicityResult(text, toxicity, toxic, dict(zip(manifest.concepts, scores, strict=True)), words)
