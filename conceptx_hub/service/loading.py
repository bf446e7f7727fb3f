"""Load the model, the policy and the scale: at the start, and again while the service runs."""

import ctypes
import gc
import logging
import math
import platform
import shlex
import weakref
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from joblib import cpu_count

from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.scale import Scale, scale_for
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.request_queue import Batcher
from conceptx_hub.toxicity.scoring.preparation import english_only

logger = logging.getLogger(__name__)

_WARM_UP = ["Whatever loads on first use should load now.", "Was später lädt, soll jetzt schon laden.", "You idiot."]

Load = Callable[[], tuple[ToxicityExplainer, Scale]]


class Loader:
    def __init__(self, model: str | None, threshold: float | None, policy: Path | None, scale: Path | None) -> None:
        self._model, self._threshold, self._policy, self._scale = model, threshold, policy, scale
        # Settled once, so that a folder which goes missing is never taken for a name on the Hub.
        self._is_folder = bool(model and Path(model).is_dir())

    def __call__(self) -> tuple[ToxicityExplainer, Scale]:
        # A link is followed once, so that every file is one model's. Each worker keeps to one thread.
        model = Path(self._model).resolve() if self._model and self._is_folder else self._model
        explainer = ToxicityExplainer.from_pretrained(model, threads=1, threshold=self._threshold, policy=self._policy)
        if not all(math.isfinite(result.toxicity) for result in explainer.explain(_WARM_UP)):
            raise ConceptXError(f"The model '{explainer.name}' is damaged: its scores are not numbers.")
        scale = scale_for(explainer.scorer.manifest, self._scale)
        if english_only(explainer.scorer.manifest):
            logger.warning(
                "Warning: the model '%s' reads only English. Text in another language gets a warning and the action "
                "review, but clients that read only Perspective's scores or OpenAI's `flagged` will mostly let it "
                "through. To read other languages, %s.",
                explainer.name,
                self._steps_to_multilingual(explainer),
            )
        return explainer, scale

    def _steps_to_multilingual(self, explainer: ToxicityExplainer) -> str:
        policy, learned = shlex.quote(str(self._policy)), explainer.scorer.manifest.learned
        steps = []
        if explainer.policy and explainer.policy.calibration:
            steps.append(f"run `conceptx calibrate LABELLED_FILE --model multilingual --output {policy}`")
        if learned:
            with_policy = f" --policy {policy}" if self._policy else ""
            steps.append(f"run `conceptx learn VERDICT_FILES --model multilingual{with_policy} --output NEW_MODEL`")
        if self._model:
            start = "start the service with --model NEW_MODEL" if learned else "start the service without --model"
            steps.append(start + (", leaving out --scale" if self._scale else ""))
        else:
            steps.append("start the service without --scale" if self._scale else "restart the service or send SIGHUP")
        return ", then ".join(steps)


class ServedModel:
    """One model with its policy and scale. A request keeps the one that it began with, whatever is loaded meanwhile.

    It has a batcher of its own, so that no batch mixes two models. Its threads end when it is dropped.
    """

    def __init__(self, explainer: ToxicityExplainer, scale: Scale, workers: int | None, metrics: Metrics) -> None:
        self.manifest, self.decided_by, self.scale = explainer.scorer.manifest, explainer.decided_by, scale
        self.batcher = Batcher(lambda texts: metrics.counted(explainer.explain(texts)), workers or cpu_count())

    def __str__(self) -> str:
        model, policy = self.decided_by["model"], self.decided_by["policy"]
        return f"{model}, with the policy {policy}" if policy else f"{model}, with no policy"


class Reloader(Thread):
    """Loads now, and once started, again for each "reload" in `wakeups`. `model` is replaced in one step."""

    def __init__(self, load: Load, wakeups: SimpleQueue[str], workers: int | None, metrics: Metrics) -> None:
        super().__init__(name="reloading", daemon=True)
        self._load, self._wakeups, self._workers, self._metrics = load, wakeups, workers, metrics
        self.last_outcome: str | None = None
        self.model = self._loaded()
        logger.info("The model is %s.", self.model)

    def close(self) -> None:
        self._wakeups.put("close")
        self.join()
        self.model.batcher.close()

    def _loaded(self) -> ServedModel:
        explainer, scale = self._load()
        weakref.finalize(explainer, self._wakeups.put, "freed")  # Once it is replaced, and its last request ends.
        return ServedModel(explainer, scale, self._workers, self._metrics)

    def run(self) -> None:
        while True:
            asked = {self._wakeups.get()}
            while not self._wakeups.empty():  # One load answers all that came before it began.
                asked.add(self._wakeups.get())
            if "close" in asked:
                return
            if "reload" in asked:
                self.last_outcome = self._reload()
                self._metrics.reloads.labels(self.last_outcome).inc()
            gc.collect()  # A failed request's traceback can hold a model.
            if platform.libc_ver()[0] == "glibc":  # It would keep what loading used, and the old model's room as well.
                ctypes.CDLL(None).malloc_trim(0)

    def _reload(self) -> str:
        try:
            self.model = self._loaded()
        except Exception as error:  # A damaged file can raise anything, and no client's text is in it.
            cause = error if isinstance(error, ConceptXError) else f"{type(error).__name__}: {first_line(error)}"
            logger.error("The reload failed, so the model is still %s. %s", self.model, cause)
            return "failed"
        logger.info("Reloaded. The model is %s.", self.model)
        return "ok"
