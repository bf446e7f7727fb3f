"""Load what the operator named, at the start and at each reload."""

import logging
import math
import shlex
from pathlib import Path

from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.perspective.scale import Scale, scale_for
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.scoring.preparation import english_only

logger = logging.getLogger(__name__)

_WARM_UP = ["Whatever loads on first use should load now.", "Was später lädt, soll jetzt schon laden.", "You idiot."]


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
