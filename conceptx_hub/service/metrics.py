"""Prometheus metrics. No label comes from a request, so none can hold a text or a key, or grow without bound."""

from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from conceptx_hub.toxicity.results import ToxicityResult

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.8, 1.5, 3, 10, 30)
_TEXTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "conceptx", "registry": self.registry}
        self.requests = Counter("requests", "Requests that have ended.", ["route", "status"], **ours)
        self.seconds = Histogram("request_seconds", "Time from arrival to reply.", ["route"], buckets=_SECONDS, **ours)
        self.queued = Gauge("queued_requests", "Requests waiting or being scored.", ["size"], **ours)
        self.scored = Counter("texts_scored", "Texts that the model has read.", **ours)
        self.flagged = Counter("texts_flagged", "Scored texts whose verdict was toxic.", **ours)
        self.batch_texts = Histogram("batch_texts", "Texts scored together.", buckets=_TEXTS, **ours)
        self.verdicts = Counter("feedback", "Verdicts that were stored, ignored or refused.", ["outcome"], **ours)

    def counted(self, batch: list[ToxicityResult]) -> list[ToxicityResult]:
        self.batch_texts.observe(len(batch))
        self.scored.inc(len(batch))
        self.flagged.inc(sum(result.toxic for result in batch))
        return batch
