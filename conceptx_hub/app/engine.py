"""The server's models, and the queues in which checked requests wait for them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from conceptx_hub.app.serving.gpu import Gpu, explaining_seconds, on_gpu, steering_seconds, tracing_seconds
from conceptx_hub.app.serving.limits import AS_A_FILE_OVER, MAX_TEXT_CHARACTERS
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
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import public_name
from conceptx_hub.toxicity.manifest import STARTER
from conceptx_hub.toxicity.request_queue import BATCH_BYTES, Batcher, Scoring
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.text.language import is_plainly_english
from conceptx_hub.toxicity.what_if import with_what_if
from conceptx_hub.tracing.checking.checker import load_models
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.results import Trace

Report = Callable[[int, int], None]


class Engine:
    """Comments, large jobs and the LLM's work never wait for one another.

    With `gpu`, each request to the LLM makes one GPU call. Comments make none, so their models must be on the CPU.
    `english`, if given, shows comments that are plainly English. Files, long calls and audits keep to one model.
    """

    def __init__(
        self,
        explainer: ToxicityExplainer,
        conceptx: ConceptX,
        *,
        cpu_embedder: Embedder | None = None,
        english: ToxicityExplainer | None = None,
        gpu: Gpu | None = None,
    ) -> None:
        self.explainer, self.english, self.llm_name = explainer, english, public_name(conceptx.llm.name)
        self._cpu_embedder = cpu_embedder
        self._explain = on_gpu(gpu, "Generating responses", conceptx.run, explaining_seconds)
        self._steer = on_gpu(gpu, "Generating responses", partial(_steer, conceptx), steering_seconds)
        tracer = conceptx.tracer
        self._trace = on_gpu(gpu, "Reading tokens", tracer.run, lambda plan: tracing_seconds(tracer.cost(plan)))
        batch_bytes = max(BATCH_BYTES, 8 * (english or explainer).scorer.backend.batch_tokens)  # For a GPU.
        self._comment_batcher = Batcher(self._explain_comments, batch_bytes=batch_bytes)
        # An export leaves cores idle at the end of each short batch, which a second batch fills. torch uses them all.
        workers = 2 if explainer.scorer.manifest.storage["layout"] == "onnx" else 1
        self._file_batcher = Batcher(explainer.explain, workers, batch_bytes)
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

        With no model and no rules, the starter shows English comments. With `multilingual`, `model` does.
        """
        load = partial(ToxicityExplainer.from_pretrained, device="cpu" if gpu else None)
        if multilingual or (model is None and threshold is None and policy is None):
            explainer, english = load(multilingual), load(model or STARTER.name)
        else:
            explainer, english = load(model, threshold=threshold, policy=policy), None
        load_models()
        return cls(explainer, ConceptX(llm), english=english, cpu_embedder=Embedder(device="cpu"), gpu=gpu)

    def _explain_comments(self, texts: list[str]) -> list[ToxicityResult]:
        readers = [self.english if self.english and is_plainly_english(text) else self.explainer for text in texts]
        results = {
            reader: iter(reader.explain([text for text, its in zip(texts, readers, strict=True) if its is reader]))
            for reader in set(readers)
        }
        return [next(results[reader]) for reader in readers]

    def reader_of(self, result: ToxicityResult) -> ToxicityExplainer:
        return self.english if self.english and result.model == self.english.decided_by["model"] else self.explainer

    def score(
        self, texts: list[str], *, brief: bool = False, what_if: bool = False, of_a_file: bool = False
    ) -> Job[list[ToxicityResult]]:
        """Explain comments. `brief` is for a whole file: it keeps the top words, which is all that a table shows."""
        characters = sum(map(len, texts))

        def convert(result: ToxicityResult) -> ToxicityResult:
            if what_if:
                [result] = with_what_if([result], self.reader_of(result).judge)
            return replace(result, words=result.top_words()) if brief else result

        def steps() -> Steps[list[ToxicityResult]]:
            as_a_file = brief or of_a_file or characters > AS_A_FILE_OVER
            scoring = (self._file_batcher if as_a_file else self._comment_batcher).submit(Scoring(texts, convert))
            yield from awaiting(scoring, lambda: Progress("Scoring", len(scoring.answers), len(texts)), scoring.cancel)

        large = brief or characters > MAX_TEXT_CHARACTERS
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
            done, reader = count(1), self.explainer
            named = replace(request, model=reader.name)
            scores = score_texts(
                reader.scorer, corpus.texts, policy=reader.policy, advance=lambda _: report(next(done), len(corpus))
            )
            return audit_scores(
                corpus, scores, name=table.name, embed=self._cpu_embedder, request=named, table=table, group=group
            )

        return self.bulk_queue.submit(as_steps("Auditing", work))


def _steer(
    conceptx: ConceptX, start: Plan | Explanation, edit: str | None, to: str | None, on_progress: Report
) -> Steering:
    """Steer from an explanation, making it first if there is only its plan."""
    explanation = conceptx.run(start, on_progress=on_progress) if isinstance(start, Plan) else start
    return conceptx.steer(explanation, edit=edit, to=to, on_progress=on_progress)
