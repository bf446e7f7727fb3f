"""The LLM's work, which runs on a GPU if there is one, and how long to book it for.

On ZeroGPU each function runs in a forked process: what goes in and comes out is pickled, and nothing else comes back.
"""

import math
from collections.abc import Callable
from typing import Any

from conceptx_hub.app.serving.queues import Steps, as_steps
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.results import Explanation
from conceptx_hub.tracing.cost import Cost

Gpu = Callable[..., Any]
"""`spaces.GPU`, or a function like it."""

# Cautious guesses, not measurements. A visitor's quota must cover the booking, but pays only for the time used.
_START_SECONDS = 8
_PROMPT_BYTES_A_SECOND = 20_000
_READ_TOKENS_A_SECOND = 2_000
_SECONDS_A_TOKEN = 0.06
_PROMPTS_A_BATCH = 32
# ZeroGPU asks for half as much again, which is then an anonymous visitor's whole daily quota.
_LONGEST_SECONDS = 80


def on_gpu(
    gpu: Gpu | None, label: str, work: Callable[..., Any], seconds: Callable[..., int]
) -> Callable[..., Steps[Any]]:
    """Return `work` as steps. With `gpu` they are one call, which is booked for `seconds` of the same arguments."""

    def steps(*given: Any) -> Steps[Any]:
        yield from as_steps(label, lambda report: work(*given, on_progress=report))

    return gpu(steps, duration=seconds) if gpu else steps


def explaining_seconds(plan: Plan) -> int:
    return _booking(_generating(plan.requests, plan))


def steering_seconds(start: Plan | Explanation, *_: object) -> int:
    plan, prompts = (start, start.requests) if isinstance(start, Plan) else (start.plan, [])
    return _booking(_generating(prompts, plan) + _generating([plan.prompt], plan))


def tracing_seconds(cost: Cost) -> int:
    reading = (cost.local_tokens + cost.sent_tokens) / _READ_TOKENS_A_SECOND
    return _booking(reading + cost.reply_tokens * _SECONDS_A_TOKEN)


def _generating(prompts: list[str], plan: Plan) -> float:
    # Bytes follow tokens better than characters do.
    reading = sum(len((prompt + (plan.question or "")).encode()) for prompt in prompts) / _PROMPT_BYTES_A_SECOND
    return reading + math.ceil(len(prompts) / _PROMPTS_A_BATCH) * plan.max_new_tokens * _SECONDS_A_TOKEN


def _booking(seconds: float) -> int:
    return min(math.ceil(_START_SECONDS + seconds), _LONGEST_SECONDS)
