"""The server's models, and the queues in which checked requests wait for them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from conceptx_hub.app.serving.gpu import GpuWork, explaining_seconds, steering_seconds, tracing_seconds
from conceptx_hub.app.serving.limits import MAX_TEXT_CHARACTERS
from conceptx_hub.app.serving.queues import Job, JobQueue, Progress, Steps, as_steps, awaiting
from conceptx_hub.audit import Audit
from conceptx_hub.audit.auditing import audit_scores
from conceptx_hub.audit.groups import read_groups
from conceptx_hub.audit.provenance import Request as AuditRequest
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.tables import Table
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.results import Explanation, Steering
from conceptx_hub.prompts.tracing.checking.checker import load_models
from conceptx_hub.prompts.tracing.plan import TracePlan
from conceptx_hub.prompts.tracing.results import Trace
from conceptx_hub.toxicity.batching import BATCH_BYTES, Batcher, Scoring
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import public_name
from conceptx_hub.toxicity.manifest import MULTILINGUAL, STARTER, learned_from_shipped
from conceptx_hub.toxicity.policy import model_for
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.routing import Router
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.what_if import with_what_if

Gpu = Callable[..., Any]
"""`spaces.GPU`, or a function like it."""

Report = Callable[[int, int], None]

_THE_STARTER = "the starter pair"


class Engine:
    """Comments, large jobs and the LLM's work never wait for one another.

    With `gpu`, each request to the LLM makes one GPU call. Comments make none, so `explainer` must be on the CPU.
    """

    def __init__(
        self,
        explainer: ToxicityExplainer | Router,
        conceptx: ConceptX,
        *,
        cpu_embedder: Embedder | None = None,
        model_name: str = _THE_STARTER,
        gpu: Gpu | None = None,
    ) -> None:
        self.router = explainer if isinstance(explainer, Router) else Router(explainer)
        self.explainer, self.model_name, self.llm_name = self.router.main, model_name, public_name(conceptx.llm.name)
        self._cpu_embedder = cpu_embedder
        work = GpuWork(conceptx)
        self._explain = _on_gpu(gpu, work.explain, explaining_seconds)
        self._steer = _on_gpu(gpu, work.steer, steering_seconds)
        self._trace = _on_gpu(gpu, work.trace, lambda plan: tracing_seconds(conceptx.tracer.cost(plan)))
        batch_bytes = max(BATCH_BYTES, 8 * self.explainer.scorer.backend.batch_tokens)  # A GPU wants larger batches.
        self._batcher = Batcher(self.router.explain, batch_bytes=batch_bytes)
        self.comment_queue = JobQueue("comments", capacity=64, workers=64)  # They wait in the batcher, together.
        self.bulk_queue = JobQueue("files and large calls", capacity=16)
        # On ZeroGPU every call has a process of its own, so calls can overlap.
        self.prompt_queue = JobQueue("prompts and traces", capacity=16, workers=2 if gpu else 1)

    @classmethod
    def load(
        cls,
        model: str | None = None,
        llm: str | None = None,
        *,
        gpu: Gpu | None = None,
        threshold: float | None = None,
        policy: Path | None = None,
        multilingual: str | None = None,
    ) -> "Engine":
        """Load every model now: ZeroGPU requires it, and a wrong name is better told to the host than a visitor.

        With no `model` named, or with `multilingual`, a second model reads what is not English.
        """
        device = "cpu" if gpu else None
        explainer = ToxicityExplainer.from_pretrained(model, device=device, threshold=threshold, policy=policy)
        routes = multilingual or model is None or learned_from_shipped(explainer.scorer.manifest)
        router = Router.beside(explainer, multilingual or MULTILINGUAL) if routes else Router(explainer)
        model = model_for(explainer.policy, model)
        name = _THE_STARTER if model in (None, STARTER.name) else public_name(str(model))
        load_models()
        return cls(router, ConceptX(llm), cpu_embedder=Embedder(device="cpu"), model_name=name, gpu=gpu)

    def score(self, texts: list[str], *, brief: bool = False, what_if: bool = False) -> Job[list[ToxicityResult]]:
        """Explain comments. `brief` keeps only each one's top words, which is all that a table shows."""

        def convert(result: ToxicityResult) -> ToxicityResult:
            if what_if:
                [result] = with_what_if([result], self.router.reader_of(result).explain)
            return replace(result, words=result.top_words()) if brief else result

        def steps() -> Steps[list[ToxicityResult]]:
            scoring = self._batcher.submit(Scoring(texts, convert))
            yield from awaiting(scoring, lambda: Progress("Scoring", len(scoring.answers), len(texts)), scoring.cancel)

        large = brief or sum(map(len, texts)) > MAX_TEXT_CHARACTERS
        return (self.bulk_queue if large else self.comment_queue).submit(steps())

    def explain(self, plan: Plan) -> Job[Explanation]:
        return self.prompt_queue.submit(self._explain(plan))

    def steer(self, start: Plan | Explanation, edit: str | None, to: str | None) -> Job[Steering]:
        return self.prompt_queue.submit(self._steer(start, edit, to))

    def trace(self, plan: TracePlan) -> Job[list[Trace]]:
        return self.prompt_queue.submit(self._trace(plan))

    def audit(self, corpus: Corpus, table: Table, request: AuditRequest, group: list[str]) -> Job[Audit]:
        """Audit the rows that were read from `table`. Its repair command repeats the choices in `request`."""
        read_groups(table, corpus, group)  # Refuse a poor column now, and not after the scoring.

        def work(report: Report) -> Audit:
            done, reader = count(1), self.router.reader_of_most(corpus.texts)
            name = self.model_name if reader is self.explainer else MULTILINGUAL.name
            named = replace(request, model=None if name == _THE_STARTER else name)  # No command takes those words.
            scores = score_texts(reader.scorer, corpus.texts, advance=lambda _: report(next(done), len(corpus)))
            return audit_scores(
                corpus, scores, name=table.name, embed=self._cpu_embedder, request=named, table=table, group=group
            )

        return self.bulk_queue.submit(as_steps("Auditing", work))


def _on_gpu(gpu: Gpu | None, work: Callable[..., Steps[Any]], seconds: Callable[..., int]) -> Callable[..., Steps[Any]]:
    return gpu(work, duration=seconds) if gpu else work
