"""One model under one policy. A request keeps the one that it began with, whatever is loaded meanwhile."""

from conceptx_hub.service.metrics import Metrics
from conceptx_hub.toxicity.batching import Batcher
from conceptx_hub.toxicity.explainer import ToxicityExplainer


class ServedModel:
    """It has a batcher of its own, so that no batch mixes two models. Its threads end when it is dropped."""

    def __init__(self, explainer: ToxicityExplainer, workers: int, metrics: Metrics) -> None:
        self.manifest, self.decided_by = explainer.scorer.manifest, explainer.decided_by
        self.batcher = Batcher(lambda texts: metrics.counted(explainer.explain(texts)), workers)

    def __str__(self) -> str:
        model, policy = self.decided_by["model"], self.decided_by["policy"]
        return f"{model}, with the policy {policy}" if policy else f"{model}, with no policy"
