"""Traces made with no model, whose findings follow from the words of each statement."""

import re

from conceptx_hub.tracing.findings import Clause
from conceptx_hub.tracing.results import Source, Trace


def fake_clauses(plan, response):
    """Stand in for `check_claims`. "Sure!" claims nothing, and each cell of a table's row is a clause."""
    cells = re.compile(r"[^| ](?:[^|]*[^| ])?")
    return [
        [_clause(plan, *cell.span(), cell[0]) for cell in cells.finditer(response, *statement) if cell[0] != "Sure!"]
        for statement in plan.statements(response)
    ]


def _clause(plan, start, end, text):
    """A claim with "7431" is supported, unless it has "not" too. One with "código" is not in English."""
    if "código" in text:
        return Clause(start, end, text, None, "not_checked")
    if "7431" not in text:
        return Clause(start, end, text, 0.2, "unsupported", nearest=[plan.sentences[0]])
    facts = [source for source in plan.sentences if "7431" in source.text]
    return Clause(start, end, text, *((0.1, "contradicted") if "not" in text else (0.9, "supported")), facts)


def fake_traces(plan):
    sources = [Source(**vars(source)) for source in plan.sources]
    return [
        Trace(plan.response, *statement, "likelihood", "fake", 0, sources, clauses, plan)
        for statement, clauses in zip(plan.statements(plan.response), fake_clauses(plan, plan.response), strict=True)
    ]
