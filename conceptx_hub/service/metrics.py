"""Prometheus metrics. No label is a client's own words, so none can hold a text or a key, or grow without bound."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from conceptx_hub.toxicity.results import ToxicityResult

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.8, 1.5, 3, 10, 30)
_TEXTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
UNDETERMINED = "und"  # BCP 47's code for a language that is not known.


class Decision(NamedTuple):
    """The labels by which a comment is counted."""

    action: str
    kind: str = "none"  # One of the model's concepts, or of the few names below.
    language: str = UNDETERMINED  # As detected.

    @classmethod
    def of(cls, result: ToxicityResult) -> "Decision":
        if "self_harm" in result.warnings:
            kind = "self_harm"
        elif result.blocked:
            kind = "blocked_term"
        else:
            kind = result.main_concept or ("other" if result.toxic else "none")
        return cls(result.action, kind, result.language or UNDETERMINED)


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
        self._comments = Counter("comments", "Comments that were answered.", Decision._fields, **ours)
        self.reloads = Counter("reloads", "Reloads that were ok, or failed.", ["outcome"], **ours)
        for outcome in ("ok", "failed"):  # An alert on an increase misses a series that begins at 1.
            self.reloads.labels(outcome)

    def count(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._comments.labels(*decision).inc()

    def counted(self, batch: list[ToxicityResult]) -> list[ToxicityResult]:
        self.batch_texts.observe(len(batch))
        self.scored.inc(len(batch))
        self.flagged.inc(sum(result.toxic for result in batch))
        return batch
