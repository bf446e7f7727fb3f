"""A logged reply's findings alone. No source is measured, so no LLM is needed."""

from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.results import CHECK, Trace


def check_reply(plan: TracePlan, response: str) -> list[Trace]:
    """Return a trace for each statement of the plan, whose only sources are those of its clauses."""
    return [
        Trace(response, start, end, CHECK, model=None, evaluations=0, sources=[], clauses=clauses, plan=plan)
        for (start, end), clauses in zip(plan.statements(response), check_claims(plan, response), strict=True)
    ]
