"""Traces made with no model, whose findings follow from the words of each statement."""

from conceptx_hub.tracing.results import Source, Trace
from conceptx_hub.tracing.support import Clause


def fake_traces(plan):
    """A claim with "7431" is supported, unless it has "not" too. "Sure!" claims nothing."""
    facts, traces = [source for source in plan.sources if "7431" in source.text], []
    for start, end in plan.statements(plan.response):
        text = plan.response[start:end]
        if "7431" not in text:
            clause = Clause(start, end, text, 0.2, "unsupported", nearest=[plan.sources[0]])
        else:
            clause = Clause(start, end, text, *((0.1, "contradicted") if "not" in text else (0.9, "supported")), facts)
        sources = [Source(**vars(source)) for source in plan.sources]
        traces.append(
            Trace(plan.response, start, end, "likelihood", "fake", 0, sources, [clause] * (text != "Sure!"), plan)
        )
    return traces
