"""Replace the model, the policy and the scale while the service runs."""

import ctypes
import gc
import logging
import platform
import weakref
from collections.abc import Callable
from threading import Thread

from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.service.hangups import Wakeups
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.perspective.offer import Offer
from conceptx_hub.service.perspective.scale import Scale
from conceptx_hub.service.served import ServedModel
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.explainer import ToxicityExplainer

logger = logging.getLogger(__name__)

Load = Callable[[], tuple[ToxicityExplainer, Scale]]


def _free_memory() -> None:
    gc.collect()  # A failed request's traceback can hold a model.
    if platform.libc_ver()[0] == "glibc":  # It would keep what loading used, and the old model's room as well.
        ctypes.CDLL(None).malloc_trim(0)


class Reloader:
    """Loads now, and once started, again when asked. `offer` holds the model, and is replaced in one step."""

    def __init__(self, load: Load, wakeups: Wakeups, settings: Settings, metrics: Metrics) -> None:
        self._load, self._wakeups, self._settings, self._metrics = load, wakeups, settings, metrics
        self._thread = Thread(target=self._watch, name="reloading", daemon=True)
        self.last_outcome: str | None = None
        self.offer = self._loaded()
        logger.info("The model is %s.", self.offer.model)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._wakeups.put("close")
        self._thread.join()
        self.offer.model.batcher.close()

    def _loaded(self) -> Offer:
        (explainer, scale), settings = self._load(), self._settings
        weakref.finalize(explainer, self._wakeups.put, "freed")  # Once it is replaced, and its last request ends.
        model = ServedModel(explainer, settings.workers, self._metrics)
        return Offer(model, scale, drops_attributes=settings.drop_unsupported, keeps_feedback=bool(settings.feedback))

    def _watch(self) -> None:
        while True:
            asked = {self._wakeups.get()}
            while not self._wakeups.empty():  # One load answers all that came before it began.
                asked.add(self._wakeups.get())
            if "close" in asked:
                return
            if "reload" in asked:
                self.last_outcome = self._reload()
                self._metrics.reloads.labels(self.last_outcome).inc()
            _free_memory()

    def _reload(self) -> str:
        try:
            self.offer = self._loaded()
        except Exception as error:  # A damaged file can raise anything, and no client's text is in it.
            cause = error if isinstance(error, ConceptXError) else f"{type(error).__name__}: {first_line(error)}"
            logger.error("The reload failed, so the model is still %s. %s", self.offer.model, cause)
            return "failed"
        logger.info("Reloaded. The model is %s.", self.offer.model)
        return "ok"
