"""The one way from texts to a model's readings of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.batches import Backend
from conceptx_hub.toxicity.scoring.reading import Reading, read_texts
from conceptx_hub.toxicity.text.limits import check_texts, chunks


@dataclass(frozen=True)
class Scorer:
    """A back end, with the manifest of the pair that it runs."""

    backend: Backend
    manifest: Manifest

    def read(self, texts: Sequence[str], advance: Callable[[int], object] = lambda _: None) -> Iterator[Reading]:
        """Yield each text's reading in order, in bounded memory. `advance(n)` is called as n more texts finish."""
        check_texts(texts)
        for chunk in chunks(texts, len):
            yield from read_texts(self.backend, chunk, self.manifest, advance)
