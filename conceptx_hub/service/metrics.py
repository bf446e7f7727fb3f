"""Prometheus metrics. No label comes from a request, so none can hold a text or a key, or grow without bound."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.8, 1.5, 3, 10, 30)
_TEXTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "conceptx_requests", "Requests that have ended.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "conceptx_request_seconds", "Time from arrival to reply.", ["route"], buckets=_SECONDS, registry=registry
        )
        self.queued = Gauge(
            "conceptx_queued_requests", "Requests waiting or being scored.", ["size"], registry=registry
        )
        self.scored = Counter("conceptx_texts_scored", "Texts that the model has read.", registry=registry)
        self.flagged = Counter("conceptx_texts_flagged", "Scored texts whose verdict was toxic.", registry=registry)
        self.batch_texts = Histogram(
            "conceptx_batch_texts", "Texts scored together.", buckets=_TEXTS, registry=registry
        )
