"""The server's models, and the queues in which checked requests wait for them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from conceptx_hub.app.serving.gpu import GpuWork, explaining_seconds, steering_seconds, tracing_seconds
from conceptx_hub.app.serving.limits import MAX_TEXT_CHARACTERS
from conceptx_hub.app.serving.queues import Job, JobQueue, Steps, as_steps
from conceptx_hub.audit import Audit
from conceptx_hub.audit.auditing import audit_scores
from conceptx_hub.audit.provenance import Request as AuditRequest
from conceptx_hub.audit.provenance import describe_model, repair_options
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.results import Explanation, Steering
from conceptx_hub.prompts.tracing.plan import TracePlan
from conceptx_hub.prompts.tracing.results import Trace
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.what_if import with_what_if

Gpu = Callable[..., Any]
"""`spaces.GPU`, or a function like it."""

Report = Callable[[int, int], None]

_POOLED_CHARACTERS = 4_000


@dataclass(eq=False)
class _Request:
    texts: list[str]
    results: list[ToxicityResult] | None = None


class Engine:
    """Comments, large jobs and the LLM's work never wait for one another.

    With `gpu`, each request to the LLM makes one GPU call. Comments make none, so `explainer` must be on the CPU.
    """

    def __init__(
        self,
        explainer: ToxicityExplainer,
        conceptx: ConceptX,
        *,
        cpu_embedder: Embedder | None = None,
        model_name: str = "the starter pair",
        gpu: Gpu | None = None,
    ) -> None:
        self.explainer, self.model_name, self.llm_name = explainer, model_name, public_name(conceptx.llm.name)
        self._cpu_embedder = cpu_embedder
        work = GpuWork(conceptx)
        self._explain = _on_gpu(gpu, work.explain, explaining_seconds)
        self._steer = _on_gpu(gpu, work.steer, steering_seconds)
        self._trace = _on_gpu(gpu, work.trace, lambda plan: tracing_seconds(conceptx.tracer.cost(plan)))
        self._waiting: deque[_Request] = deque()
        self.comment_queue = JobQueue("comments", capacity=64)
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
    ) -> "Engine":
        """Load every model now: ZeroGPU requires it, and a wrong name is better told to the host than a visitor."""
        device = "cpu" if gpu else None
        explainer = ToxicityExplainer.from_pretrained(model, device=device, threshold=threshold, policy=policy)
        model = model or (explainer.policy.shipped_model if explainer.policy else None)
        return cls(
            explainer,
            ConceptX(llm),
            cpu_embedder=Embedder(device="cpu"),
            model_name=public_name(model) if model else "the starter pair",
            gpu=gpu,
        )

    def score(self, texts: list[str], *, brief: bool = False) -> Job[list[ToxicityResult]]:
        """Explain comments. `brief` keeps only each one's top words, which is all that a table shows."""
        size = sum(map(len, texts))
        if brief or size > _POOLED_CHARACTERS:
            queue = self.bulk_queue if brief or size > MAX_TEXT_CHARACTERS else self.comment_queue
            return queue.submit(as_steps("Scoring", partial(self._explain_each, texts, brief)))
        request = _Request(texts)
        job = self.comment_queue.submit(self._pooled(request))
        self._waiting.append(request)
        job.future.add_done_callback(lambda _: self._waiting.remove(request))
        return job

    def score_with_what_if(self, texts: list[str]) -> Job[list[ToxicityResult]]:
        def work(report: Report) -> list[ToxicityResult]:
            return with_what_if(self._explain_each(texts, False, report), self.explainer.explain)

        return self.comment_queue.submit(as_steps("Scoring", work))

    def _explain_each(self, texts: list[str], brief: bool, report: Report) -> list[ToxicityResult]:
        results = map(self.explainer.result_of, self.explainer.scorer.read(texts, _counting(report, len(texts))))
        return [replace(result, words=result.top_words()) if brief else result for result in results]

    def _pooled(self, request: _Request) -> Steps[list[ToxicityResult]]:
        """Score a request along with those behind it, since a batch of short texts costs little more than one."""
        if request.results is None:
            pool, room = [request], _POOLED_CHARACTERS - sum(map(len, request.texts))
            for other in self._waiting.copy():
                size = sum(map(len, other.texts))
                if other is not request and other.results is None and size <= room:
                    pool.append(other)
                    room -= size
            results = iter(self.explainer.explain([text for member in pool for text in member.texts]))
            for member in pool:
                member.results = [next(results) for _ in member.texts]
        yield request.results or []

    def explain(self, plan: Plan) -> Job[Explanation]:
        return self.prompt_queue.submit(self._explain(plan))

    def steer(self, start: Plan | Explanation, edit: str | None, to: str | None) -> Job[Steering]:
        return self.prompt_queue.submit(self._steer(start, edit, to))

    def trace(self, plan: TracePlan) -> Job[list[Trace]]:
        return self.prompt_queue.submit(self._trace(plan))

    def audit(self, corpus: Corpus, name: str, request: AuditRequest) -> Job[Audit]:
        """Audit the rows of the file `name`. Its repair command repeats the choices in `request`."""
        request = replace(request, model=self.model_name)

        def work(report: Report) -> Audit:
            scores = score_texts(self.explainer, corpus.texts, advance=_counting(report, len(corpus)))
            content = audit_scores(corpus, scores, name=name, embed=self._cpu_embedder).to_dict()
            content["model"] = describe_model(scores.manifest, request)
            content["repair"]["options"] = repair_options(scores.manifest, request)
            return Audit(content)

        return self.bulk_queue.submit(as_steps("Auditing", work))


def _counting(report: Report, total: int) -> Callable[[int], None]:
    """Turn the scorer's "so many more are finished" into reports of how many of all are."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        report(done, total)

    advance(0)
    return advance


def public_name(model: str) -> str:
    """Return a Hub id as it is, and a folder without the path that leads to it."""
    return Path(model).resolve().name if Path(model).exists() else model


def _on_gpu(gpu: Gpu | None, work: Callable[..., Steps[Any]], seconds: Callable[..., int]) -> Callable[..., Steps[Any]]:
    return gpu(work, duration=seconds) if gpu else work
