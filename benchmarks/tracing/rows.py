"""Measuring one case with each method. A row is plain JSON, so that it can be saved as soon as it is done."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from benchmarks.tracing.cases import Case
from benchmarks.tracing.context_cite import context_cite, log_probabilities
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.llm.messages import as_turn
from conceptx_hub.tracing.attribution import Attribution
from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.measures import Likelihood
from conceptx_hub.tracing.plan import LIKELIHOOD, plan_trace

CONCEPTX, CONTEXT_CITE, EMBEDDING, CHANCE = "ConceptX", "ContextCite", "Embedding similarity", "Chance"
REMOVED = (1, 3)


@contextmanager
def _metered(record: dict[str, Any], llm: LocalLLM) -> Iterator[Callable[[int], object]]:
    """On one CPU thread, count the process's own time, which other programs do not add to."""
    clock = time.process_time if llm.device.type == "cpu" and torch.get_num_threads() == 1 else time.perf_counter
    tokens: list[int] = []
    start = clock()
    yield tokens.append
    record |= {"seconds": clock() - start, "tokens": sum(tokens)}


def measure_case(case: Case, llm: LocalLLM, embedder: Embed, *, baseline: bool) -> dict[str, Any]:
    """Return each method's scores. With `baseline`, add ContextCite, and the effect of removing the top sources."""
    methods: dict[str, dict[str, Any]] = {
        name: {} for name in (CONCEPTX, *[CONTEXT_CITE] * baseline, EMBEDDING, CHANCE)
    }
    scorer, checking = llm.scorer(), dict[str, Any]()
    with _metered(methods[CONCEPTX], llm) as count:
        plan = plan_trace(case.messages, response=case.answer)
        attribution = Attribution(plan, case.answer, Likelihood(scorer, plan, case.answer, count), LIKELIHOOD, llm.name)
        with _metered(checking, llm):
            [clauses] = check_claims(plan, case.answer)
        trace = attribution.trace(attribution.statements[0], clauses)
    sources = plan.candidates
    values = {source.place: source.value for source in trace.sources}
    methods[CONCEPTX]["scores"] = [values[source.place] for source in sources]

    vectors = embedder([f"{case.question} {case.answer}", *(source.text for source in sources)])
    methods[EMBEDDING]["scores"] = (vectors[1:] @ vectors[0]).tolist()
    methods[CHANCE]["scores"] = [0.0] * len(sources)
    row = {
        "row": case.row,
        "relevant": [case.supported_by(source) for source in sources],
        "chat_tokens": scorer.count_tokens([as_turn(message) for message in plan.chat]),
        "supported": trace.supported,
        "checking_seconds": checking["seconds"],
        # The question counts against ConceptX if it ever comes first.
        "question_first": trace.ranked[0].place not in {source.place for source in sources},
        "methods": methods,
    }
    if baseline:
        with _metered(methods[CONTEXT_CITE], llm) as count:
            methods[CONTEXT_CITE]["scores"] = context_cite(scorer, plan.chat, case.answer, sources, count).tolist()
        ties = np.random.default_rng(case.row).random(len(sources))
        orders = [np.lexsort((ties, -np.array(method["scores"]))) for method in methods.values()]
        removals = [[sources[at] for at in order[:count]] for order in orders for count in REMOVED]
        whole, *others = log_probabilities(scorer, plan.chat, case.answer, [[], *removals])
        for method, drops in zip(methods.values(), (whole - np.array(others)).reshape(len(methods), -1), strict=True):
            method["drops"] = drops.tolist()
    return row
