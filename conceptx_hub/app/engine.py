"""The server's models, and the queues in which checked requests wait for them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptx_hub.app.serving.gpu import GpuWork, explaining_seconds, scoring_seconds, steering_seconds
from conceptx_hub.app.serving.limits import MAX_TEXT_CHARACTERS
from conceptx_hub.app.serving.queues import Job, JobQueue, Steps, as_steps
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.results import Explanation, Steering
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scores import Scores

if TYPE_CHECKING:
    from conceptx_hub.audit.auditing import Audit

Gpu = Callable[..., Any]
"""`spaces.GPU`, or a function like it."""

_POOLED_CHARACTERS = 4_000


@dataclass(eq=False)
class _Request:
    texts: list[str]
    results: list[ToxicityResult] | None = None


class Engine:
    """Each method makes one GPU call. Comments, large jobs and prompts never wait for one another."""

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
        # An ONNX export runs on the CPU, so it should spend nobody's quota.
        scoring_gpu = None if explainer.scorer.manifest.storage["layout"] == "onnx" else gpu
        work = GpuWork(explainer, conceptx)
        self._comments = _on_gpu(scoring_gpu, work.comments, scoring_seconds)
        self._corpus = _on_gpu(scoring_gpu, work.corpus, scoring_seconds)
        self._explain = _on_gpu(gpu, work.explain, explaining_seconds)
        self._steer = _on_gpu(gpu, work.steer, steering_seconds)
        # On ZeroGPU every call has a process and a quota of its own: calls can overlap, and must not be pooled.
        self._waiting: deque[_Request] | None = None if scoring_gpu else deque()
        self.comment_queue = JobQueue("comments", capacity=64, workers=4 if scoring_gpu else 1)
        self.bulk_queue = JobQueue("files and large calls", capacity=16, workers=2 if scoring_gpu else 1)
        self.prompt_queue = JobQueue("prompts", capacity=16, workers=2 if gpu else 1)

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
        explainer = ToxicityExplainer.from_pretrained(model, threshold=threshold, policy=policy)
        model = model or (explainer.policy.shipped_model if explainer.policy else None)
        return cls(
            explainer,
            ConceptX(llm),
            cpu_embedder=Embedder(device="cpu"),
            model_name=public_name(model) if model else "the starter pair",
            gpu=gpu,
        )

    def score(self, texts: list[str], *, brief: bool = False) -> Job[list[ToxicityResult]]:
        if brief or sum(map(len, texts)) > MAX_TEXT_CHARACTERS:
            return self.bulk_queue.submit(self._comments(texts, brief))
        if self._waiting is None:
            return self.comment_queue.submit(self._comments(texts, brief))
        request = _Request(texts)
        job = self.comment_queue.submit(self._pooled(request, self._waiting))
        self._waiting.append(request)
        job.future.add_done_callback(lambda _, waiting=self._waiting: waiting.remove(request))  # type: ignore[misc]
        return job

    def _pooled(self, request: _Request, waiting: deque[_Request]) -> Steps[list[ToxicityResult]]:
        """Score a request along with those behind it, since a batch of short texts costs little more than one."""
        if request.results is None:
            pool, room = [request], _POOLED_CHARACTERS - sum(map(len, request.texts))
            for other in waiting.copy():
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

    def audit(self, corpus: Corpus, name: str) -> Job["Audit"]:
        return self.bulk_queue.submit(self._audit(corpus, name))

    def _audit(self, corpus: Corpus, name: str) -> Steps["Audit"]:
        from conceptx_hub.audit.auditing import audit_scores

        for step in self._corpus(corpus.texts):
            if isinstance(step, Scores):
                scores = step
            else:
                yield step
        # In a thread of its own, as a thread that has run torch on the CPU is not safe for ZeroGPU to fork.
        yield from as_steps(
            "Writing the report", lambda _: audit_scores(corpus, scores, name=name, embed=self._cpu_embedder)
        )


def public_name(model: str) -> str:
    """Return a Hub id as it is, and a folder without the path that leads to it."""
    return Path(model).resolve().name if Path(model).exists() else model


def _on_gpu(gpu: Gpu | None, work: Callable[..., Steps[Any]], seconds: Callable[..., int]) -> Callable[..., Steps[Any]]:
    return gpu(work, duration=seconds) if gpu else work
