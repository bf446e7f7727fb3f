"""Stop the model part of the way through a long text."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from threading import Event

import numpy as np

from conceptx_hub.service.refusals import ClientGoneError
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.scoring.batches import Backend, Signals


class _StoppableBackend:
    def __init__(self, backend: Backend, stop: Event) -> None:
        self._backend, self._stop = backend, stop
        self.tokenizer, self.pad_id, self.batch_tokens = backend.tokenizer, backend.pad_id, backend.batch_tokens

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        for batch in batches:
            if self._stop.is_set():
                raise ClientGoneError
            yield from self._backend.run([batch])


def stoppable(explainer: ToxicityExplainer, stop: Event) -> ToxicityExplainer:
    """Return an explainer with the same model and policy, which raises ClientGoneError once `stop` is set."""
    twin = copy(explainer)
    twin.scorer = replace(explainer.scorer, backend=_StoppableBackend(explainer.scorer.backend, stop))
    return twin
